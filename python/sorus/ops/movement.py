"""Functions that join, repeat, reorder and pad tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import int64
from sorus.common.tensor_data import from_host
from sorus.ops._arguments import (
    Axes,
    Ints,
    Operand,
    Shape,
    as_int,
    as_ints,
    as_number,
    choose,
    per_axis,
    require_tensor,
)
from sorus.ops.views import length_along, split

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def identity(x: Tensor) -> Tensor:
    """A copy, through which the gradient passes."""
    return _core.copy(x)


def concat(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Joins tensors of one dtype along an axis that they have."""
    return _core.concat(tensors, axis)


def cat(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Another name for `concat`."""
    return _core.concat(tensors, axis)


def stack(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Joins tensors of one shape and dtype along a new axis."""
    return _core.stack(tensors, axis)


def tile(input: Tensor, dims: Sequence[int]) -> Tensor:
    """Repeats the whole of `input` along each axis. `dims` lines up with the last axes."""
    return _core.tile(input, dims)


def flip(input: Tensor, dims: Ints) -> Tensor:
    """Reverses the entries along the given axes."""
    return _core.flip(input, dims)


def roll(input: Tensor, shifts: Ints, dims: Axes = None) -> Tensor:
    """Rotates the entries along the given axes, or those of the flattened tensor."""
    if dims is None:
        return _core.reshape(roll(_core.reshape(input, -1), shifts, 0), input.shape)
    axes = as_ints(dims, "dims")
    for axis, shift in zip(axes, per_axis(shifts, len(axes), "shifts"), strict=True):
        length = length_along(input, axis)
        moved = shift % max(length, 1)
        input = _core.concat(split(input, (length - moved, moved), axis)[::-1], axis)
    return input


def repeat_interleave(input: Tensor, repeats: Shape, axis: int | None = None) -> Tensor:
    """Repeats each entry of an axis, or of the flattened tensor, in place: all equally, or each by its own count."""
    if axis is None:
        input, axis = _core.reshape(input, -1), 0
    length, counts = length_along(input, axis), as_ints(repeats, "repeats")
    if len(counts) not in (1, length) or min(counts, default=0) < 0:
        raise error(ValueError, f"the 'repeats' must be 1 or {length} counts, none negative, but got {counts}.")
    if len(counts) == 1:
        sources = _core.arange(0, length * counts[0], 1, None) // max(counts[0], 1)
    else:
        # The source moves on by one wherever an entry's run ends.
        marks = _core.full(sum(counts) + 1, 0, int64)
        ends = _core.cumsum(from_host(counts, int64), 0)
        sources = _core.cumsum(_core.scatter(marks, (ends,), _core.full(length, 1, int64), 0, "add"), 0)[:-1]
    return _core.gather(input, (sources,), axis)


def repeat_elements(x: Tensor, rep: int, axis: int = 0) -> Tensor:
    """Repeats each entry of an axis `rep` times."""
    return repeat_interleave(x, as_int(rep, "rep", at_least=1), axis)


def _pad_from_inside(x: Tensor, axis: int, before: int, after: int, mode: str) -> Tensor:
    if mode == "circular" and min(before, after) < 0:  # what is cropped does not wrap around
        x = _core.narrow(x, axis, max(-before, 0), x.shape[axis] + min(before, 0) + min(after, 0))
        before, after = max(before, 0), max(after, 0)
    length = x.shape[axis]
    limit = {"reflect": length - 1, "circular": length}.get(mode, math.inf if length else 0)
    if max(before, after) > limit:
        raise error(
            ValueError, f"'{mode}' can pad axis {axis} of {x.shape} by at most {limit}, but got {(before, after)}."
        )
    if -before - after > length:
        raise error(ValueError, f"the padding {(before, after)} crops more than axis {axis} of {x.shape} holds.")
    places = _core.arange(-before, length + after, 1, None)
    if mode == "reflect":
        places = length - 1 - abs(length - 1 - abs(places))
    elif mode == "replicate":
        places = _core.minimum(_core.maximum(places, 0), length - 1)
    else:
        places = places % length
    return _core.gather(x, (places,), axis)


def pad(
    input_x: Tensor, padding: Sequence[int] | Tensor, mode: str = "constant", value: Operand | None = None
) -> Tensor:
    """Pads by pairs of (before, after) that start from the last axis; negative ones crop.

    `mode` is "constant", "reflect", "replicate" or "circular".
    """
    amounts, rank = as_ints(padding, "padding"), require_tensor(input_x, "input_x").ndim
    if len(amounts) % 2 or len(amounts) > 2 * rank:
        raise error(
            ValueError, f"the 'padding' must be at most one pair for each axis of {input_x.shape}, but got {amounts}."
        )
    amounts += (0,) * (2 * rank - len(amounts))
    before, after = amounts[::2][::-1], amounts[1::2][::-1]
    if choose("mode", mode, {"constant": True, "reflect": False, "replicate": False, "circular": False}):
        return _core.pad(input_x, before, after, 0 if value is None else as_number(value, "value"))
    if value is not None:
        raise error(ValueError, f"the 'value' is only for the mode 'constant', but got {value} with '{mode}'.")
    for axis in range(rank):
        if before[axis] or after[axis]:
            input_x = _pad_from_inside(input_x, axis, before[axis], after[axis], mode)
    return input_x


__all__ = [
    "cat", "concat", "flip", "identity", "pad", "repeat_elements", "repeat_interleave", "roll", "stack", "tile",
]  # fmt: skip
