"""Hints for GPUs. Sorus does not run there, so they change nothing."""

from sorus._compat.missing import missing_names


def device_count() -> int:
    """How many of them Sorus can use."""
    return 0


def is_available() -> bool:
    """Whether Sorus can use one."""
    return False


def matmul_allow_tf32(value: bool) -> None:
    """Lets products round their operands to TF32."""


def conv_allow_tf32(value: bool) -> None:
    """Lets convolutions round their operands to TF32."""


def conv_fprop_algo(mode: str) -> None:
    """Chooses cuDNN's algorithm for convolutions."""


def conv_dgrad_algo(mode: str) -> None:
    """Chooses cuDNN's algorithm for their inputs' gradients."""


def conv_wgrad_algo(mode: str) -> None:
    """Chooses cuDNN's algorithm for their weights' gradients."""


__all__ = [
    "conv_allow_tf32", "conv_dgrad_algo", "conv_fprop_algo", "conv_wgrad_algo", "device_count", "is_available",
    "matmul_allow_tf32",
]  # fmt: skip
__getattr__ = missing_names(__name__)
