"""Convolutions of (batch, channels, *spatial) inputs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sorus import _core
from sorus.ops._arguments import Ints, as_int, per_axis, require_rank, require_shape
from sorus.ops._precision import widened
from sorus.ops._windows import Sides, padding_by_mode, padding_sides, spans_of, spatial
from sorus.ops.image_layout import quotient

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _convolve(
    count: int,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Ints,
    pad_mode: str,
    padding: Ints,
    dilation: Ints,
    groups: int,
) -> Tensor:
    steps, gaps = per_axis(stride, count, "stride"), per_axis(dilation, count, "dilation")
    require_rank(x, "input", count + 2)
    return _core.conv(x, weight, bias, steps, padding_by_mode(pad_mode, padding, count), gaps, groups)


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    pad_mode: str = "valid",
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
) -> Tensor:
    """`conv2d` over one spatial axis."""
    return _convolve(1, input, weight, bias, stride, pad_mode, padding, dilation, groups)


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    pad_mode: str = "valid",
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
) -> Tensor:
    """Cross-correlates images with a weight of (out, in / groups, height, width).

    `pad_mode` is "valid", "same" (for ceil(size / stride) outputs) or "pad", which alone reads `padding`.
    """
    return _convolve(2, input, weight, bias, stride, pad_mode, padding, dilation, groups)


def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    pad_mode: str = "valid",
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
) -> Tensor:
    """`conv2d` over three spatial axes."""
    return _convolve(3, input, weight, bias, stride, pad_mode, padding, dilation, groups)


def convolve_transposed(
    count: int,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Ints,
    padding: str | Sides,
    output_padding: Ints,
    groups: int,
    dilation: Ints,
) -> Tensor:
    """The transpose of a convolution over `count` spatial axes. `output_padding` lengthens the result's axes."""
    steps, gaps = spatial(stride, count, "stride"), spatial(dilation, count, "dilation")
    extra = spatial(output_padding, count, "output_padding")
    require_rank(x, "input", count + 2)
    if isinstance(padding, str) or not any(
        step <= more < gap for step, more, gap in zip(steps, extra, gaps, strict=True)
    ):
        return _core.conv_transpose(x, weight, bias, steps, padding, gaps, groups, extra)
    # No convolution has such an input, so the whole result is made, and then cut or lengthened.
    none = (0,) * count
    whole = _core.conv_transpose(x, weight, None, steps, (none, none), gaps, groups, none)
    after = [more - each for more, each in zip(extra, padding[1], strict=True)]
    image = _core.pad(whole, [0, 0, *(-each for each in padding[0])], [0, 0, *after], 0)
    if bias is None:
        return image
    return image + _core.reshape(require_shape(bias, "bias", image.shape[1:2]), (-1, *[1] * count))


def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    groups: int = 1,
    dilation: Ints = 1,
) -> Tensor:
    """The transpose of `conv2d`, with a weight of (in, out / groups, height, width)."""
    sides = padding_sides(padding, 2)
    return convolve_transposed(2, input, weight, bias, stride, sides, output_padding, groups, dilation)


def conv3d_transpose(
    inputs: Tensor,
    weight: Tensor,
    pad_mode: str = "valid",
    padding: Ints = 0,
    stride: Ints = 1,
    dilation: Ints = 1,
    group: int = 1,
    output_padding: Ints = 0,
) -> Tensor:
    """The transpose of `conv3d`, with a weight of (in, out / group, depth, height, width)."""
    sides, extra = padding_by_mode(pad_mode, padding, 3), spatial(output_padding, 3, "output_padding")
    if pad_mode.lower() == "valid" and not any(extra):  # MindSpore gives each voxel a whole stride
        spans = spans_of(require_rank(weight, "weight", 5).shape[2:], spatial(dilation, 3, "dilation"))
        extra = tuple(max(step - span, 0) for step, span in zip(spatial(stride, 3, "stride"), spans, strict=True))
    return convolve_transposed(3, inputs, weight, None, stride, sides, extra, group, dilation)


def deformed_patches(
    x: Tensor,
    offsets: Tensor,
    kernel_size: Ints,
    strides: Ints,
    padding: Ints,
    dilations: Ints,
    groups: int,
    modulated: bool,
) -> Tensor:
    """What each window's shifted taps see, side by side: (batch, channels, rows * height, columns * width)."""
    kernel, steps = per_axis(kernel_size, 2, "kernel_size"), spatial(strides, 2, "strides")
    sides, gaps = padding_sides(padding, 2), spatial(dilations, 2, "dilations")
    batch, channels, *sizes = require_rank(x, "x", 4).shape
    each = quotient(channels, as_int(groups, "deformable_groups", at_least=1), "number of channels")
    counts = _core.patches(_core.full((0, 0, *sizes), 0, None), kernel, steps, sides, gaps).shape[4:]
    parts = 3 if modulated else 2
    require_shape(offsets, "offsets", (batch, parts * groups * math.prod(kernel), *counts))
    fields = _core.permute(
        _core.reshape(widened(offsets), (batch, parts, groups, *kernel, *counts)), (1, 0, 2, 5, 3, 6, 4)
    )
    rows, columns = (
        _core.arange(0, count, 1, fields.dtype)[:, None] * step
        + (_core.arange(0, size, 1, fields.dtype) * gap - before)
        for count, step, size, gap, before in zip(counts, steps, kernel, gaps, sides[0], strict=True)
    )
    shape = (batch * groups, counts[0] * kernel[0], counts[1] * kernel[1])
    points = _core.reshape(_core.stack([fields[0] + columns, fields[1] + rows[..., None, None]], -1), (*shape, 2))
    samples = _core.sample(_core.reshape(x, (batch * groups, each, *sizes)), points, "bilinear", "zeros", "pixels")
    if modulated:
        samples = _core.cast(samples * _core.reshape(fields[2], shape)[:, None], x.dtype)
    return _core.reshape(samples, (batch, channels, *shape[1:]))


def deformable_conv2d(
    x: Tensor,
    weight: Tensor,
    offsets: Tensor,
    kernel_size: Sequence[int],
    strides: Sequence[int],
    padding: Sequence[int],
    bias: Tensor | None = None,
    dilations: Sequence[int] = (1, 1, 1, 1),
    groups: int = 1,
    deformable_groups: int = 1,
    modulated: bool = True,
) -> Tensor:
    """`conv2d` in which each tap of each window is shifted, and weighted.

    The channels of `offsets` are ([x, y, weight], deformable_groups, *kernel_size), without the weight unless
    `modulated`. `strides` and `dilations` are (1, 1, height, width), and `padding` is (top, bottom, left, right).
    """
    patches = deformed_patches(x, offsets, kernel_size, strides, padding, dilations, deformable_groups, modulated)
    require_shape(
        weight, "weight", (*require_rank(weight, "weight", 4).shape[:2], *per_axis(kernel_size, 2, "kernel_size"))
    )
    return conv2d(patches, weight, bias, kernel_size, groups=groups)


__all__ = ["conv1d", "conv2d", "conv3d", "conv3d_transpose", "conv_transpose2d", "deformable_conv2d"]
