"""Pooling of (batch, channels, *spatial) inputs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import float32, int32, int64
from sorus.ops._arguments import Ints, as_ints, as_number, per_axis, require_rank, require_shape
from sorus.ops._precision import floating, widened
from sorus.ops._windows import not_from_the_end, padding_sides
from sorus.ops.resizing import scaled_sizes

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

OutputSize: TypeAlias = "int | Sequence[int | None] | Tensor"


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


def _lp_pool(count: int, x: Tensor, power: float, kernel_size: Ints, stride: Ints | None, ceil_mode: bool) -> Tensor:
    if require_rank(x, "x", count + 1, count + 2).ndim == count + 1:
        return _lp_pool(count, x[None], power, kernel_size, stride, ceil_mode)[0]
    if as_number(power, "norm_type") == 0:
        raise error(ValueError, "the 'norm_type' must not be 0.")
    steps = kernel_size if stride is None else stride
    if power == math.inf:
        return _max_pool(count, abs(x), kernel_size, steps, 0, 1, ceil_mode, False)  # type: ignore[no-any-return]
    means = _avg_pool(count, widened(floating(x, "x")) ** power, kernel_size, steps, 0, ceil_mode, True, 0)
    sums = means * math.prod(per_axis(kernel_size, count, "kernel_size"))
    if power > 1:  # the root is infinitely steep at zero
        return _core.cast(_core.select(sums == 0, 0, _core.select(sums == 0, 1, sums) ** (1 / power)), x.dtype)
    return _core.cast(sums ** (1 / power), x.dtype)


def lp_pool1d(
    x: Tensor, norm_type: float, kernel_size: Ints, stride: Ints | None = None, ceil_mode: bool = False
) -> Tensor:
    """`lp_pool2d` over one spatial axis."""
    return _lp_pool(1, x, norm_type, kernel_size, stride, ceil_mode)


def lp_pool2d(
    x: Tensor, norm_type: float, kernel_size: Ints, stride: Ints | None = None, ceil_mode: bool = False
) -> Tensor:
    """The root of the sum of each window's powers. A window that is cut short is scaled up to a whole one."""
    return _lp_pool(2, x, norm_type, kernel_size, stride, ceil_mode)


def _adaptive_sizes(count: int, x: Tensor, output_size: Any) -> tuple[int, ...]:
    old = require_rank(x, "input", count + 1, count + 2).shape[-count:]
    if isinstance(output_size, (tuple, list)) and len(output_size) == count:
        output_size = [kept if new is None else new for new, kept in zip(output_size, old, strict=True)]
    sizes = per_axis(output_size, count, "output_size")
    if min(sizes) < 0 or 0 in old:
        raise error(ValueError, f"an image of size {old} cannot be pooled to the size {sizes}.")
    return sizes


def _adaptive_avg_pool(count: int, x: Tensor, output_size: OutputSize) -> Tensor:
    sizes = _adaptive_sizes(count, x, output_size)
    return _core.adaptive_avg_pool(x, sizes) if x.ndim == count + 2 else _core.adaptive_avg_pool(x[None], sizes)[0]


def adaptive_avg_pool1d(input: Tensor, output_size: OutputSize) -> Tensor:
    """`adaptive_avg_pool2d` over one spatial axis."""
    return _adaptive_avg_pool(1, input, output_size)


def adaptive_avg_pool2d(input: Tensor, output_size: OutputSize) -> Tensor:
    """Averages over the windows that give `output_size`, in which None keeps a size. The batch axis is optional."""
    return _adaptive_avg_pool(2, input, output_size)


def adaptive_avg_pool3d(input: Tensor, output_size: OutputSize) -> Tensor:
    """`adaptive_avg_pool2d` over three spatial axes."""
    return _adaptive_avg_pool(3, input, output_size)


