"""Tensor's reductions and sorting. Each takes MindSpore's older keywords (`axis`) and PyTorch's (`dim`)."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Tensor, which their `self` says and mypy objects to.

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus.common.dtype import Type, int32
from sorus.ops import ordering, reduction
from sorus.ops._arguments import Axes, Operand, either

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _extreme(
    values_only: Callable[..., Tensor],
    with_positions: Callable[..., tuple[Tensor, Tensor]],
    x: Tensor,
    args: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    """Tells the two signatures of `max` and `min` apart, by how the call is spelled."""
    names_one_axis = bool(args) and not isinstance(args[0], (tuple, list, type(None)))
    if "dim" in options or (names_one_axis and options.keys() <= {"keepdim"}):
        renamed = {{"dim": "axis", "keepdim": "keepdims"}.get(name, name): value for name, value in options.items()}
        return with_positions(x, *args, **renamed)
    if options.get("where") is True:
        del options["where"]
    if options.pop("return_indices", False):
        return with_positions(x, *args, **options)
    values = values_only(x, *args, **options)
    return _core.reshape(values, ()) if (args[0] if args else options.get("axis")) is None else values


class ReductionMethods:
    """A part of Tensor."""

    __slots__ = ()

    amax = ordering.amax
    amin = ordering.amin
    topk = ordering.topk
    cumprod = reduction.cumprod
    logsumexp = reduction.logsumexp
    norm = reduction.norm

    def sum(
        self: Tensor,
        axis: Axes = None,
        dtype: Type | bool | None = None,
        keepdims: bool = False,
        initial: Operand | None = None,
        *,
        dim: Axes = None,
        keepdim: bool = False,
    ) -> Tensor:
        """Adds up, as `sum(axis, dtype, keepdims, initial)` or as `sum(dim, keepdim, dtype=)`."""
        if isinstance(dtype, bool):
            keepdim, dtype = dtype, None
        total = reduction.sum(self, either(axis, dim), keepdims or keepdim, dtype=dtype)
        return total if initial is None else _core.cast(total + initial, total.dtype)

    def mean(
        self: Tensor,
        axis: Axes = None,
        keep_dims: bool = False,
        *,
        dim: Axes = None,
        keepdim: bool = False,
        dtype: Type | None = None,
    ) -> Tensor:
        """The average, after any cast to `dtype`. That of integers is truncated."""
        values = self if dtype is None else _core.cast(self, dtype)
        return reduction.mean(values, either(axis, dim), keep_dims or keepdim)

    def prod(
        self: Tensor,
        axis: Axes = None,
        keep_dims: bool = False,
        dtype: Type | None = None,
        *,
        dim: Axes = None,
        keepdim: bool = False,
    ) -> Tensor:
        """Multiplies together."""
        return reduction.prod(self, either(axis, dim), keep_dims or keepdim, dtype)

    def all(
        self: Tensor, axis: Axes = None, keep_dims: bool = False, *, dim: Axes = None, keepdim: bool = False
    ) -> Tensor:
        """Whether every element is non-zero."""
        return reduction.all(self, either(axis, dim), keep_dims or keepdim)

    def any(
        self: Tensor, axis: Axes = None, keep_dims: bool = False, *, dim: Axes = None, keepdim: bool = False
    ) -> Tensor:
        """Whether some element is non-zero."""
        return reduction.any(self, either(axis, dim), keep_dims or keepdim)

    def var(
        self: Tensor,
        axis: Axes = None,
        ddof: int = 0,
        keepdims: bool = False,
        *,
        dim: Axes = None,
        correction: int | None = None,
        keepdim: bool = False,
    ) -> Tensor:
        """The variance: biased, unless `ddof` or `correction` is given."""
        return reduction.var(self, either(axis, dim), ddof if correction is None else correction, keepdims or keepdim)

    def std(
        self: Tensor,
        axis: Axes = None,
        ddof: int = 0,
        keepdims: bool = False,
        *,
        dim: Axes = None,
        correction: int | None = None,
        keepdim: bool = False,
    ) -> Tensor:
        """The square root of `var`."""
        return _core.sqrt(self.var(axis, ddof, keepdims, dim=dim, correction=correction, keepdim=keepdim))

    def cumsum(self: Tensor, axis: int | None = None, dtype: Type | None = None, *, dim: int | None = None) -> Tensor:
        """Running sums along an axis, or of the flattened Tensor. Narrower integers and bools are added in int32."""
        if dtype is None and self.itemsize < int32.itemsize and not self.dtype.is_floating_point:
            dtype = int32
        axis = either(axis, dim)
        return reduction.cumsum(self.ravel() if axis is None else self, axis or 0, dtype)

    def max(self: Tensor, *args: Any, **options: Any) -> Any:
        """The largest values.

        `max(dim, keepdim)` gives (values, positions). `max()`, and `max(axis=, keepdims=, initial=, where=)` unless
        `return_indices=True`, give the values alone.
        """
        return _extreme(ordering.amax, ordering.max, self, args, options)

    def min(self: Tensor, *args: Any, **options: Any) -> Any:
        """The smallest values, with the signatures of `max`."""
        return _extreme(ordering.amin, ordering.min, self, args, options)

    def argmax(
        self: Tensor, axis: int | None = None, keepdims: bool = False, *, dim: int | None = None, keepdim: bool = False
    ) -> Tensor:
        """The first position, in int64, of the largest element."""
        return ordering.argmax(self, either(axis, dim), keepdims or keepdim)

    def argmin(
        self: Tensor, axis: int | None = None, keepdims: bool = False, *, dim: int | None = None, keepdim: bool = False
    ) -> Tensor:
        """The first position, in int32, of the smallest element."""
        return ordering.argmin(self, either(axis, dim), keepdims or keepdim)

    def sort(
        self: Tensor, axis: int | None = None, descending: bool = False, stable: bool = False, *, dim: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """The values sorted along an axis, by default the last, and their positions. The sort is always `stable`."""
        del stable
        return ordering.sort(self, either(axis, dim, -1), descending)

    def argsort(
        self: Tensor, axis: int | None = None, descending: bool = False, stable: bool = False, *, dim: int | None = None
    ) -> Tensor:
        """The positions that `sort` gives."""
        return self.sort(axis, descending, stable, dim=dim)[1]
