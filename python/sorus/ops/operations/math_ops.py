"""The classes of the arithmetic, logic, reduction and product ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from sorus import _core
from sorus._compat.missing import missing_names
from sorus.common.dtype import Type, float32, int32
from sorus.ops import functional as F
from sorus.ops._arguments import Axes, all_if_empty, require_rank
from sorus.ops.primitive import Primitive, configurable, plain
from sorus.ops.reduction import scanned

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

Neg = plain("Neg", F.neg)
Abs = plain("Abs", F.abs)
Sign = plain("Sign", F.sign)
Square = plain("Square", F.square)
Reciprocal = plain("Reciprocal", F.reciprocal)
Sqrt = plain("Sqrt", F.sqrt)
Rsqrt = plain("Rsqrt", F.rsqrt)
Exp = plain("Exp", F.exp)
Expm1 = plain("Expm1", F.expm1)
Log = plain("Log", F.log)
Log1p = plain("Log1p", F.log1p)
Sin = plain("Sin", F.sin)
Cos = plain("Cos", F.cos)
Tan = plain("Tan", F.tan)
Asin = plain("Asin", F.asin)
ACos = plain("ACos", F.acos)
Atan = plain("Atan", F.atan)
Sinh = plain("Sinh", F.sinh)
Cosh = plain("Cosh", F.cosh)
Erf = plain("Erf", F.erf)
Erfc = plain("Erfc", F.erfc)
Floor = plain("Floor", F.floor)
Ceil = plain("Ceil", F.ceil)
Round = plain("Round", F.round)
Conj = plain("Conj", F.conj)
Real = plain("Real", F.real)
Imag = plain("Imag", F.imag)
Add = plain("Add", F.add)
AddN = plain("AddN", F.addn)
Sub = plain("Sub", F.sub)
Mul = plain("Mul", F.mul)
Div = plain("Div", F.div)
FloorDiv = plain("FloorDiv", F.floor_div)
FloorMod = plain("FloorMod", F.floor_mod)
Mod = plain("Mod", F.fmod)
Pow = plain("Pow", F.pow)
Maximum = plain("Maximum", F.maximum)
Minimum = plain("Minimum", F.minimum)
Atan2 = plain("Atan2", F.atan2)
IsNan = plain("IsNan", F.isnan)
IsInf = plain("IsInf", F.isinf)
IsFinite = plain("IsFinite", F.isfinite)
Equal = plain("Equal", F.equal)
NotEqual = plain("NotEqual", F.not_equal)
Less = plain("Less", F.less)
LessEqual = plain("LessEqual", F.less_equal)
Greater = plain("Greater", F.greater)
GreaterEqual = plain("GreaterEqual", F.greater_equal)
LogicalNot = plain("LogicalNot", F.logical_not)
LogicalAnd = plain("LogicalAnd", F.logical_and)
LogicalOr = plain("LogicalOr", F.logical_or)
Assign = plain("Assign", F.assign)
AssignAdd = plain("AssignAdd", F.assign_add)
AssignSub = plain("AssignSub", F.assign_sub)


def _complex(real: Tensor, imag: Tensor) -> Tensor:
    """Complex numbers from their parts."""
    return _core.make_complex(real, imag)


def _float_status(x: Tensor) -> Tensor:
    """[1.0] if any element is NaN or infinite, else [0.0]."""
    return _core.cast(~_core.all(_core.isfinite(x), None, False), float32)[None]


RealDiv = plain("RealDiv", F.tensor_div)
Complex = plain("Complex", _complex)
FloatStatus = plain("FloatStatus", _float_status)


@configurable
class _Reduction(Primitive):
    keep_dims: bool = False
    _reduce: ClassVar[Callable[..., Tensor]]

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        return type(self)._reduce(x, all_if_empty(axis), self.keep_dims)


@configurable
class ReduceSum(_Reduction):
    """Adds up, in the input's dtype. With `skip_mode`, no axes means none rather than all."""

    skip_mode: bool = False

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        return _core.sum(x, axis if self.skip_mode else all_if_empty(axis), self.keep_dims)


class ReduceMean(_Reduction):
    """The average over the given axes, or over all."""

    _reduce = _core.mean


