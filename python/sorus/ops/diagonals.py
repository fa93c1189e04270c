"""Diagonals and bands of matrices: reading them, writing them, and building matrices from them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type, int64
from sorus.ops._arguments import (
    Operand,
    Shape,
    as_axis,
    as_int,
    as_ints,
    choose,
    require_rank,
    require_shape,
    require_tensor,
)
from sorus.ops._positions import along, require_index_type, require_indices, up_to_diagonal

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _two_axes(dim1: int, dim2: int, rank: int) -> tuple[int, int]:
    axes = as_axis(dim1, rank, "dim1"), as_axis(dim2, rank, "dim2")
    if axes[0] == axes[1]:
        raise error(ValueError, f"'dim1' and 'dim2' must be different axes, but got {dim1} and {dim2}.")
    return axes


def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A view of a diagonal of two axes, as the last axis. A positive `offset` lies above the main one."""
    shape = require_rank(input, "input", at_least=2).shape
    rows, columns = _two_axes(dim1, dim2, len(shape))
    top, left = max(-as_int(offset, "offset"), 0), max(as_int(offset, "offset"), 0)
    steps = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    others = [axis for axis in range(len(shape)) if axis not in (rows, columns)]
    length = max(min(shape[rows] - top, shape[columns] - left), 0)
    return _core.as_strided(
        input,
        (*(shape[axis] for axis in others), length),
        (*(steps[axis] for axis in others), steps[rows] + steps[columns]),
        top * steps[rows] + left * steps[columns] if length else 0,
    )


def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A copy of `input` with `src` put where `diagonal` would read."""
    result = _core.copy(input)
    place = diagonal(result, offset, dim1, dim2)
    _core.assign(place, require_shape(src, "src", place.shape))
    return result


def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices, on two new axes, that hold the last axis of `input` on a diagonal."""
    *shape, length = require_rank(input, "input", at_least=1).shape
    for axis in sorted(_two_axes(dim1, dim2, input.ndim + 1)):
        shape.insert(axis, length + abs(as_int(offset, "offset")))
    result = _core.full(shape, 0, input.dtype)
    _core.assign(diagonal(result, offset, dim1, dim2), input)
    return result


def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A square matrix that holds all the elements on a diagonal."""
    return diag_embed(_core.reshape(input, -1), offset)


def diag(input: Tensor) -> Tensor:
    """Doubles the axes: `result[i, j, i, j]` is `input[i, j]`, and all else is zero. A vector gives a matrix."""
    return _core.reshape(diagflat(input), input.shape * 2)


def diag_part(input_x: Tensor) -> Tensor:
    """Undoes `diag`."""
    half = require_tensor(input_x, "input_x").shape[: input_x.ndim // 2]
    if input_x.shape != half * 2:
        raise error(ValueError, f"the two halves of the shape must be equal, but got {input_x.shape}.")
    return _core.reshape(_core.copy(diagonal(_core.reshape(input_x, (math.prod(half),) * 2))), half)


def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's main diagonal."""
    return _core.sum(diagonal(require_rank(input, "input", 2)), None, False)


def matrix_band_part(x: Tensor, lower: int | Tensor, upper: int | Tensor) -> Tensor:
    """Zeroes all but `lower` diagonals below the main one and `upper` above it. A negative count keeps all."""
    height, width = require_rank(x, "x", at_least=2).shape[-2:]
    below, above = (
        require_indices(count, name) if isinstance(count, _core.TensorBase) else as_int(count, name)
        for count, name in ((lower, "lower"), (upper, "upper"))
    )
    within = up_to_diagonal(height, width, _core.select(_core.less(above, 0), width, above))
    beyond = up_to_diagonal(height, width, _core.select(_core.less(below, 0), -height, -below - 1))
    return _core.select(within & ~beyond, x, False)


@dataclass(frozen=True)
class _Band:
    """Diagonals `low` to `high` of a matrix, packed as the rows of a table, the highest first."""

    low: int
    high: int
    rows: int
    columns: int
    align: str

    def __post_init__(self) -> None:
        choose("align", self.align, dict.fromkeys(("RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT")))
        if min(self.low, self.high) < min(1 - self.rows, 0) or self.high > max(self.columns - 1, 0):
            raise error(
                ValueError,
                f"the diagonals {self.low} to {self.high} are not all in a {self.rows} by {self.columns} matrix.",
            )

    @property
    def width(self) -> int:
        return min(self.rows + min(self.high, 0), self.columns - max(self.low, 0))

    @property
    def shape(self) -> tuple[int, ...]:
        """A table of one diagonal is a vector."""
        return (self.width,) if self.low == self.high else (self.high - self.low + 1, self.width)

    def _cells(self) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """For each cell of the table, the nearest column that is no padding, and the element that this holds."""
        offsets = self.high - along(self.high - self.low + 1, 1)
        top, left = _core.maximum(-offsets, 0), _core.maximum(offsets, 0)
        lengths = _core.minimum(self.rows - top, self.columns - left)
        at_right = ((offsets >= 0) & self.align.startswith("RIGHT")) | ((offsets <= 0) & self.align.endswith("RIGHT"))
        margins = _core.select(at_right, self.width - lengths, 0)
        steps = _core.minimum(_core.maximum(along(self.width) - margins, 0), lengths - 1)
        return steps + margins, (top + steps, left + steps)

    def pack(self, x: Tensor, padding: Tensor) -> Tensor:
        nearest, elements = self._cells()
        table = _core.select(nearest == along(self.width), _core.gather(x, elements, -2), padding)
        return _core.reshape(table, (*x.shape[:-2], *self.shape))

    def unpack(self, table: Tensor, background: Tensor) -> Tensor:
        nearest, elements = self._cells()
        lines = table[..., None, :] if self.low == self.high else table
        values = _core.gather(lines, (along(nearest.shape[0], 1), nearest), -2)
        start = _core.broadcast_to(background, (*lines.shape[:-2], self.rows, self.columns))
        return _core.scatter(start, elements, values, -2, "set")


