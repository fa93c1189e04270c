"""Tensor's methods that view, cut, repeat and pick elements."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Tensor, which their `self` says and mypy objects to.

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type
from sorus.ops import arithmetic, indexing, movement, views
from sorus.ops._arguments import (
    Axes,
    Ints,
    Shape,
    all_if_empty,
    as_axis,
    as_int,
    as_ints,
    choose,
    either,
    require_tensor,
    unpacked,
)

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


class ShapeMethods:
    """A part of Tensor."""

    __slots__ = ()

    broadcast_to = views.broadcast_to
    expand_dims = views.expand_dims
    numel = views.numel
    ravel = views.ravel
    swapaxes = views.swapaxes
    t = views.t
    unbind = views.unbind

    flip = movement.flip
    roll = movement.roll
    tile = movement.tile

    gather_elements = indexing.gather_elements
    gather_nd = indexing.gather_nd
    masked_select = indexing.masked_select
    nonzero = indexing.nonzero

    def ndimension(self: Tensor) -> int:
        """The number of axes."""
        return self.ndim

    def reshape(self: Tensor, *shape: Shape) -> Tensor:
        """The same elements in a new shape, given as a sequence or as separate sizes. One size may be -1."""
        return _core.reshape(self, shape[0] if len(shape) == 1 else shape)

    def view(self: Tensor, *shape: Shape | Type) -> Tensor:
        """`reshape`; or, given a dtype, the same bits read as that."""
        wanted = unpacked(shape)
        return _core.bitcast(self, wanted) if isinstance(wanted, Type) else _core.reshape(self, wanted)

    def reshape_as(self: Tensor, other: Tensor) -> Tensor:
        """Reshapes to the shape of `other`."""
        return _core.reshape(self, require_tensor(other, "other").shape)

    def view_as(self: Tensor, other: Tensor) -> Tensor:
        """Another name for `reshape_as`."""
        return self.reshape_as(other)

    def as_strided(self: Tensor, size: Shape, stride: Shape, storage_offset: int = 0) -> Tensor:
        """A view with the given steps, in elements, over this Tensor's values in row-major order."""
        return _core.as_strided(self, size, stride, storage_offset)

    def flatten(self: Tensor, start_dim: int | str = 0, end_dim: int = -1, *, order: str = "C") -> Tensor:
        """Merges the axes from `start_dim` to `end_dim`. An order, "C" or "F", may come first instead."""
        if isinstance(start_dim, str):
            order, start_dim = start_dim, 0
        return views.flatten(self, order, start_dim=start_dim, end_dim=end_dim)

    def squeeze(self: Tensor, *axes: Axes, axis: Axes = None, dim: Axes = None) -> Tensor:
        """Removes those of the given axes, or of all, that have size one."""
        return views.squeeze(self, either(unpacked(axes) if axes else None, either(axis, dim)))

    def unsqueeze(self: Tensor, dim: int | None = None, *, axis: int | None = None) -> Tensor:
        """Inserts an axis of size one."""
        return _core.expand_dims(self, either(dim, axis))

    def transpose(self: Tensor, *axes: Axes, dim0: int | None = None, dim1: int | None = None) -> Tensor:
        """Given two axes, exchanges them. Given a sequence or more than two, reorders. Given none, reverses all."""
        given: tuple[Any, ...] = axes if dim1 is None else (*axes, *([] if dim0 is None else [dim0]), dim1)
        if len(given) == 2:
            return _core.swap_axes(self, given[0], given[1])
        order = all_if_empty(unpacked(given))
        return views.reverse_axes(self) if order is None else _core.permute(self, order)

    def permute(self: Tensor, *axis: Ints) -> Tensor:
        """Reorders the axes, given as a sequence or one by one."""
        return _core.permute(self, unpacked(axis))

    @property
    def T(self: Tensor) -> Tensor:
        """The axes in the opposite order."""
        return views.reverse_axes(self)

    @property
    def mT(self: Tensor) -> Tensor:
        """The last two axes exchanged."""
        return _core.swap_axes(self, -1, -2)

    @property
    def H(self: Tensor) -> Tensor:
        """The conjugate transpose of a matrix."""
        return _core.conj(views.t(self))

    def expand(self: Tensor, *size: Shape) -> Tensor:
        """`broadcast_to`, with the shape given as a sequence or as separate sizes."""
        return _core.broadcast_to(self, unpacked(size))

    def expand_as(self: Tensor, other: Tensor) -> Tensor:
        """Broadcasts to the shape of `other`."""
        return _core.broadcast_to(self, require_tensor(other, "other").shape)

    def narrow(self: Tensor, dim: int, start: int, length: int) -> Tensor:
        """`length` entries of one axis, from `start` on."""
        return _core.narrow(self, dim, start, length)

    def split(self: Tensor, split_size: Ints, dim: int | None = None, *, axis: int | None = None) -> tuple[Tensor, ...]:
        """Cuts an axis, by default the first, into pieces of one size or of the listed sizes."""
        return views.split(self, split_size, either(dim, axis, 0))

    def chunk(self: Tensor, chunks: int, dim: int | None = None, *, axis: int | None = None) -> tuple[Tensor, ...]:
        """Cuts an axis, by default the first, into at most `chunks` pieces."""
        return views.chunk(self, chunks, either(dim, axis, 0))

    def repeat(self: Tensor, *sizes: Ints, repeats: Ints | None = None, axis: int | None = None) -> Tensor:
        """Tiles by one count for each axis. With `axis=`, as older programs call it, repeats each entry in place."""
        counts = either(unpacked(sizes) if sizes else None, repeats)
        if axis is not None:
            return movement.repeat_interleave(self, counts, axis)
        if len(as_ints(counts, "repeats")) < self.ndim:
            raise error(
                ValueError, f"a count is needed for each axis of {self.shape}, or else 'axis', but got {counts}."
            )
        return _core.tile(self, counts)

    def repeat_interleave(self: Tensor, repeats: Shape, dim: int | None = None) -> Tensor:
        """Repeats each entry of an axis, or of the flattened Tensor, in place."""
        return movement.repeat_interleave(self, repeats, dim)

    def reverse(self: Tensor, axis: Ints) -> Tensor:
        """Another name for `flip`."""
        return _core.flip(self, axis)

    def resize(self: Tensor, *new_shape: Shape) -> Tensor:
        """A copy in a new shape: the flattened elements, cut short or followed by zeros."""
        sizes = [as_int(size, "new_shape", at_least=0) for size in as_ints(unpacked(new_shape), "new_shape")]
        return _core.reshape(_core.pad(self.ravel(), 0, math.prod(sizes) - self.size, 0), sizes)

    def gather(self: Tensor, *args: Any, **options: Any) -> Tensor:
        """`gather(dim, index)` is `gather_elements`; `gather(input_indices, axis, batch_dims)` is `ops.gather`."""
        if "index" in options or (args and not isinstance(args[0], _core.TensorBase)):
            return indexing.gather_elements(self, *args, **options)
        return indexing.gather(self, *args, **options)

    def index_select(self: Tensor, axis: int | None = None, index: Any = None, *, dim: int | None = None) -> Tensor:
        """The entries of an axis that the vector `index` lists."""
        return indexing.index_select(self, either(axis, dim), index)

    def select(self: Tensor, dim: int | Tensor, index: Any) -> Tensor:
        """One entry of an axis. Given a condition and a value instead, it is `where`."""
        if isinstance(dim, _core.TensorBase):
            return _core.select(dim, self, index)
        return self[(*[slice(None)] * as_axis(dim, self.ndim, "dim"), as_int(index, "index"))]

    def scatter(
        self: Tensor,
        dim: int | None = None,
        index: Any = None,
        src: Any = None,
        *,
        axis: int | None = None,
        value: Any = None,
    ) -> Tensor:
        """A copy with `src`, a Tensor or one number, put where `gather_elements` would read."""
        return indexing.scatter(self, either(dim, axis), index, either(src, value))

    def take(self: Tensor, indices: Tensor, axis: int | None = None, mode: str = "clip") -> Tensor:
        """Gathers along an axis, or from the flattened Tensor. An index outside it will "clip", "wrap" or "raise"."""
        source, along = (self.ravel(), 0) if axis is None else (self, axis)
        length = views.length_along(source, along)
        choose("mode", mode, dict.fromkeys(("clip", "wrap", "raise")))
        if mode != "raise" and length:
            indices = _core.mod(indices, length) if mode == "wrap" else arithmetic.clamp(indices, -length, length - 1)
        return _core.gather(source, (indices,), along)
