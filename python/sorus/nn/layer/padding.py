"""Layers that pad the last axes, by one amount or by pairs of (before, after) that start from the last axis."""

from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.tensor import Tensor
from sorus.nn._checks import real_number, whole_number
from sorus.nn.cell import Cell
from sorus.ops import functional as F
from sorus.ops._arguments import Ints

__all__ = [
    "ConstantPad1d", "ConstantPad2d", "ConstantPad3d", "ReflectionPad1d", "ReflectionPad2d", "ReflectionPad3d",
    "ReplicationPad1d", "ReplicationPad2d", "ReplicationPad3d", "ZeroPad2d",
]  # fmt: skip


class _Pad(Cell):
    _axes: int
    _mode = "constant"
    _least: int | None = None
    value: float | None = None

    def __init__(self, padding: Ints) -> None:
        super().__init__()
        most = 2 * self._axes
        amounts = padding if isinstance(padding, (tuple, list)) else (padding,) * most
        if len(amounts) % 2 or not 0 < len(amounts) <= most:
            raise error(ValueError, f"the 'padding' must be an int, or up to {most} ints in pairs, but got {padding}.")
        self.padding = tuple(whole_number(amount, "padding", self._least) for amount in amounts)

    def construct(self, x: Tensor) -> Tensor:
        return F.pad(x, self.padding, self._mode, self.value)


class _ConstantPad(_Pad):
    def __init__(self, padding: Ints, value: float) -> None:
        super().__init__(padding)
        real_number(value, "value")
        self.value = value


class ConstantPad1d(_ConstantPad):
    """Pads the last axis with `value`. A negative amount crops."""

    _axes = 1


class ConstantPad2d(_ConstantPad):
    """Pads the last two axes with `value`, by (left, right, top, bottom). A negative amount crops."""

    _axes = 2


class ConstantPad3d(_ConstantPad):
    """Pads the last three axes with `value`, by (left, right, top, bottom, front, back). A negative amount crops."""

    _axes = 3


class ZeroPad2d(ConstantPad2d):
    """`ConstantPad2d` with zeros."""

    def __init__(self, padding: Ints) -> None:
        super().__init__(padding, 0)


class ReflectionPad1d(_Pad):
    """Pads the last axis with its mirror image, which does not repeat the edge."""

    _axes, _mode, _least = 1, "reflect", 0


class ReflectionPad2d(_Pad):
    """`ReflectionPad1d` for the last two axes, by (left, right, top, bottom)."""

    _axes, _mode, _least = 2, "reflect", 0


class ReflectionPad3d(_Pad):
    """`ReflectionPad1d` for the last three axes, by (left, right, top, bottom, front, back)."""

    _axes, _mode, _least = 3, "reflect", 0


class ReplicationPad1d(_Pad):
    """Pads the last axis with copies of its edges."""

    _axes, _mode = 1, "replicate"


class ReplicationPad2d(_Pad):
    """`ReplicationPad1d` for the last two axes, by (left, right, top, bottom)."""

    _axes, _mode = 2, "replicate"


class ReplicationPad3d(_Pad):
    """`ReplicationPad1d` for the last three axes, by (left, right, top, bottom, front, back)."""

    _axes, _mode = 3, "replicate"


__getattr__ = missing_names(__name__)