def max_in_ranges(x: Tensor, ranges: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    """The largest value in each window, and its flat position in the last axes.

    Each of those has a range: its windows' first and last pixels, for all leading positions or for each.
    """
    leading, sizes, absent = x.shape[: -len(ranges)], x.shape[-len(ranges) :], 3 - len(ranges)
    pairs = [_core.stack(pair, -1) if pair[0].ndim == 2 else _core.stack(pair, -1)[None] for pair in ranges]
    planes = _core.reshape(x, (math.prod(leading), *[1] * absent, *sizes))
    positions = _core.window_argmax(planes, [_core.full((1, 1, 2), 0, int64)] * absent + pairs)
    values = _core.gather_elements(_core.flatten(planes, 1, 3), _core.flatten(positions, 1, 3), 1)
    shape = leading + positions.shape[1 + absent :]
    return _core.reshape(values, shape), _core.reshape(positions, shape)


def adaptive_max_pool(count: int, x: Tensor, output_size: OutputSize, return_indices: bool) -> Any:
    """`adaptive_max_pool2d` over `count` spatial axes."""
    ranges = []
    for new, old in zip(_adaptive_sizes(count, x, output_size), x.shape[-count:], strict=True):
        starts = _core.arange(0, new * old, old, int64)
        ranges.append((starts // new, (starts + (old - 1)) // new))
    values, positions = max_in_ranges(x, ranges)
    return (values, positions) if return_indices else values


def adaptive_max_pool1d(input: Tensor, output_size: OutputSize) -> Any:
    """`adaptive_max_pool2d` over one spatial axis."""
    return adaptive_max_pool(1, input, output_size, False)


def adaptive_max_pool2d(input: Tensor, output_size: OutputSize, return_indices: bool = False) -> Any:
    """The largest value in each window of `adaptive_avg_pool2d`; with `return_indices`, also its flat position."""
    return adaptive_max_pool(2, input, output_size, return_indices)


def adaptive_max_pool3d(input: Tensor, output_size: OutputSize, return_indices: bool = False) -> Any:
    """`adaptive_max_pool2d` over three spatial axes. Positions are int32."""
    values, positions = adaptive_max_pool(3, input, output_size, True)
    return (values, _core.cast(positions, int32)) if return_indices else values


def _fractional_max_pool(
    count: int,
    x: Tensor,
    kernel_size: Ints,
    output_size: Ints | None,
    output_ratio: Any,
    return_indices: bool,
    samples: Tensor | None,
) -> Any:
    old = require_rank(x, "input", count + 1, count + 2).shape[-count:]
    if (output_size is None) == (output_ratio is None):
        raise error(
            ValueError,
            f"exactly one of 'output_size' and 'output_ratio' is needed, but got {output_size} and {output_ratio}.",
        )
    if output_size is None:
        output_size = scaled_sizes(old, output_ratio, "output_ratio")[0]
    kernel, sizes = per_axis(kernel_size, count, "kernel_size"), per_axis(output_size, count, "output_size")
    if min(kernel + sizes) < 1 or any(
        new + span - 1 > size for new, span, size in zip(sizes, kernel, old, strict=True)
    ):
        raise error(ValueError, f"an image of size {old} has no room for {sizes} windows of size {kernel}.")
    shape = (*x.shape[:-count], count)
    if samples is None:
        samples = _core.uniform(shape, float32, None)
    elif floating(samples, "_random_samples").shape != (1, *shape):
        require_shape(samples, "_random_samples", shape)
    shifts = _core.reshape(widened(samples), (-1, count))
    ranges = []
    for axis, (new, span, size) in enumerate(zip(sizes, kernel, old, strict=True)):
        step, shift = (size - span) / max(new - 1, 1), shifts[:, axis if count == 3 else 1 - axis, None]
        turns = _core.arange(0, new, 1, int64)
        starts = _core.cast((turns + shift) * step, int64) - _core.cast(shift * step, int64)
        starts = _core.select(turns == new - 1, size - span, starts)
        ranges.append((starts, starts + (span - 1)))
    values, positions = max_in_ranges(x, ranges)
    return (values, positions) if return_indices else values


def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Ints,
    output_size: Ints | None = None,
    output_ratio: float | Sequence[float] | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:
    """Max pooling in uneven steps, which give `output_size`, or `output_ratio` of the input's size.

    `_random_samples` fixes the steps: a number in [0, 1) for each image and channel, for the width and the height.
    """
    return _fractional_max_pool(2, input, kernel_size, output_size, output_ratio, return_indices, _random_samples)


def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Ints,
    output_size: Ints | None = None,
    output_ratio: float | Sequence[float] | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:
    """`fractional_max_pool2d` over three spatial axes, with samples for the depth, the height and the width."""
    return _fractional_max_pool(3, input, kernel_size, output_size, output_ratio, return_indices, _random_samples)


def _max_unpool(
    count: int, x: Tensor, indices: Tensor, kernel_size: Ints, stride: Ints | None, padding: Ints, size: Ints | None
) -> Tensor:
    require_shape(indices, "indices", require_rank(x, "x", count + 1, count + 2).shape)
    kernel, leading = per_axis(kernel_size, count, "kernel_size"), x.shape[:-count]
    steps = per_axis(stride, count, "stride") if stride else kernel
    window = zip(x.shape[-count:], steps, kernel, per_axis(padding, count, "padding"), strict=True)
    usual = tuple((length - 1) * step + span - 2 * margin for length, step, span, margin in window)
    given = usual if size is None else as_ints(size, "output_size") or usual
    sizes = given[-count:]
    if (
        len(sizes) != count
        or given[:-count] not in ((), leading, (1, *leading))
        or any(abs(new - old) > step or new < 0 for new, old, step in zip(sizes, usual, steps, strict=True))
    ):
        raise error(ValueError, f"the 'output_size' must be within {steps} of {leading + usual}, but got {given}.")
    places = not_from_the_end(_core.flatten(indices, -count, -1), math.prod(sizes))
    image = _core.full((*leading, math.prod(sizes)), 0, x.dtype)
    return _core.reshape(
        _core.scatter_elements(image, places, _core.flatten(x, -count, -1), -1, "set"), leading + sizes
    )


def max_unpool1d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    output_size: Ints | None = None,
) -> Tensor:
    """`max_unpool2d` over one spatial axis."""
    return _max_unpool(1, x, indices, kernel_size, stride, padding, output_size)


def max_unpool2d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    output_size: Ints | None = None,
) -> Tensor:
    """Puts the values of `max_pool2d` back at their `indices`, among zeros. The batch axis is optional."""
    return _max_unpool(2, x, indices, kernel_size, stride, padding, output_size)


def max_unpool3d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    output_size: Ints | None = None,
) -> Tensor:
    """`max_unpool2d` over three spatial axes."""
    return _max_unpool(3, x, indices, kernel_size, stride, padding, output_size)


__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool1d", "adaptive_max_pool2d",
    "adaptive_max_pool3d", "avg_pool1d", "avg_pool2d", "avg_pool3d", "fractional_max_pool2d", "fractional_max_pool3d",
    "lp_pool1d", "lp_pool2d", "max_pool2d", "max_pool3d", "max_unpool1d", "max_unpool2d", "max_unpool3d",
]  # fmt: skip
