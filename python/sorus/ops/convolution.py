"""Convolutions of (batch, channels, *spatial) inputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus.ops._arguments import Ints, per_axis, require_rank
from sorus.ops._windows import padding_by_mode, padding_sides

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
    steps, gaps = per_axis(stride, 2, "stride"), per_axis(dilation, 2, "dilation")
    extra = per_axis(output_padding, 2, "output_padding")
    require_rank(input, "input", 4)
    return _core.conv_transpose(input, weight, bias, steps, padding_sides(padding, 2), gaps, groups, extra)


__all__ = ["conv1d", "conv2d", "conv3d", "conv_transpose2d"]
