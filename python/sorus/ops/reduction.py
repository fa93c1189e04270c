"""Reductions and running totals. No axis, or an empty tuple of them, means all."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type, bool_, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32
from sorus.ops._arguments import Axes, all_if_empty, as_ints, as_number, require_tensor

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

_NARROW_INTEGERS = frozenset((bool_, int8, int16, int32, uint8, uint16, uint32))


def _widened(input: Tensor, dtype: Type | None) -> Tensor:
    if dtype is not None:
        return _core.cast(input, dtype)
    return _core.cast(input, int64) if require_tensor(input).dtype in _NARROW_INTEGERS else input


def sum(input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: Type | None = None) -> Tensor:
    """Adds up. Without a `dtype`, narrower integers and bools are added in int64."""
    return _core.sum(_widened(input, dtype), all_if_empty(dim), keepdim)


def prod(input: Tensor, axis: Axes = None, keep_dims: bool = False, dtype: Type | None = None) -> Tensor:
    """Multiplies together. Without a `dtype`, narrower integers and bools are multiplied in int64."""
    return _core.prod(_widened(input, dtype), all_if_empty(axis), keep_dims)


def mean(x: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """The average, in the dtype of `x`: that of integers is truncated."""
    return _core.mean(x, all_if_empty(axis), keep_dims)


def reduce_sum(x: Tensor, axis: Axes = ()) -> Tensor:
    """Adds up, in the dtype of `x`."""
    return _core.sum(x, all_if_empty(axis), False)


def reduce_mean(x: Tensor, axis: Axes = ()) -> Tensor:
    """An older spelling of `mean`."""
    return mean(x, axis)


def all(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether every element is non-zero."""
    return _core.all(input, all_if_empty(axis), keep_dims)


def any(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether some element is non-zero."""
    return _core.any(input, all_if_empty(axis), keep_dims)


def count_nonzero(x: Tensor, axis: Axes = (), keep_dims: bool = False, dtype: Type = int32) -> Tensor:
    """How many elements are not zero."""
    return _core.cast(sum(_core.cast(x, bool_), axis, keep_dims), dtype)


def logsumexp(input: Tensor, dim: Axes, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(input)))`, without overflow."""
    return _core.logsumexp(input, all_if_empty(dim), keepdim)


def var(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The variance, dividing by the count less `ddof`: biased by default."""
    return _core.variance(input, all_if_empty(axis), keepdims, float(as_number(ddof, "ddof")))


def std(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The square root of `var`."""
    return _core.sqrt(var(input, axis, ddof, keepdims))


def cumsum(x: Tensor, axis: int, dtype: Type | None = None) -> Tensor:
    """Running sums along an axis, after any cast to `dtype`."""
    return _core.cumsum(x if dtype is None else _core.cast(x, dtype), axis)


def cumprod(input: Tensor, dim: int, dtype: Type | None = None) -> Tensor:
    """Running products along an axis, after any cast to `dtype`."""
    return _core.cumprod(input if dtype is None else _core.cast(input, dtype), dim)


def logcumsumexp(input: Tensor, axis: int) -> Tensor:
    """`log(cumsum(exp(input)))`, without overflow."""
    return _core.logcumsumexp(input, axis)


def scanned(scan: Callable[[Tensor, int], Tensor], x: Tensor, axis: int, first: float | None, reverse: bool) -> Tensor:
    """Runs a scan, perhaps from the end. Given a `first` result, each leaves out its own element."""
    totals = scan(_core.flip(x, axis) if reverse else x, axis)
    if first is not None and totals.size:
        steps = [int(each == axis % totals.ndim) for each in range(totals.ndim)]
        totals = (
            _core.pad(totals, steps, [-step for step in steps], first) if steps else _core.full((), first, totals.dtype)
        )
    return _core.flip(totals, axis) if reverse else totals


def _vector_norm(x: Tensor, order: float, axes: Axes, keep_dims: bool) -> Tensor:
    sizes = _core.abs(x)
    if math.isinf(order):
        return (_core.amax if order > 0 else _core.amin)(sizes, axes, keep_dims)
    if order == 0:
        return _core.sum(_core.cast(sizes != 0, sizes.dtype), axes, keep_dims)
    if order == 1:
        return _core.sum(sizes, axes, keep_dims)
    wide = sizes if sizes.dtype is float64 else _core.cast(sizes, float32)
    total = _core.sum(wide**order, axes, keep_dims)
    # The root has no finite slope at zero, where the gradient is taken to be zero.
    vanishes = total == 0
    root = _core.select(vanishes, 0, _core.select(vanishes, 1, total) ** (1 / order))
    return _core.cast(root, sizes.dtype)


def _matrix_norm(x: Tensor, order: float | str, axes: tuple[int, ...], keep_dims: bool) -> Tensor:
    if order == "fro":
        return _vector_norm(x, 2, axes, keep_dims)
    if order in ("nuc", 2, -2):
        raise error(
            NotImplementedError, f"the matrix norm with ord={order!r} needs singular values, which Sorus lacks."
        )
    if isinstance(order, str) or abs(order) not in (1, math.inf):
        raise error(ValueError, f"the 'ord' of a matrix norm must be 'fro', 1, -1, inf or -inf, but got {order!r}.")
    totals = _core.sum(_core.abs(x), axes[0] if abs(order) == 1 else axes[1], True)
    return (_core.amax if order > 0 else _core.amin)(totals, axes, keep_dims)


def norm(
    A: Tensor, ord: float | str | None = None, dim: Axes = None, keepdim: bool = False, *, dtype: Type | None = None
) -> Tensor:
    """A vector norm over one axis, or a matrix norm over two. Without `ord`, the root of the sum of squares."""
    x = require_tensor(A, "A") if dtype is None else _core.cast(A, dtype)
    if not (x.dtype.is_floating_point or x.dtype.is_complex):
        x = _core.cast(x, float32)
    if ord is None:
        return _vector_norm(x, 2, all_if_empty(dim), keepdim)
    axes = tuple(range(x.ndim)) if dim is None else as_ints(dim, "dim")
    if len(axes) == 2:
        return _matrix_norm(x, ord, axes, keepdim)
    if len(axes) > 2:
        raise error(ValueError, f"with an 'ord' the norm is over one axis or two, but got axes {axes} of {x.shape}.")
    return _vector_norm(x, as_number(ord, "ord"), axes, keepdim)


__all__ = [
    "all", "any", "count_nonzero", "cumprod", "cumsum", "logcumsumexp", "logsumexp", "mean", "norm", "prod",
    "reduce_mean", "reduce_sum", "std", "sum", "var",
]  # fmt: skip
