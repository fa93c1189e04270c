"""The classes of the ops that rearrange, pad and generate tensors, and that work on diagonals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type, float32, float64, int32, int64
from sorus.common.tensor_data import from_host
from sorus.ops import functional as F
from sorus.ops._arguments import (
    Axes,
    Ints,
    Operand,
    Shape,
    as_ints,
    as_number,
    broadcast_shapes,
    choose,
    require_rank,
    require_tensor,
    require_tensors,
)
from sorus.ops._positions import require_index_type, require_indices, require_within, runs
from sorus.ops.diagonals import diag_part, filled_diagonal
from sorus.ops.operations.array_ops import Stack
from sorus.ops.primitive import Primitive, configurable, plain
from sorus.ops.views import length_along

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _gather(input_params: Tensor, input_indices: Tensor, axis: int) -> Tensor:
    """An older spelling of `Gather`."""
    return F.gather(input_params, input_indices, axis)


def _conjugate_transpose(x: Tensor, perm: Sequence[int]) -> Tensor:
    """Reorders the axes, and conjugates."""
    return _core.conj(_core.permute(x, perm))


def _fill_v2(shape: Shape, value: Operand) -> Tensor:
    """`value` everywhere, in its own dtype."""
    return _core.full(shape, value, None)


def _identity_n(x: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """A copy of each Tensor."""
    return tuple(map(_core.copy, require_tensors(x, "x")))


def _parallel_concat(values: Sequence[Tensor]) -> Tensor:
    """Joins Tensors along their first axis."""
    return _core.concat(values, 0)


def _scalar_cast(input_x: Operand, input_y: Type) -> Any:
    """A number converted to a dtype, as a Python number."""
    return _core.item(_core.cast(F.cast(as_number(input_x, "input_x"), input_y), input_y))


def _tensor_to_tuple(x: Tensor) -> tuple[Any, ...]:
    """The elements of a vector, as Python numbers."""
    return tuple(_core.reshape(require_rank(x, "x", 0, 1), -1).tolist())


def _invert_permutation(input_x: Sequence[int]) -> tuple[int, ...]:
    """The position of each of 0, 1, 2 and so on in a tuple that holds each once."""
    order = as_ints(input_x, "input_x")
    if sorted(order) != list(range(len(order))):
        raise error(ValueError, f"the 'input_x' must hold each of 0 to {len(order) - 1} once, but got {order}.")
    return tuple(sorted(order, key=order.__getitem__))


def _unravel_index(indices: Tensor, dims: Tensor) -> Tensor:
    """The coordinates, along a new first axis, of row-major positions within the shape `dims`."""
    sizes = as_ints(require_rank(dims, "dims", 1), "dims")
    if min(sizes, default=0) < 1:
        raise error(ValueError, f"the 'dims' must be positive, but got {sizes}.")
    flat = require_within(require_indices(indices, "indices"), "indices", math.prod(sizes))
    parts = [flat // math.prod(sizes[axis + 1 :]) % size for axis, size in enumerate(sizes)]
    return _core.cast(_core.stack(parts, 0), indices.dtype)


GatherV2 = plain("GatherV2", _gather)
SparseGatherV2 = plain("SparseGatherV2", _gather)
ConjugateTranspose = plain("ConjugateTranspose", _conjugate_transpose)
FillV2 = plain("FillV2", _fill_v2)
IdentityN = plain("IdentityN", _identity_n)
ParallelConcat = plain("ParallelConcat", _parallel_concat)
ScalarCast = plain("ScalarCast", _scalar_cast)
TensorToTuple = plain("TensorToTuple", _tensor_to_tuple)
InvertPermutation = plain("InvertPermutation", _invert_permutation)
UnravelIndex = plain("UnravelIndex", _unravel_index)
Expand = plain("Expand", F.expand)
Fills = plain("Fills", F.fills)
ScalarToArray = plain("ScalarToArray", F.scalar_to_array)
TensorShape = plain("TensorShape", F.dyn_shape)
Diag = plain("Diag", F.diag)
DiagPart = plain("DiagPart", diag_part)
Trace = plain("Trace", F.trace)
MatrixBandPart = plain("MatrixBandPart", F.matrix_band_part)


class Pack(Stack):
    """An older spelling of `Stack`."""


@configurable
class Unpack(Primitive):
    """An older spelling of `Unstack`."""

    axis: int = 0

    def __call__(self, input_x: Tensor) -> tuple[Tensor, ...]:
        return F.unstack(input_x, self.axis)


@configurable
class DynamicShape(Primitive):
    """An older spelling of `TensorShape`. `dtype` is a code of MindSpore's compiler, and changes nothing."""

    dtype: int = 9

    def __call__(self, input_x: Tensor) -> Tensor:
        return F.dyn_shape(input_x)


