"""Functions that pick, search and compare sets of elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from sorus import _core, ops
from sorus._errors import error
from sorus.common.dtype import bool_, float32, int32, int64
from sorus.common.tensor import Tensor
from sorus.numpy._operands import (
    ArrayLike,
    along,
    as_sequence,
    as_tensor,
    counting,
    in_dtype,
    is_inexact,
    on_axis,
    promoted,
)
from sorus.numpy.shapes import broadcast_arrays, ravel, stack
from sorus.ops._arguments import Shape, as_ints, require_rank, require_shape
from sorus.ops._arguments import choose as named_option


def where(condition: ArrayLike, x: ArrayLike = None, y: ArrayLike = None) -> Any:
    """`x` where the condition is non-zero, else `y`. Without both, the indices of where it is."""
    if x is None and y is None:
        return ops.unstack(in_dtype(_core.nonzero(as_tensor(condition)), int32), 1)
    if x is None or y is None:
        raise error(ValueError, "give both 'x' and 'y', or neither, but got only one.")
    return _core.select(as_tensor(condition, bool_), *promoted(x, y))


def argwhere(a: ArrayLike) -> Tensor:
    """A row of indices for each non-zero element."""
    return _core.nonzero(as_tensor(a))


def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> Tensor:
    """For each element, the choice whose condition is the first to hold."""
    conditions, choices = as_sequence(condlist, "condlist"), as_sequence(choicelist, "choicelist")
    if len(conditions) != len(choices):
        raise error(ValueError, f"each condition needs one choice, but got {len(conditions)} and {len(choices)}.")
    result, *choices = promoted(default, *choices)
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        result = where(condition, choice, result)
    return result


def piecewise(x: ArrayLike, condlist: Sequence[ArrayLike], funclist: Sequence[Any], *args: Any, **kw: Any) -> Tensor:
    """Applies the function or constant whose condition is the last to hold. One more of them serves the rest."""
    x = as_tensor(x)
    is_single = not isinstance(condlist, (list, tuple)) and as_tensor(condlist).ndim <= x.ndim
    conditions = [condlist] if is_single else as_sequence(condlist, "condlist")
    if len(funclist) - len(conditions) not in (0, 1):
        raise error(
            ValueError, f"{len(conditions)} conditions need as many functions or one more, but got {len(funclist)}."
        )
    values = [each(x, *args, **kw) if callable(each) else each for each in funclist]
    rest = values.pop() if len(values) > len(conditions) else 0
    return _core.copy(_core.broadcast_to(select(conditions[::-1], values[::-1], rest), x.shape))


def _within(indices: ArrayLike, length: int, mode: str, lowest: int = 0) -> Tensor:
    """Indices in [0, length). They are wrapped, or first clipped to [lowest, length) or checked to lie there."""
    places = as_tensor(indices)
    if is_inexact(places.dtype) and places.size:
        raise error(TypeError, f"the indices must be integers, but got {places.dtype}.")
    places = in_dtype(places, int64)
    if named_option("mode", mode, {"raise": True, "wrap": False, "clip": False}):
        outside = (places < lowest) | (places >= length)
        if _core.any(outside, None, False):
            raise error(ValueError, f"the indices must be in [{lowest}, {length}), but got {places[outside][0]}.")
    if mode == "clip":
        places = _core.minimum(_core.maximum(places, lowest), length - 1)
    return places % length


def take(a: ArrayLike, indices: ArrayLike, axis: int | None = None, mode: str = "clip") -> Tensor:
    """Picks along an axis, or from the flattened array. `mode` is "clip", "wrap" or "raise"."""
    x, axis = along(a, axis)
    return _core.gather(x, (_within(indices, x.shape[axis], mode, -x.shape[axis]),), axis)


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None) -> Tensor:
    """Picks from each vector along an axis by its own indices. The other axes broadcast."""
    x, axis = along(arr, axis)
    places = require_rank(as_tensor(indices), "indices", x.ndim)
    return _core.gather(
        x, [places if each == axis else on_axis(counting(size), each, x.ndim) for each, size in enumerate(x.shape)], 0
    )


def choose(a: ArrayLike, choices: Sequence[ArrayLike], mode: str = "clip") -> Tensor:
    """For each element, the choice that `a` numbers. All broadcast together."""
    options = as_sequence(choices, "choices")
    places, *options = broadcast_arrays(_within(a, len(options), mode), *promoted(*options))
    return _core.gather_elements(stack(options), places[None], 0)[0]


def _fastest_first(count: int, order: str) -> Sequence[int]:
    return named_option("order", order, {"C": range(count)[::-1], "F": range(count)})


def ravel_multi_index(
    multi_index: ArrayLike, dims: Shape, mode: str | Sequence[str] = "clip", order: str = "C"
) -> Tensor:
    """The flat positions of coordinates in an array of shape `dims`: float32, or int64 where that could round."""
    sizes, coordinates = as_ints(dims, "dims"), as_sequence(multi_index, "multi_index")
    modes = [mode] * len(sizes) if isinstance(mode, str) else mode
    if not len(sizes) == len(coordinates) == len(modes):
        raise error(
            ValueError, f"each axis of {sizes} needs indices and a mode, but got {len(coordinates)} and {len(modes)}."
        )
    flat = _core.full((), 0, int64)
    for axis in reversed(_fastest_first(len(sizes), order)):
        flat = flat * sizes[axis] + _within(coordinates[axis], sizes[axis], modes[axis])
    return in_dtype(flat, float32 if math.prod(sizes) <= 2**24 else int64)


def unravel_index(indices: ArrayLike, shape: Shape, order: str = "C") -> tuple[Tensor, ...]:
    """The coordinates of flat positions in an array of that shape. Positions outside it are clipped."""
    sizes = as_ints(shape, "shape")
    flat, coordinates = _within(indices, math.prod(sizes), "clip"), {}
    for axis in _fastest_first(len(sizes), order):
        coordinates[axis], flat = in_dtype(flat % sizes[axis], int32), flat // sizes[axis]
    return tuple(coordinates[axis] for axis in range(len(sizes)))


def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike = None) -> Tensor:
    """Where each value would go in an ascending vector, or in one that the indices `sorter` make so."""
    line, values = promoted(require_rank(as_tensor(a), "a", 1), v)
    if sorter is not None:
        line = _core.gather(line, (require_shape(as_tensor(sorter), "sorter", line.shape),), 0)
    right = named_option("side", side, {"left": False, "right": True})
    return _core.reshape(ops.searchsorted(line, ravel(values), out_int32=True, right=right), values.shape)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Tensor:
    """The bin of each value, among edges that rise or fall. With `right`, bins include their upper edge."""
    edges, side = require_rank(as_tensor(bins), "bins", 1), "left" if right else "right"
    if edges.size < 2:
        return searchsorted(edges, x, side)
    falling = edges.size - searchsorted(_core.flip(edges, 0), x, side)
    return _core.select(edges[-1] >= edges[0], searchsorted(edges, x, side), falling)


def _distinct(x: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct values in ascending order, and where each is first found."""
    values, places = _core.sort(ravel(x), 0, False)
    is_first = _core.concat([_core.full(min(x.size, 1), True, bool_), values[1:] != values[:-1]], 0)
    return values[is_first], in_dtype(places[is_first], int32)


