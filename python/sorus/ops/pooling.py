"""Pooling and resizing of (batch, channels, *spatial) inputs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import int64
from sorus.ops._arguments import Ints, as_number, choose, per_axis, require_rank
from sorus.ops._windows import padding_sides

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _max_pool(
    count: int,
    x: Tensor,
    kernel_size: Ints,
    stride: Ints | None,
    padding: Ints,
    dilation: Ints,
    ceil_mode: bool,
    return_indices: bool,
) -> Any:
    kernel = per_axis(kernel_size, count, "kernel_size")
    steps = kernel if stride is None else per_axis(stride, count, "stride")
    sides, gaps = padding_sides(padding, count), per_axis(dilation, count, "dilation")
    values, positions = _core.max_pool(require_rank(x, "x", count + 2), kernel, steps, sides, gaps, ceil_mode)
    return (values, _core.cast(positions, int64)) if return_indices else values


def max_pool2d(
    x: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    return_indices: bool = False,
    ceil_mode: bool = False,
) -> Any:
    """The largest value in each window; with `return_indices`, also its position in the flattened image."""
    return _max_pool(2, x, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def max_pool3d(
    x: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """`max_pool2d` over three spatial axes."""
    return _max_pool(3, x, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def _avg_pool(
    count: int,
    x: Tensor,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    ceil_mode: bool,
    count_padding: bool,
    divisor: int | None,
) -> Tensor:
    kernel, steps = per_axis(kernel_size, count, "kernel_size"), per_axis(stride, count, "stride")
    require_rank(x, "input_x", count + 2)
    return _core.avg_pool(x, kernel, steps, padding_sides(padding, count), ceil_mode, count_padding, divisor or 0)


def avg_pool1d(
    input_x: Tensor,
    kernel_size: Ints = 1,
    stride: Ints = 1,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """`avg_pool2d` over one spatial axis."""
    return _avg_pool(1, input_x, kernel_size, stride, padding, ceil_mode, count_include_pad, 0)


def avg_pool2d(
    input_x: Tensor,
    kernel_size: Ints = 1,
    stride: Ints = 1,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int = 0,
) -> Tensor:
    """The average of each window, or its sum over a `divisor_override` other than 0. The default stride is 1."""
    return _avg_pool(2, input_x, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


def avg_pool3d(
    input_x: Tensor,
    kernel_size: Ints = 1,
    stride: Ints = 1,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int = 0,
) -> Tensor:
    """`avg_pool2d` over three spatial axes."""
    return _avg_pool(3, input_x, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


def adaptive_avg_pool2d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """Averages over the windows that give `output_size`, in which None keeps a size. The batch axis is optional."""
    if require_rank(input, "input", 3, 4).ndim == 3:
        return adaptive_avg_pool2d(input[None], output_size)[0]
    if isinstance(output_size, (tuple, list)) and len(output_size) == 2:
        output_size = [old if new is None else new for new, old in zip(output_size, input.shape[2:], strict=True)]
    return _core.adaptive_avg_pool(input, per_axis(output_size, 2, "output_size"))


def _scaled_sizes(sizes: tuple[int, ...], scale_factor: float | Sequence[float]) -> list[float]:
    scales: Any = scale_factor if isinstance(scale_factor, (tuple, list)) else [scale_factor] * len(sizes)
    if len(scales) != len(sizes) or not all(0 < as_number(scale, "scale_factor") < math.inf for scale in scales):
        raise error(
            ValueError, f"the 'scale_factor' must be 1 or {len(sizes)} positive numbers, but got {scale_factor}."
        )
    return [size * float(scale) for size, scale in zip(sizes, scales, strict=True)]


_RANKS_OF_MODES = {
    "nearest": (3, 4, 5),
    "nearest-exact": (3, 4, 5),
    "area": (3, 4, 5),
    "linear": (3,),
    "bilinear": (4,),
    "trilinear": (5,),
}


def interpolate(
    input: Tensor,
    size: Ints | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """Resizes the spatial axes to `size`, or by `scale_factor`, rounding down.

    `mode` is "nearest", "nearest-exact", "area", "linear", "bilinear" or "trilinear".
    """
    if mode == "bicubic":
        raise error(NotImplementedError, "the mode 'bicubic' is not supported.")
    old = require_rank(input, "input", *choose("mode", mode, _RANKS_OF_MODES)).shape[2:]
    if (size is None) == (scale_factor is None):
        raise error(
            ValueError, f"exactly one of 'size' and 'scale_factor' is needed, but got {size} and {scale_factor}."
        )
    if scale_factor is not None:
        exact = _scaled_sizes(old, scale_factor)
        size = [math.floor(each) for each in exact]
        if recompute_scale_factor is False and size != exact:
            raise error(NotImplementedError, f"recompute_scale_factor=False needs whole sizes, but got {exact}.")
    sizes = per_axis(size, len(old), "size")
    if mode.endswith("linear"):
        return _core.resize(input, sizes, "linear", "align_corners" if align_corners else "half_pixel")
    if align_corners is not None:
        raise error(ValueError, f"the 'align_corners' is only for linear modes, but got {align_corners} with '{mode}'.")
    if mode == "area":
        return _core.adaptive_avg_pool(input, sizes)
    return _core.resize(input, sizes, "nearest", "asymmetric" if mode == "nearest" else "half_pixel")


__all__ = [
    "adaptive_avg_pool2d", "avg_pool1d", "avg_pool2d", "avg_pool3d", "interpolate", "max_pool2d", "max_pool3d",
]  # fmt: skip