@configurable
class SplitV(Primitive):
    """Cuts an axis into `num_split` pieces of the listed sizes, of which one may be -1 for the rest."""

    size_splits: Sequence[int]
    split_dim: int
    num_split: int

    def __call__(self, input_x: Tensor) -> tuple[Tensor, ...]:
        sizes = list(as_ints(self.size_splits, "size_splits"))
        if len(sizes) != self.num_split:
            raise error(ValueError, f"the 'size_splits' must be {self.num_split} sizes, but got {sizes}.")
        if sizes.count(-1) == 1:
            sizes[sizes.index(-1)] = length_along(input_x, self.split_dim) - sum(sizes) - 1
        return F.split(input_x, sizes, self.split_dim)


@configurable
class Roll(Primitive):
    """Rotates the entries along the given axes, or those of the flattened tensor."""

    shifts: Ints
    dims: Axes = None

    def __call__(self, input: Tensor) -> Tensor:
        return F.roll(input, self.shifts, self.dims)


@configurable
class ReverseSequence(Primitive):
    """Reverses the first `seq_lengths[i]` steps of each sequence `i`."""

    seq_dim: int
    batch_dim: int = 0

    def __call__(self, x: Tensor, seq_lengths: Tensor) -> Tensor:
        return F.reverse_sequence(x, seq_lengths, self.seq_dim, self.batch_dim)


