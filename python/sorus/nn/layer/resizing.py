"""Layers that resize images, or move pixels between space and channels."""

from __future__ import annotations

from collections.abc import Sequence

from sorus import ops
from sorus._errors import error
from sorus.common.tensor import Tensor
from sorus.nn._checks import choice, flag, whole_number
from sorus.nn.cell import Cell
from sorus.ops._arguments import Ints, require_rank
from sorus.ops.resizing import scaled_sizes

__all__ = ["ChannelShuffle", "PixelShuffle", "PixelUnshuffle", "ResizeBilinear", "Unfold"]


class ResizeBilinear(Cell):
    """Resizes images by linear interpolation, to the `size` or by the `scale_factor` that each call gives."""

    def __init__(self, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.half_pixel_centers = flag(half_pixel_centers, "half_pixel_centers")

    def construct(
        self, x: Tensor, size: Ints | None = None, scale_factor: float | None = None, align_corners: bool = False
    ) -> Tensor:
        if (size is None) == (scale_factor is None):
            raise error(
                ValueError, f"exactly one of 'size' and 'scale_factor' is needed, but got {size} and {scale_factor}."
            )
        if size is None:
            size = scaled_sizes(require_rank(x, "x", 4).shape[2:], scale_factor)[0]
        return ops.ResizeBilinearV2(align_corners, self.half_pixel_centers)(x, size)


def _rows_and_columns(setting: Sequence[int], name: str) -> tuple[int, ...]:
    if not isinstance(setting, (tuple, list)):
        raise error(TypeError, f"the '{name}' must be a tuple or a list, but got {setting!r}.")
    if len(setting) != 4 or setting[0] != 1 or setting[3] != 1:
        raise error(ValueError, f"the '{name}' must have the form (1, rows, columns, 1), but got {setting}.")
    return 1, 1, whole_number(setting[1], name), whole_number(setting[2], name)


class Unfold(Cell):
    """Makes each window of an image the channels of one pixel, in the order (row, column, channel).

    The settings have the form (1, rows, columns, 1). `ops.unfold` orders and shapes its result differently.
    """

    def __init__(
        self, ksizes: Sequence[int], strides: Sequence[int], rates: Sequence[int], padding: str = "valid"
    ) -> None:
        super().__init__()
        self.extract_image_patches = ops.ExtractImagePatches(
            _rows_and_columns(ksizes, "ksizes"),
            _rows_and_columns(strides, "strides"),
            _rows_and_columns(rates, "rates"),
            choice(str(padding).lower(), "padding", ("valid", "same")),
        )

    def construct(self, input_x: Tensor) -> Tensor:
        return self.extract_image_patches(input_x)


class PixelShuffle(Cell):
    """`ops.pixel_shuffle` as a layer."""

    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = whole_number(upscale_factor, "upscale_factor")

    def construct(self, input: Tensor) -> Tensor:
        return ops.pixel_shuffle(input, self.upscale_factor)


class PixelUnshuffle(Cell):
    """`ops.pixel_unshuffle` as a layer."""

    def __init__(self, downscale_factor: int) -> None:
        super().__init__()
        self.downscale_factor = whole_number(downscale_factor, "downscale_factor")

    def construct(self, input: Tensor) -> Tensor:
        return ops.pixel_unshuffle(input, self.downscale_factor)


class ChannelShuffle(Cell):
    """`ops.channel_shuffle` as a layer."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = whole_number(groups, "groups")

    def construct(self, x: Tensor) -> Tensor:
        return ops.channel_shuffle(x, self.groups)