class ReduceProd(_Reduction):
    """Multiplies together, in the input's dtype."""

    _reduce = _core.prod


class ReduceMax(_Reduction):
    """The largest value over the given axes, or over all."""

    _reduce = _core.amax


class ReduceMin(_Reduction):
    """The smallest value over the given axes, or over all."""

    _reduce = _core.amin


class ReduceAll(_Reduction):
    """Whether every element is non-zero."""

    _reduce = _core.all


class ReduceAny(_Reduction):
    """Whether some element is non-zero."""

    _reduce = _core.any


@configurable
class ArgMaxWithValue(Primitive):
    """The positions of the largest values along an axis, and then those values."""

    axis: int = 0
    keep_dims: bool = False

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return F.max(input, self.axis, self.keep_dims)[::-1]


@configurable
class ArgMinWithValue(Primitive):
    """The positions of the smallest values along an axis, and then those values."""

    axis: int = 0
    keep_dims: bool = False

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return F.min(input, self.axis, self.keep_dims)[::-1]


@configurable
class Argmax(Primitive):
    """The first position of the largest value along an axis."""

    axis: int = -1
    output_type: Type = int32

    def __call__(self, input_x: Tensor) -> Tensor:
        return _core.cast(_core.argmax(input_x, self.axis, False), self.output_type)


@configurable
class Argmin(Primitive):
    """The first position of the smallest value along an axis."""

    axis: int = -1
    output_type: Type = int32

    def __call__(self, x: Tensor) -> Tensor:
        return _core.cast(_core.argmin(x, self.axis, False), self.output_type)


@configurable
class Sort(Primitive):
    """The sorted values, and the int32 positions they came from."""

    axis: int = -1
    descending: bool = False

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return F.sort(x, self.axis, self.descending)


@configurable
class TopK(Primitive):
    """The `k` largest values along the last axis, and their int32 positions."""

    sorted: bool = True

    def __call__(self, input_x: Tensor, k: int) -> tuple[Tensor, Tensor]:
        return F.top_k(input_x, k, self.sorted)


@configurable
class CumSum(Primitive):
    """Running sums. `exclusive` leaves out each element itself, and `reverse` runs from the end."""

    exclusive: bool = False
    reverse: bool = False

    def __call__(self, input: Tensor, axis: int) -> Tensor:
        return scanned(_core.cumsum, input, axis, 0 if self.exclusive else None, self.reverse)


@configurable
class BatchMatMul(Primitive):
    """The products of batches of matrices, either of which may first be transposed."""

    transpose_a: bool = False
    transpose_b: bool = False

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        left = _core.swap_axes(x, -1, -2) if self.transpose_a else x
        return F.bmm(left, _core.swap_axes(y, -1, -2) if self.transpose_b else y)


class MatMul(BatchMatMul):
    """The product of two matrices, either of which may first be transposed."""

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return super().__call__(require_rank(x, "x", 2), require_rank(y, "y", 2))


__all__ = [
    "ACos", "Abs", "Add", "AddN", "ArgMaxWithValue", "ArgMinWithValue", "Argmax", "Argmin", "Asin", "Assign",
    "AssignAdd", "AssignSub", "Atan", "Atan2", "BatchMatMul", "Ceil", "Complex", "Conj", "Cos", "Cosh", "CumSum", "Div",
    "Equal", "Erf", "Erfc", "Exp", "Expm1", "FloatStatus", "Floor", "FloorDiv", "FloorMod", "Greater", "GreaterEqual",
    "Imag", "IsFinite", "IsInf", "IsNan", "Less", "LessEqual", "Log", "Log1p", "LogicalAnd", "LogicalNot", "LogicalOr",
    "MatMul", "Maximum", "Minimum", "Mod", "Mul", "Neg", "NotEqual", "Pow", "Real", "RealDiv", "Reciprocal",
    "ReduceAll", "ReduceAny", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum", "Round", "Rsqrt",
    "Sign", "Sin", "Sinh", "Sort", "Sqrt", "Square", "Sub", "Tan", "TopK",
]  # fmt: skip
__getattr__ = missing_names(__name__)
