"""Hints for the search for a way to split a model over devices. They are kept, and change nothing."""

from typing import Any

from sorus._compat.missing import missing_names
from sorus.parallel._settings import Settings

_DEFAULTS = {
    "algo_approxi_epsilon": 0.1, "elementwise_op_strategy_follow": False, "enable_algo_approxi": False,
    "fully_use_devices": False, "tensor_slice_align_enable": False, "tensor_slice_align_size": 16,
}  # fmt: skip
_settings = Settings(_DEFAULTS, {"tensor_slice_align_size": range(1, 1025)})


def set_algo_parameters(**kwargs: Any) -> None:
    """Keeps the hints."""
    _settings.update(kwargs)


def get_algo_parameters(attr_key: str) -> Any:
    """The value of one hint."""
    return _settings.get(attr_key)


def reset_algo_parameters() -> None:
    """Gives each hint its default."""
    _settings.reset()


__all__ = ["get_algo_parameters", "reset_algo_parameters", "set_algo_parameters"]
__getattr__ = missing_names(__name__)
