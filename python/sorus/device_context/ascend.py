"""Hints for Ascend processors. Sorus does not run there, so they change nothing."""

from sorus._compat.missing import missing_names


def device_count() -> int:
    """How many of them Sorus can use."""
    return 0


def is_available() -> bool:
    """Whether Sorus can use one."""
    return False


def precision_mode(mode: str) -> None:
    """Says which ops may compute in half precision."""


def op_precision_mode(path: str) -> None:
    """Names a file that says so for each op."""


def matmul_allow_hf32(value: bool) -> None:
    """Lets products round their operands to HF32."""


def conv_allow_hf32(value: bool) -> None:
    """Lets convolutions round their operands to HF32."""


def op_compile(value: bool) -> None:
    """Chooses between ready kernels and compiling them."""


def aoe_tune_mode(tune_mode: str) -> None:
    """Says when the tuner runs."""


def aoe_job_type(config: str) -> None:
    """Says what the tuner tunes."""


def aclnn_cache(enable_global_cache: bool = False, cache_queue_length: int = 10000) -> None:
    """Sizes the cache of prepared kernels."""


def execute_timeout(op_timeout: int) -> None:
    """Limits the seconds that an op may take."""


def debug_option(option_value: str) -> None:
    """Turns on the device's own checks."""


def aclinit_config(config: object) -> None:
    """Configures the device's library."""


__all__ = [
    "aclinit_config", "aclnn_cache", "aoe_job_type", "aoe_tune_mode", "conv_allow_hf32", "debug_option",
    "device_count", "execute_timeout", "is_available", "matmul_allow_hf32", "op_compile", "op_precision_mode",
    "precision_mode",
]  # fmt: skip
__getattr__ = missing_names(__name__)