def _diagonal_range(k: Shape) -> tuple[int, int]:
    ends = as_ints(k, "k")
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise error(ValueError, f"the 'k' must be one diagonal, or the lowest and then the highest, but got {ends}.")
    return ends[0], ends[-1]


def _padding(value: Operand, dtype: Type) -> Tensor:
    return _core.full((), _core.reshape(value, ()) if isinstance(value, _core.TensorBase) else value, dtype)


def matrix_diag_part(x: Tensor, k: Shape, padding_value: Operand, align: str = "RIGHT_LEFT") -> Tensor:
    """Diagonal `k` of each matrix, or diagonals `k[1]` down to `k[0]` as rows, padded to one length.

    `align` tells to which side the diagonals above the main one are pushed, and then those below.
    """
    rows, columns = require_rank(x, "x", at_least=2).shape[-2:]
    return _Band(*_diagonal_range(k), rows, columns, align).pack(x, _padding(padding_value, x.dtype))


def matrix_set_diag(x: Tensor, diagonal: Tensor, k: Shape = 0, align: str = "RIGHT_LEFT") -> Tensor:
    """A copy of `x` with `diagonal` put where `matrix_diag_part` would read."""
    rows, columns = require_rank(x, "x", at_least=2).shape[-2:]
    band = _Band(*_diagonal_range(k), rows, columns, align)
    return band.unpack(_core.cast(require_shape(diagonal, "diagonal", (*x.shape[:-2], *band.shape)), x.dtype), x)


def matrix_diag(
    x: Tensor,
    k: Shape = 0,
    num_rows: int | Tensor = -1,
    num_cols: int | Tensor = -1,
    padding_value: Operand = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices of `padding_value` with `x` put where `matrix_diag_part` would read.

    A size of -1 is the least that fits; with both, the matrices are square.
    """
    low, high = _diagonal_range(k)
    width = require_rank(x, "x", at_least=1 if low == high else 2).shape[-1]
    least = width - min(high, 0), width + max(low, 0)
    given = as_int(num_rows, "num_rows", at_least=-1), as_int(num_cols, "num_cols", at_least=-1)
    rows, columns = (
        (max(least),) * 2 if given == (-1, -1) else (n if m == -1 else m for m, n in zip(given, least, strict=True))
    )
    band = _Band(low, high, rows, columns, align)
    if x.shape[-len(band.shape) :] != band.shape:
        raise error(
            ValueError,
            f"diagonals {low} to {high} of a {rows} by {columns} matrix have the shape {band.shape}, "
            f"but 'x' has the shape {x.shape}.",
        )
    return band.unpack(x, _padding(padding_value, x.dtype))


def _lower_triangle(row: int, col: int, offset: int) -> Tensor:
    return up_to_diagonal(as_int(row, "row", at_least=0), as_int(col, "col", at_least=0), offset)


def _where_true(mask: Tensor, dtype: Type) -> Tensor:
    return _core.cast(_core.swap_axes(_core.nonzero(mask), 0, 1), require_index_type(dtype, "dtype"))


def tril_indices(row: int, col: int, offset: int = 0, *, dtype: Type = int64) -> Tensor:
    """The rows, and then the columns, of a matrix's elements on and below a diagonal."""
    return _where_true(_lower_triangle(row, col, as_int(offset, "offset")), dtype)


def triu_indices(row: int, col: int, offset: int = 0, *, dtype: Type = int64) -> Tensor:
    """The rows, and then the columns, of a matrix's elements on and above a diagonal."""
    return _where_true(~_lower_triangle(row, col, as_int(offset, "offset") - 1), dtype)


def main_diagonal(x: Tensor, wrap: bool) -> Tensor:
    """A view of where all indices are equal. With `wrap`, a tall matrix starts again after an empty row."""
    shape = require_rank(x, "input_x", at_least=2).shape
    if len(shape) > 2 and len(set(shape)) > 1:
        raise error(ValueError, f"beyond two dimensions, all must have one size, but got the shape {shape}.")
    step = sum(shape[-1] ** power for power in range(len(shape)))
    return _core.reshape(x, x.size)[: None if wrap else min(shape) * step : step]


def filled_diagonal(x: Tensor, value: Operand, wrap: bool) -> Tensor:
    """A copy with `value` on its `main_diagonal`."""
    result = _core.copy(x)
    _core.assign(main_diagonal(result, wrap), value)
    return result


__all__ = [
    "diag", "diag_embed", "diagflat", "diagonal", "diagonal_scatter", "matrix_band_part", "matrix_diag",
    "matrix_diag_part", "matrix_set_diag", "trace", "tril_indices", "triu_indices",
]  # fmt: skip
