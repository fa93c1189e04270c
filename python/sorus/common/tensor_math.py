"""Tensor's elementwise methods. Most run the very code of the functions of `sorus.ops`."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Tensor, which their `self` says and mypy objects to.

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._signatures import advertising, method
from sorus.common.dtype import Type
from sorus.ops import functional as F
from sorus.ops._arguments import Operand, either, scaled

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


class MathMethods:
    """A part of Tensor."""

    __slots__ = ()

    neg = method(F.neg)
    negative = method(F.neg)
    positive = method(F.positive)
    abs = method(F.abs)
    absolute = method(F.abs)
    sign = method(F.sign)
    sgn = method(F.sign)
    square = method(F.square)
    reciprocal = method(F.reciprocal)
    inv = method(F.inv)
    sqrt = method(F.sqrt)
    rsqrt = method(F.rsqrt)
    exp = method(F.exp)
    expm1 = method(F.expm1)
    log = method(F.log)
    log1p = method(F.log1p)
    log2 = method(F.log2)
    log10 = method(F.log10)
    logit = method(F.logit)
    floor = method(F.floor)
    ceil = method(F.ceil)
    trunc = method(F.trunc)
    frac = method(F.frac)
    conj = method(F.conj)
    real = method(F.real)
    imag = method(F.imag)
    angle = method(F.angle)
    deg2rad = method(F.deg2rad)
    rad2deg = method(F.rad2deg)
    nan_to_num = method(F.nan_to_num)
    clamp = method(F.clamp)

    sin = method(F.sin)
    cos = method(F.cos)
    tan = method(F.tan)
    asin = method(F.asin)
    acos = method(F.acos)
    atan = method(F.atan)
    atan2 = method(F.atan2, "other")
    sinh = method(F.sinh)
    cosh = method(F.cosh)
    tanh = method(F.tanh)
    asinh = method(F.asinh)
    acosh = method(F.acosh)
    atanh = method(F.atanh)
    arcsin = method(F.arcsin)
    arccos = method(F.acos)
    arctan = method(F.atan)
    arctan2 = method(F.atan2, "other")
    arcsinh = method(F.asinh)
    arccosh = method(F.acosh)
    arctanh = method(F.atanh)
    sinc = method(F.sinc)

    erf = method(F.erf)
    erfc = method(F.erfc)
    erfinv = method(F.erfinv)
    lgamma = method(F.lgamma)
    digamma = method(F.digamma)
    mvlgamma = method(F.mvlgamma)
    i0 = method(F.i0)
    igamma = method(F.igamma)
    igammac = method(F.igammac)
    sigmoid = method(F.sigmoid)
    hardshrink = method(F.hardshrink)
    soft_shrink = method(F.softshrink)

    mul = method(F.mul)
    multiply = method(F.multiply, "value")
    div = method(F.div)
    divide = method(F.divide)
    true_divide = method(F.true_divide, "other")
    floor_divide = method(F.floor_divide)
    fmod = method(F.fmod)
    pow = method(F.pow)
    float_power = method(F.float_power, "other")
    maximum = method(F.maximum)
    minimum = method(F.minimum)
    fmax = method(F.fmax)
    fmin = method(F.fmin)
    copysign = method(F.copysign)
    gcd = method(F.gcd)
    lcm = method(F.lcm)
    heaviside = method(F.heaviside)
    hypot = method(F.hypot)
    ldexp = method(F.ldexp)
    lerp = method(F.lerp)
    logaddexp = method(F.logaddexp)
    logaddexp2 = method(F.logaddexp2)
    nextafter = method(F.nextafter)
    xdivy = method(F.xdivy)
    xlogy = method(F.xlogy)
    addcmul = method(F.addcmul)

    isnan = method(F.isnan)
    isinf = method(F.isinf)
    isfinite = method(F.isfinite)
    isneginf = method(F.isneginf)
    isposinf = method(F.isposinf)
    isreal = method(F.isreal)
    signbit = method(F.signbit)
    approximate_equal = method(F.approximate_equal, "other")
    equal = method(F.equal)
    eq = method(F.eq)
    not_equal = method(F.not_equal)
    ne = method(F.ne)
    less = method(F.less)
    lt = method(F.lt)
    less_equal = method(F.less_equal)
    le = method(F.le)
    greater = method(F.greater)
    gt = method(F.gt)
    greater_equal = method(F.greater_equal)
    ge = method(F.ge)
    logical_not = method(F.logical_not)
    logical_xor = method(F.logical_xor)
    bitwise_and = method(F.bitwise_and)
    bitwise_or = method(F.bitwise_or)
    bitwise_xor = method(F.bitwise_xor)
    bitwise_left_shift = method(F.bitwise_left_shift)
    bitwise_right_shift = method(F.bitwise_right_shift)
    invert = method(F.invert)
    bitwise_not = method(F.invert)

    def add(self: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
        """`self + alpha * other`."""
        return _core.add(self, scaled(other, alpha))

    def sub(self: Tensor, other: Any = None, *, alpha: float = 1, y: Any = None) -> Tensor:
        """`self - alpha * other`. Older programs call `other` `y`."""
        return _core.sub(self, scaled(other if y is None else either(other, y), alpha))

    def subtract(self: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
        """Another name for `sub`."""
        return _core.sub(self, scaled(other, alpha))

    def remainder(self: Tensor, other: Any = None, *, divisor: Any = None) -> Tensor:
        """The remainder of `floor_divide`, which has the sign of `other`. Older programs call that `divisor`."""
        return _core.mod(self, either(other, divisor))

    def round(self: Tensor, decimals: int = 0) -> Tensor:
        """Rounds to `decimals` places; halves go to the even neighbour."""
        return F.round(self, decimals=decimals)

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
        clipped = F.clamp(self, either(min, xmin), either(max, xmax))
        return clipped if dtype is None else clipped.astype(dtype)

    def isclose(
        self: Tensor,
        other: Any = None,
        rtol: float = 1e-05,
        atol: float = 1e-08,
        equal_nan: bool = False,
        *,
        x2: Any = None,
    ) -> Tensor:
        """Where this Tensor is within `atol + rtol * abs(other)` of `other`, which older programs call `x2`."""
        return F.isclose(self, either(other, x2), rtol, atol, equal_nan)

    def allclose(
        self: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
    ) -> bool:
        """Whether `isclose` holds everywhere."""
        return bool(_core.all(F.isclose(self, other, rtol, atol, equal_nan), None, False))

    @advertising(lambda self, other: None)
    def logical_and(self: Tensor, other: Any = None, *, y: Any = None) -> Tensor:
        """Where both are non-zero. Older programs call `other` `y`."""
        return F.logical_and(self, either(other, y))

    @advertising(lambda self, other: None)
    def logical_or(self: Tensor, other: Any = None, *, y: Any = None) -> Tensor:
        """Where either is non-zero. Older programs call `other` `y`."""
        return F.logical_or(self, either(other, y))

    def addcdiv(self: Tensor, tensor1: Tensor, tensor2: Tensor, value: Operand = 1) -> Tensor:
        """`self + value * tensor1 / tensor2`."""
        return F.addcdiv(self, tensor1, tensor2, value)

    @advertising(lambda self, condition, y: None)
    def where(self: Tensor, condition: Tensor, y: Any = None, *, other: Any = None) -> Tensor:
        """This Tensor where `condition` holds, and elsewhere `y`, which is also called `other`."""
        return _core.select(condition, self, either(y, other))

    @advertising(lambda self, axis, dtype=None: None)
    def softmax(self: Tensor, axis: int | None = None, dtype: Type | None = None, *, dim: int | None = None) -> Tensor:
        """Exponentials that sum to one along an axis, by default the last."""
        return F.softmax(self, either(axis, dim, -1), dtype=dtype)