def unique(x: ArrayLike, return_inverse: bool = False) -> Any:
    """The distinct values in the order of their first appearance, and optionally each element's place among them."""
    values, places = ops.unique(ravel(x))
    return (values, places) if return_inverse else values


def isin(element: ArrayLike, test_elements: ArrayLike, invert: bool = False) -> Tensor:
    """Whether each element is among `test_elements`."""
    values, pool = promoted(element, test_elements)
    if pool.size == 0:
        return _core.full(values.shape, bool(invert), bool_)
    ordered = _core.sort(ravel(pool), 0, False)[0]
    return (take(ordered, searchsorted(ordered, values)) == values) ^ bool(invert)


def in1d(ar1: ArrayLike, ar2: ArrayLike, invert: bool = False) -> Tensor:
    """`isin`, flattened."""
    return ravel(isin(ar1, ar2, invert))


def intersect1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The ascending values that are in both, and optionally where each is first found in each."""
    del assume_unique  # a promise that would save no work
    (first, first_places), (second, second_places) = map(_distinct, promoted(ar1, ar2))
    shared = isin(first, second)
    return (
        (first[shared], first_places[shared], second_places[isin(second, first)]) if return_indices else first[shared]
    )


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Tensor:
    """The distinct values of `ar1` that `ar2` lacks: ascending, or with `assume_unique` in their own order."""
    values = ravel(ar1) if assume_unique else _distinct(as_tensor(ar1))[0]
    return values[isin(values, ar2, invert=True)]


__all__ = [
    "argwhere", "choose", "digitize", "in1d", "intersect1d", "isin", "piecewise", "ravel_multi_index", "searchsorted",
    "select", "setdiff1d", "take", "take_along_axis", "unique", "unravel_index", "where",
]  # fmt: skip
