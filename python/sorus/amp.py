"""Mixed precision: networks that compute in half precision, and the loss scaling that their training needs."""

from abc import ABC, abstractmethod
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus._precision import substituting
from sorus.common.dtype import bool_, float32, int32
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.nn._checks import real_number, whole_number
from sorus.nn.wrap.loss_scale import adjusted_scale, all_finite, tensor_grad_scale, times
from sorus.train.amp import (
    auto_mixed_precision,
    build_train_network,
    custom_mixed_precision,
    get_black_list,
    get_white_list,
)
from sorus.train.loss_scale_manager import DynamicLossScaleManager, FixedLossScaleManager, LossScaleManager

__all__ = [
    "DynamicLossScaleManager", "DynamicLossScaler", "FixedLossScaleManager", "LossScaleManager", "LossScaler",
    "StaticLossScaler", "all_finite", "auto_mixed_precision", "build_train_network", "custom_mixed_precision",
    "get_black_list", "get_white_list", "init_status",
]  # fmt: skip


_grad_scale_map, _grad_unscale_map = times, tensor_grad_scale  # for subclasses of LossScaler


def init_status() -> Tensor:
    """The cleared overflow flags that older programs ask for. `all_finite` has no need of them."""
    return _core.full((8,), 0, int32)


class LossScaler(ABC):
    """The base of loss scalers, for a training step that is written by hand."""

    @abstractmethod
    def scale(self, inputs: Any) -> Any:
        """Multiplies the loss by the scale."""

    @abstractmethod
    def unscale(self, inputs: Any) -> Any:
        """Divides the loss, or the gradients, by the scale."""

    @abstractmethod
    def adjust(self, grads_finite: Any) -> Any:
        """Is told whether the step's gradients were finite."""


class _ByValue(LossScaler):
    def __init__(self, scale_value: float) -> None:
        self.scale_value = Parameter(
            Tensor(real_number(scale_value, "scale_value", "[1, inf)"), float32), "scale_value"
        )

    def scale(self, inputs: Any) -> Any:
        """Multiplies a Tensor, or each of a tuple, by the scale."""
        return times(self.scale_value, _tensors(inputs))

    def unscale(self, inputs: Any) -> Any:
        """Divides a Tensor, or each of a tuple, by the scale."""
        return tensor_grad_scale(self.scale_value, _tensors(inputs))


def _tensors(inputs: Any) -> Any:
    if not isinstance(inputs, (tuple, list)) and not hasattr(inputs, "asnumpy") and not hasattr(inputs, "indices"):
        raise error(TypeError, f"the 'inputs' must be a Tensor or a tuple of them, but got {describe(inputs)}.")
    return inputs


class StaticLossScaler(_ByValue):
    """A scale that never changes."""

    def adjust(self, grads_finite: Any) -> bool:
        """Changes nothing."""
        return False


class DynamicLossScaler(_ByValue):
    """An overflow divides the scale by `scale_factor`, and `scale_window` steps without one multiply it."""

    def __init__(self, scale_value: float, scale_factor: int, scale_window: int) -> None:
        super().__init__(scale_value)
        self.scale_factor = whole_number(scale_factor, "scale_factor")
        self.scale_window = whole_number(scale_window, "scale_window")
        self.counter = Parameter(Tensor(0, int32), "counter")

    def adjust(self, grads_finite: Any) -> bool:
        """Counts the step, and changes the scale if that is due."""
        with substituting(None):
            overflowed = _core.logical_not(_core.reshape(Tensor(grads_finite, bool_), ()))
            count = (self.counter + 1) % self.scale_window
            _core.assign(self.scale_value, adjusted_scale(self.scale_value, self.scale_factor, overflowed, count == 0))
            _core.assign(self.counter, _core.select(overflowed, 0, count))
        return True


__getattr__ = missing_names(__name__)
