"""Tensor's elementwise methods and products. Most are the functions of `sorus.ops` themselves."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Tensor, which their `self` says and mypy objects to.

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus.common.dtype import Type
from sorus.ops import activation, arithmetic, logic, products
from sorus.ops._arguments import Operand, either, scaled

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


class MathMethods:
    """A part of Tensor."""

    __slots__ = ()

    neg = arithmetic.neg
    abs = arithmetic.abs
    sign = arithmetic.sign
    square = arithmetic.square
    reciprocal = arithmetic.reciprocal
    sqrt = arithmetic.sqrt
    rsqrt = arithmetic.rsqrt
    exp = arithmetic.exp
    expm1 = arithmetic.expm1
    log = arithmetic.log
    log1p = arithmetic.log1p
    log2 = arithmetic.log2
    log10 = arithmetic.log10
    sin = arithmetic.sin
    cos = arithmetic.cos
    tan = arithmetic.tan
    asin = arithmetic.asin
    acos = arithmetic.acos
    atan = arithmetic.atan
    atan2 = arithmetic.atan2
    sinh = arithmetic.sinh
    cosh = arithmetic.cosh
    tanh = arithmetic.tanh
    asinh = arithmetic.asinh
    acosh = arithmetic.acosh
    atanh = arithmetic.atanh
    erf = arithmetic.erf
    erfc = arithmetic.erfc
    floor = arithmetic.floor
    ceil = arithmetic.ceil
    round = arithmetic.round
    trunc = arithmetic.trunc
    conj = arithmetic.conj
    real = arithmetic.real
    imag = arithmetic.imag
    mul = arithmetic.mul
    multiply = arithmetic.multiply
    div = arithmetic.div
    divide = arithmetic.divide
    floor_divide = arithmetic.floor_divide
    remainder = arithmetic.remainder
    fmod = arithmetic.fmod
    pow = arithmetic.pow
    maximum = arithmetic.maximum
    minimum = arithmetic.minimum
    clamp = arithmetic.clamp

    isnan = logic.isnan
    isinf = logic.isinf
    isfinite = logic.isfinite
    isclose = logic.isclose
    equal = logic.equal
    eq = logic.eq
    not_equal = logic.not_equal
    ne = logic.ne
    less = logic.less
    lt = logic.lt
    less_equal = logic.less_equal
    le = logic.le
    greater = logic.greater
    gt = logic.gt
    greater_equal = logic.greater_equal
    ge = logic.ge
    logical_not = logic.logical_not
    logical_and = logic.logical_and
    logical_or = logic.logical_or
    logical_xor = logic.logical_xor
    bitwise_and = logic.bitwise_and
    bitwise_or = logic.bitwise_or
    bitwise_xor = logic.bitwise_xor
    masked_fill = logic.masked_fill
    triu = logic.triu
    tril = logic.tril

    matmul = products.matmul
    mm = products.mm
    bmm = products.bmm
    dot = products.dot
    outer = products.outer

    sigmoid = activation.sigmoid

    def add(self: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
        """`self + alpha * other`."""
        return _core.add(self, scaled(other, alpha))

    def sub(self: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
        """`self - alpha * other`."""
        return _core.sub(self, scaled(other, alpha))

    def clip(
        self: Tensor,
        min: Operand | None = None,
        max: Operand | None = None,
        dtype: Type | None = None,
        *,
        xmin: Operand | None = None,
        xmax: Operand | None = None,
    ) -> Tensor:
        """`clamp`, then any cast to `dtype`. Older programs call the bounds `xmin` and `xmax`."""
        clipped = arithmetic.clamp(self, either(min, xmin), either(max, xmax))
        return clipped if dtype is None else clipped.astype(dtype)

    def where(self: Tensor, condition: Tensor, y: Operand) -> Tensor:
        """This Tensor where `condition` holds, and `y` elsewhere."""
        return _core.select(condition, self, y)

    def softmax(self: Tensor, axis: int | None = None, dtype: Type | None = None, *, dim: int | None = None) -> Tensor:
        """Exponentials that sum to one along an axis, by default the last."""
        return activation.softmax(self, either(axis, dim, -1), dtype=dtype)