@configurable
class Meshgrid(Primitive):
    """Spreads each of a tuple of vectors over the grid of all."""

    indexing: str = "xy"

    def __call__(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        return F.meshgrid(*require_tensors(inputs, "inputs"), indexing=self.indexing)


@configurable
class Range(Primitive):
    """Counts from `start` to just before `end`. `maxlen` changes nothing."""

    maxlen: int = 1000000

    def __call__(self, start: Operand, end: Operand, step: Operand) -> Tensor:
        return F.range(start, end, step, self.maxlen)


@configurable
class RaggedRange(Primitive):
    """Several ranges, end to end. Gives where each begins and the last ends, in `Tsplits`, and then the values."""

    Tsplits: Type

    def __call__(self, starts: Tensor, limits: Tensor, deltas: Tensor) -> tuple[Tensor, Tensor]:
        given = {"starts": starts, "limits": limits, "deltas": deltas}
        shape = broadcast_shapes((1,), *(require_rank(each, name, 0, 1).shape for name, each in given.items()))
        wide = float64 if starts.dtype.is_floating_point else int64
        first, end, step = (_core.broadcast_to(_core.cast(each, wide), shape) for each in given.values())
        if _core.any((step == 0) | ~_core.isfinite(end - first + step), None, False):
            raise error(ValueError, f"the steps {deltas} do not all get from {starts} to {limits}.")
        spans = (
            _core.ceil(_core.cast((end - first) / step, starts.dtype)) if wide is float64 else -((first - end) // step)
        )
        counts = _core.cast(_core.maximum(spans, 0), int64)
        owners, offsets = runs(counts)
        splits = _core.cast(_core.pad(_core.cumsum(counts, 0), 1, 0, 0), require_index_type(self.Tsplits, "Tsplits"))
        return splits, _core.cast(first[owners] + offsets * step[owners], starts.dtype)


@configurable
class LogSpace(Primitive):
    """`steps` powers of `base`, with exponents evenly spaced from `start` to `end`."""

    steps: int = 10
    base: float = 10
    dtype: Type = float32

    def __call__(self, start: Operand, end: Operand) -> Tensor:
        return F.logspace(start, end, self.steps, self.base, dtype=self.dtype)


@configurable
class PadV3(Primitive):
    """Pads from the last axis on, in the mode "constant", "reflect", "edge" or "circular".

    The amounts are pairs of (before, after); or, without `paddings_contiguous`, all those before and then those after.
    """

    mode: str = "constant"
    paddings_contiguous: bool = True

    def __call__(self, x: Tensor, paddings: Shape, constant_value: Operand | None = None) -> Tensor:
        modes = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "circular": "circular"}
        amounts = as_ints(paddings, "paddings")
        if not self.paddings_contiguous and len(amounts) % 2 == 0:
            pairs = len(amounts) // 2
            amounts = tuple(amount for axis in range(pairs) for amount in amounts[axis::pairs])
        mode = choose("mode", self.mode, modes)
        if mode == "constant" and isinstance(constant_value, _core.TensorBase):
            inside = F.pad(_core.full(require_tensor(x, "x").shape, True, None), amounts)
            return _core.select(inside, F.pad(x, amounts), _core.cast(_core.reshape(constant_value, ()), x.dtype))
        return F.pad(x, amounts, mode, constant_value)


@configurable
class MirrorPad(Primitive):
    """Pads with mirror images, which in the mode "SYMMETRIC" repeat the edge and in "REFLECT" do not."""

    mode: str = "REFLECT"

    def __call__(self, input_x: Tensor, paddings: Tensor) -> Tensor:
        return F.mirror_pad(input_x, paddings, self.mode)


@configurable
class Padding(Primitive):
    """Extends a last axis of size one with zeros."""

    pad_dim_size: int = 8

    def __call__(self, x: Tensor) -> Tensor:
        return F.padding(x, self.pad_dim_size)


@configurable
class Tril(Primitive):
    """Zeroes all above a diagonal."""

    diagonal: int = 0

    def __call__(self, x: Tensor) -> Tensor:
        return F.tril(x, self.diagonal)


@configurable
class Triu(Primitive):
    """Zeroes all below a diagonal."""

    diagonal: int = 0

    def __call__(self, x: Tensor) -> Tensor:
        return F.triu(x, self.diagonal)


@configurable
class TrilIndices(Primitive):
    """The rows, and then the columns, of a matrix's elements on and below a diagonal."""

    row: int
    col: int
    offset: int = 0
    dtype: Type = int32

    def __call__(self) -> Tensor:
        return F.tril_indices(self.row, self.col, self.offset, dtype=self.dtype)


@configurable
class TriuIndices(Primitive):
    """The rows, and then the columns, of a matrix's elements on and above a diagonal."""

    row: int
    col: int
    offset: int = 0
    dtype: Type = int32

    def __call__(self) -> Tensor:
        return F.triu_indices(self.row, self.col, self.offset, dtype=self.dtype)


@configurable
class FillDiagonal(Primitive):
    """A copy with `fill_value` on the main diagonal. With `wrap`, a tall matrix starts again after an empty row."""

    fill_value: float
    wrap: bool = False

    def __call__(self, input_x: Tensor) -> Tensor:
        return filled_diagonal(input_x, self.fill_value, self.wrap)


@configurable
class MatrixDiagV3(Primitive):
    """`matrix_diag`, with the alignment as a setting."""

    align: str = "RIGHT_LEFT"

    def __call__(
        self, x: Tensor, k: Shape, num_rows: int | Tensor, num_cols: int | Tensor, padding_value: Operand
    ) -> Tensor:
        return F.matrix_diag(x, k, num_rows, num_cols, padding_value, self.align)


@configurable
class MatrixDiagPartV3(Primitive):
    """`matrix_diag_part`, with the alignment as a setting."""

    align: str = "RIGHT_LEFT"

    def __call__(self, x: Tensor, k: Shape, padding_value: Operand) -> Tensor:
        return F.matrix_diag_part(x, k, padding_value, self.align)


@configurable
class MatrixSetDiagV3(Primitive):
    """`matrix_set_diag`, with the alignment as a setting."""

    align: str = "RIGHT_LEFT"

    def __call__(self, x: Tensor, diagonal: Tensor, k: Shape) -> Tensor:
        return F.matrix_set_diag(x, diagonal, k, self.align)


@configurable
class _Formats(Primitive):
    src_format: str = "NHWC"
    dst_format: str = "NCHW"

    def _sources(self) -> Tensor:
        """For each axis of the destination's format, its place in the source's."""
        letters, within = self.dst_format, self.src_format
        if sorted(letters) != sorted(within) or len(set(letters)) != len(letters):
            raise error(
                ValueError, f"the formats must name the same axes, but got {self.src_format!r} and {self.dst_format!r}."
            )
        return from_host([within.index(letter) for letter in letters], int32)


class DataFormatDimMap(_Formats):
    """For each given axis of the destination's format, the same axis of the source's."""

    def __call__(self, input_x: Tensor) -> Tensor:
        return _core.gather(self._sources(), (input_x,), 0)


class DataFormatVecPermute(_Formats):
    """Reorders one entry for each axis of the source format into the destination's order."""

    def __call__(self, input_x: Tensor) -> Tensor:
        places = self._sources()
        if require_rank(input_x, "input_x", 1, 2).shape[0] != places.size:
            raise error(
                ValueError,
                f"an entry is needed for each axis of {self.src_format!r}, but the shape is {input_x.shape}.",
            )
        return input_x[places]


__all__ = [
    "ConjugateTranspose", "DataFormatDimMap", "DataFormatVecPermute", "Diag", "DiagPart", "DynamicShape", "Expand",
    "FillDiagonal", "FillV2", "Fills", "GatherV2", "IdentityN", "InvertPermutation", "LogSpace", "MatrixBandPart",
    "MatrixDiagPartV3", "MatrixDiagV3", "MatrixSetDiagV3", "Meshgrid", "MirrorPad", "Pack", "PadV3", "Padding",
    "ParallelConcat", "RaggedRange", "Range", "ReverseSequence", "Roll", "ScalarCast", "ScalarToArray",
    "SparseGatherV2", "SplitV", "TensorShape", "TensorToTuple", "Trace", "Tril", "TrilIndices", "Triu", "TriuIndices",
    "Unpack", "UnravelIndex",
]  # fmt: skip
