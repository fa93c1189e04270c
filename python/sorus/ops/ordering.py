"""Extremes, their positions, and sorting."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import int32, int64
from sorus.ops._arguments import Axes, Operand, all_if_empty, as_int, require_tensor
from sorus.ops._positions import along
from sorus.ops.arithmetic import cast
from sorus.ops.views import length_along

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


@dataclass(frozen=True)
class _Extreme:
    """What the largest and the smallest have in common."""

    of_pair: Callable[[Any, Any], Tensor]
    over_axes: Callable[[Tensor, Any, bool], Tensor]
    position: Callable[[Tensor, int | None, bool], Tensor]

    def _candidates(self, x: Tensor, initial: Operand | None, where: Tensor | None) -> Tensor:
        if initial is None:
            if where is not None:
                raise error(ValueError, "the 'where' needs an 'initial', but that is None.")
            return x
        bound = cast(initial, require_tensor(x).dtype)
        return self.of_pair(x if where is None else _core.select(where, x, bound), bound)

    def values(self, x: Tensor, axes: Axes, keep_dims: bool, initial: Operand | None, where: Tensor | None) -> Tensor:
        return self.over_axes(self._candidates(x, initial, where), all_if_empty(axes), keep_dims)

    def with_positions(
        self, x: Tensor, axis: int | None, keep_dims: bool, initial: Operand | None, where: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        x = self._candidates(x, initial, where)
        if axis is None or require_tensor(x).ndim == 0:
            return self.over_axes(x, None, False), _core.full((), 0, int64)
        positions = self.position(x, axis, True)
        values = _core.gather_elements(x, positions, axis)
        return (values, positions) if keep_dims else (_core.squeeze(values, axis), _core.squeeze(positions, axis))


_LARGEST = _Extreme(_core.maximum, _core.amax, _core.argmax)
_SMALLEST = _Extreme(_core.minimum, _core.amin, _core.argmin)


def amax(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> Tensor:
    """The largest of `initial` and the elements that `where` admits. Ties share the gradient."""
    return _LARGEST.values(input, axis, keepdims, initial, where)


def amin(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> Tensor:
    """The smallest of `initial` and the elements that `where` admits. Ties share the gradient."""
    return _SMALLEST.values(input, axis, keepdims, initial, where)


def aminmax(input: Tensor, *, axis: int | None = 0, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """The smallest and the largest of the elements that are not NaN."""
    if not require_tensor(input).dtype.is_floating_point:
        return amin(input, axis, keepdims), amax(input, axis, keepdims)
    missing = _core.isnan(input)
    low = amin(_core.select(missing, math.inf, input), axis, keepdims)
    high = amax(_core.select(missing, -math.inf, input), axis, keepdims)
    return _core.select(low > high, math.nan, low), _core.select(low > high, math.nan, high)


def reduce_max(x: Tensor, axis: Axes = ()) -> Tensor:
    """An older spelling of `amax`."""
    return amax(x, axis)


def reduce_min(x: Tensor, axis: Axes = ()) -> Tensor:
    """An older spelling of `amin`."""
    return amin(x, axis)


def max(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The largest values along an axis, and their first positions. Without an axis: one 0-d value, and 0."""
    return _LARGEST.with_positions(input, axis, keepdims, initial, where)


def min(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The smallest values along an axis, and their first positions. Without an axis: one 0-d value, and 0."""
    return _SMALLEST.with_positions(input, axis, keepdims, initial, where)


def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The first position, in int64, of the largest element. Without an axis: 0-d, and into the flattened tensor."""
    return _core.argmax(input, dim, keepdim and dim is not None)


def argmin(input: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The first position, in int32, of the smallest element. Without an axis: 0-d, and into the flattened tensor."""
    return _core.cast(_core.argmin(input, axis, keepdims and axis is not None), int32)


def cummax(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The largest value so far along an axis, and its last position, in int64."""
    return _core.cummax(input, axis)


def cummin(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The smallest value so far along an axis, and its last position, in int32."""
    values, positions = _core.cummin(input, axis)
    return values, _core.cast(positions, int32)


def sort(input_x: Tensor, axis: int = -1, descending: bool = False) -> tuple[Tensor, Tensor]:
    """The sorted values, and the int32 positions they came from. Equal values keep their order."""
    values, positions = _core.sort(input_x, axis, descending)
    return values, _core.cast(positions, int32)


def argsort(input: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The positions that `sort` gives."""
    return sort(input, axis, descending)[1]


def msort(input: Tensor) -> Tensor:
    """The values sorted along the first axis."""
    return _core.sort(input, 0, False)[0]


def topk(
    input: Tensor, k: int, dim: int | None = None, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor]:
    """The `k` largest or smallest values along an axis, by default the last, and their int32 positions.

    They come in order, unless `sorted` is False and all are wanted.
    """
    axis = -1 if dim is None else dim
    if not sorted and require_tensor(input).ndim and as_int(k, "k") == length_along(input, axis):
        places = _core.cast(along(input.shape[axis], input.ndim - 1 - axis % input.ndim), int32)
        return _core.copy(input), _core.copy(_core.broadcast_to(places, input.shape))
    values, positions = _core.top_k(input, k, axis, largest)
    return values, _core.cast(positions, int32)


def top_k(input_x: Tensor, k: int, sorted: bool = True) -> tuple[Tensor, Tensor]:
    """An older spelling of `topk`."""
    return topk(input_x, k, sorted=sorted)


def unique(input: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct values in the order they first appear, and the place of each element among them.

    The places are int64 for an int64 input, and otherwise int32.
    """
    flat = _core.reshape(input, -1)
    ascending, sources = _core.sort(flat, 0, False)
    starts_run = _core.concat((_core.full(flat[:1].shape, True, None), ascending[1:] != ascending[:-1]), 0)
    first_seen, runs_as_seen = _core.sort(sources[starts_run], 0, False)
    run_places = _core.sort(runs_as_seen, 0, False)[1]
    places = run_places[_core.cumsum(_core.cast(starts_run, int64), 0) - 1]
    unsorted = _core.reshape(_core.scatter(sources, (sources,), places, 0, "set"), input.shape)
    return flat[first_seen], _core.cast(unsorted, int64 if input.dtype is int64 else int32)


__all__ = [
    "amax", "amin", "aminmax", "argmax", "argmin", "argsort", "cummax", "cummin", "max", "min", "msort", "reduce_max",
    "reduce_min", "sort", "top_k", "topk", "unique",
]  # fmt: skip
