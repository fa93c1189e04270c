"""Layers that pad, resize or rearrange."""

from __future__ import annotations

from typing import Any, ClassVar

from sorus.common.tensor import Tensor
from sorus.mint.nn import functional as F
from sorus.mint.nn._layer import Layer
from sorus.nn._checks import real_number, whole_number
from sorus.ops._arguments import Ints, per_axis, require_rank


class _Pad(Layer):
    """`padding` is one width for all sides, or a (before, after) pair an axis, last axis first."""

    _axes: ClassVar[int]
    _mode: ClassVar[str] = "constant"

    def __init__(self, padding: Ints) -> None:
        widths = padding if isinstance(padding, (tuple, list)) else whole_number(padding, "padding", None)
        self._keep(padding=per_axis(widths, 2 * self._axes, "padding"), value=0)

    def construct(self, input: Tensor) -> Tensor:
        if self._mode != "constant":
            require_rank(input, "input", self._axes + 1, self._axes + 2)
        return F.pad(input, self.padding, self._mode, self.value)


class _ConstantPad(_Pad):
    def __init__(self, padding: Ints, value: float) -> None:
        super().__init__(padding)
        self.value = value if isinstance(value, int) else real_number(value, "value")


class ConstantPad1d(_ConstantPad):
    """Pads the last axis with `value`."""

    _axes = 1


class ConstantPad2d(_ConstantPad):
    """Pads the last two axes with `value`."""

    _axes = 2


class ConstantPad3d(_ConstantPad):
    """Pads the last three axes with `value`."""

    _axes = 3


class ZeroPad1d(_Pad):
    """Pads the last axis with zeros."""

    _axes = 1


class ZeroPad2d(_Pad):
    """Pads the last two axes with zeros."""

    _axes = 2


class ZeroPad3d(_Pad):
    """Pads the last three axes with zeros."""

    _axes = 3


class ReflectionPad1d(_Pad):
    """Pads the last axis with a mirror image that leaves out the edge."""

    _axes, _mode = 1, "reflect"


class ReflectionPad2d(_Pad):
    """Pads the last two axes with a mirror image that leaves out the edge."""

    _axes, _mode = 2, "reflect"


class ReflectionPad3d(_Pad):
    """Pads the last three axes with a mirror image that leaves out the edge."""

    _axes, _mode = 3, "reflect"


class ReplicationPad1d(_Pad):
    """Pads the last axis by repeating the edge."""

    _axes, _mode = 1, "replicate"


class ReplicationPad2d(_Pad):
    """Pads the last two axes by repeating the edge."""

    _axes, _mode = 2, "replicate"


class ReplicationPad3d(_Pad):
    """Pads the last three axes by repeating the edge."""

    _axes, _mode = 3, "replicate"


class Flatten(Layer):
    """Merges the axes from `start_dim` to `end_dim`."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        self._keep(start_dim=start_dim, end_dim=end_dim)

    def construct(self, input: Tensor) -> Tensor:
        return F.flatten(input, self.start_dim, self.end_dim)


class Unfold(Layer):
    """Lays out each window of an image as a column."""

    def __init__(self, kernel_size: Ints, dilation: Ints = 1, padding: Ints = 0, stride: Ints = 1) -> None:
        self._keep(kernel_size=kernel_size, dilation=dilation, padding=padding, stride=stride)

    def construct(self, input: Tensor) -> Tensor:
        return F.unfold(input, self.kernel_size, self.dilation, self.padding, self.stride)


class Fold(Layer):
    """Adds the columns that `Unfold` makes back into an image of `output_size`."""

    def __init__(
        self, output_size: Ints, kernel_size: Ints, dilation: Ints = 1, padding: Ints = 0, stride: Ints = 1
    ) -> None:
        self._keep(output_size=output_size, kernel_size=kernel_size, dilation=dilation, padding=padding, stride=stride)

    def construct(self, input: Tensor) -> Tensor:
        return F.fold(input, self.output_size, self.kernel_size, self.dilation, self.padding, self.stride)


class PixelShuffle(Layer):
    """Trades groups of `upscale_factor ** 2` channels for as many times more pixels."""

    def __init__(self, upscale_factor: int) -> None:
        self._keep(upscale_factor=upscale_factor)

    def construct(self, input: Tensor) -> Tensor:
        return F.pixel_shuffle(input, self.upscale_factor)


class Upsample(Layer):
    """Resizes the spatial axes to `size`, or by `scale_factor`."""

    def __init__(
        self,
        size: Ints | None = None,
        scale_factor: Any = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        self._keep(
            size=size,
            scale_factor=scale_factor,
            mode=mode,
            align_corners=align_corners,
            recompute_scale_factor=recompute_scale_factor,
        )

    def construct(self, input: Tensor) -> Tensor:
        return F.interpolate(
            input, self.size, self.scale_factor, self.mode, self.align_corners, self.recompute_scale_factor
        )


class UpsamplingNearest2d(Upsample):
    """Resizes images by taking the nearest pixel."""

    def __init__(self, size: Ints | None = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "nearest")


class UpsamplingBilinear2d(Upsample):
    """Resizes images bilinearly, with their corners aligned."""

    def __init__(self, size: Ints | None = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "bilinear", True)


__all__ = [
    "ConstantPad1d", "ConstantPad2d", "ConstantPad3d", "Flatten", "Fold", "PixelShuffle", "ReflectionPad1d",
    "ReflectionPad2d", "ReflectionPad3d", "ReplicationPad1d", "ReplicationPad2d", "ReplicationPad3d", "Unfold",
    "Upsample", "UpsamplingBilinear2d", "UpsamplingNearest2d", "ZeroPad1d", "ZeroPad2d", "ZeroPad3d",
]  # fmt: skip
