"""Functions that make tensors."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type, float32, float64, int32, int64
from sorus.common.tensor_data import from_host
from sorus.ops._arguments import Operand, Shape, as_int, as_number, choose, require_rank, require_tensor
from sorus.ops._positions import along, require_indices

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def zeros(size: Shape, dtype: Type | None = None) -> Tensor:
    """Zeros, in float32 unless told otherwise."""
    return _core.full(size, 0.0, dtype)


def ones(shape: Shape, dtype: Type | None = None) -> Tensor:
    """Ones, in float32 unless told otherwise."""
    return _core.full(shape, 1.0, dtype)


def full(size: Shape, fill_value: Operand, *, dtype: Type | None = None) -> Tensor:
    """`fill_value` everywhere, in its own dtype unless told otherwise."""
    return _core.full(size, fill_value, dtype)


def fill(type: Type, shape: Shape, value: Operand) -> Tensor:
    """`full`, with the dtype first."""
    return _core.full(shape, value, type)


def full_like(input: Tensor, fill_value: Operand, *, dtype: Type | None = None) -> Tensor:
    """`fill_value` in the shape of `input`, and in its dtype unless told otherwise."""
    return _core.full(require_tensor(input).shape, fill_value, dtype or input.dtype)


def fills(x: Tensor, value: Operand) -> Tensor:
    """An older spelling of `full_like`."""
    return full_like(x, value)


def zeros_like(input: Tensor, *, dtype: Type | None = None) -> Tensor:
    """Zeros in the shape of `input`, and in its dtype unless told otherwise."""
    return full_like(input, 0, dtype=dtype)


def ones_like(input: Tensor, *, dtype: Type | None = None) -> Tensor:
    """Ones in the shape of `input`, and in its dtype unless told otherwise."""
    return full_like(input, 1, dtype=dtype)


def arange(start: Operand = 0, end: Operand | None = None, step: Operand = 1, *, dtype: Type | None = None) -> Tensor:
    """Counts from `start` to just before `end`; given one number, from zero to just before it."""
    if end is None:
        start, end = 0, start
    return _core.arange(as_number(start, "start"), as_number(end, "end"), as_number(step, "step"), dtype)


def range(start: Operand, end: Operand, step: Operand, maxlen: int = 1000000) -> Tensor:
    """`arange` whose step must lead to the end. `maxlen` reserves memory in MindSpore, and changes nothing."""
    del maxlen
    first, last, stride = as_number(start, "start"), as_number(end, "end"), as_number(step, "step")
    if stride and (last - first) / stride < 0:
        raise error(ValueError, f"a step of {stride} does not get from {first} to {last}.")
    return _core.arange(first, last, stride, None)


def tensor_range(start: Operand, end: Operand, step: Operand) -> Tensor:
    """Another name for `range`."""
    return range(start, end, step)


def evenly_spaced(start: Operand, end: Operand, steps: int, dtype: Type) -> Tensor:
    """`linspace`, computed in float64 and then rounded to `dtype`."""
    steps = as_int(steps, "steps", at_least=0)
    first, last = as_number(start, "start"), as_number(end, "end")
    step = (last - first) / max(steps - 1, 1)
    width = min(max(steps, 1), 1024)  # a sum of two short ranges takes one pass over a long result
    grid = (_core.arange(0, steps, width, float64) * step + first)[:, None] + _core.arange(0, width, 1, float64) * step
    values = _core.cast(_core.reshape(grid, (-1,))[:steps], dtype)
    if steps > 1:
        values[-1] = last
    return values


def linspace(start: Operand, end: Operand, steps: int) -> Tensor:
    """`steps` evenly spaced numbers that include both ends: float32, unless `start` is a float64 Tensor."""
    return evenly_spaced(start, end, steps, float64 if getattr(start, "dtype", None) is float64 else float32)


def logspace(start: Operand, end: Operand, steps: int, base: float = 10, *, dtype: Type = float32) -> Tensor:
    """`base` to each power that `linspace` gives."""
    return _core.cast(_core.pow(as_number(base, "base"), evenly_spaced(start, end, steps, float64)), dtype)


def eye(n: int, m: int | None = None, dtype: Type | None = None) -> Tensor:
    """An `n` by `m` matrix with ones on its diagonal."""
    rows = as_int(n, "n", at_least=0)
    columns = rows if m is None else as_int(m, "m", at_least=0)
    matrix = _core.full((rows, columns), 0, dtype or float32)
    _core.assign(_core.as_strided(matrix, (min(rows, columns),), (columns + 1,), 0), 1)
    return matrix


def one_hot(indices: Tensor, depth: int, on_value: Operand = 1, off_value: Operand = 0, axis: int = -1) -> Tensor:
    """Adds an axis of size `depth` that holds `on_value` at each index. An index outside it marks nothing."""
    return _core.one_hot(indices, depth, on_value, off_value, axis)


def sequence_mask(lengths: Tensor, maxlen: int | None = None) -> Tensor:
    """Adds an axis of size `maxlen`, by default the largest length, whose first `length` entries are True."""
    ends = require_indices(lengths, "lengths")
    if maxlen is None:
        maxlen = max(_core.item(_core.amax(ends, None, False)), 0) if ends.size else 0
    return along(as_int(maxlen, "maxlen", at_least=0)) < ends[..., None]


def meshgrid(*inputs: Tensor, indexing: str = "xy") -> tuple[Tensor, ...]:
    """Spreads each vector over the grid of all. "xy" swaps the first two axes, and "ij" does not."""
    axes = list(builtins.range(len(inputs)))
    if choose("indexing", indexing, {"xy": True, "ij": False}):
        axes[:2] = reversed(axes[:2])
    sizes = [require_rank(inputs[axis], "inputs", 0, 1).size for axis in axes]
    lines = (
        _core.reshape(line, (line.size, *[1] * (len(axes) - 1 - axis))) for line, axis in zip(inputs, axes, strict=True)
    )
    return tuple(_core.alias(_core.broadcast_to(line, sizes)) for line in lines)


def scalar_to_tensor(input_x: bool | float, dtype: Type = float32) -> Tensor:
    """A number as a 0-d Tensor."""
    return _core.full((), as_number(input_x, "input_x"), dtype)


def tuple_to_array(input_x: Sequence[float]) -> Tensor:
    """Numbers as a 1-D Tensor: int32 if all are ints, else float32."""
    if not isinstance(input_x, (tuple, list)):
        raise error(TypeError, f"the 'input_x' must be a tuple of numbers, but got {type(input_x).__name__}.")
    return from_host(input_x, int32 if all(isinstance(each, int) for each in input_x) else float32)


def scalar_to_array(input_x: float) -> Tensor:
    """A number as a 0-d Tensor: int32 if it is an int, else float32."""
    return scalar_to_tensor(input_x, int32 if isinstance(input_x, int) else float32)


def dyn_shape(input_x: Tensor) -> Tensor:
    """The size of each axis, as an int64 vector."""
    return from_host(require_tensor(input_x, "input_x").shape, int64)


__all__ = [
    "arange", "dyn_shape", "eye", "fill", "fills", "full", "full_like", "linspace", "logspace", "meshgrid", "one_hot",
    "ones", "ones_like", "range", "scalar_to_array", "scalar_to_tensor", "sequence_mask", "tensor_range",
    "tuple_to_array", "zeros", "zeros_like",
]  # fmt: skip
