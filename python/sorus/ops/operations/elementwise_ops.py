"""The classes of the rarer elementwise ops, the special functions and the window functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type, float32, uint8
from sorus.ops import functional as F
from sorus.ops._arguments import Operand, require_rank, require_tensor
from sorus.ops._formula import formula, where
from sorus.ops.operations.nn_ops import GeLU
from sorus.ops.primitive import Primitive, configurable, plain

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

AccumulateNV2 = plain("AccumulateNV2", F.addn)
Acosh = plain("Acosh", F.acosh)
Addcdiv = plain("Addcdiv", F.addcdiv)
Addcmul = plain("Addcmul", F.addcmul)
Angle = plain("Angle", F.angle)
Asinh = plain("Asinh", F.asinh)
Atanh = plain("Atanh", F.atanh)
BesselI0 = plain("BesselI0", F.bessel_i0)
BesselI0e = plain("BesselI0e", F.bessel_i0e)
BesselI1 = plain("BesselI1", F.bessel_i1)
BesselI1e = plain("BesselI1e", F.bessel_i1e)
BesselJ0 = plain("BesselJ0", F.bessel_j0)
BesselJ1 = plain("BesselJ1", F.bessel_j1)
BesselK0 = plain("BesselK0", F.bessel_k0)
BesselK0e = plain("BesselK0e", F.bessel_k0e)
BesselK1 = plain("BesselK1", F.bessel_k1)
BesselK1e = plain("BesselK1e", F.bessel_k1e)
BesselY0 = plain("BesselY0", F.bessel_y0)
BesselY1 = plain("BesselY1", F.bessel_y1)
BitwiseAnd = plain("BitwiseAnd", F.bitwise_and)
BitwiseOr = plain("BitwiseOr", F.bitwise_or)
BitwiseXor = plain("BitwiseXor", F.bitwise_xor)
ComplexAbs = plain("ComplexAbs", F.abs)
Digamma = plain("Digamma", F.digamma)
Eps = plain("Eps", F.eps)
Erfinv = plain("Erfinv", F.erfinv)
FastGeLU = plain("FastGeLU", F.fast_gelu)
Fmax = plain("Fmax", F.fmax)
Fmin = plain("Fmin", F.fmin)
Gcd = plain("Gcd", F.gcd)
Heaviside = plain("Heaviside", F.heaviside)
Hypot = plain("Hypot", F.hypot)
Igamma = plain("Igamma", F.igamma)
Igammac = plain("Igammac", F.igammac)
Inv = plain("Inv", F.inv)
Invert = plain("Invert", F.invert)
Lcm = plain("Lcm", F.lcm)
LeftShift = plain("LeftShift", F.bitwise_left_shift)
Lerp = plain("Lerp", F.lerp)
LerpScalar = plain("LerpScalar", F.lerp)
Lgamma = plain("Lgamma", F.lgamma)
LogicalXor = plain("LogicalXor", F.logical_xor)
NextAfter = plain("NextAfter", F.nextafter)
Polar = plain("Polar", F.polar)
Polygamma = plain("Polygamma", F.polygamma)
PopulationCount = plain("PopulationCount", F.population_count)
RightShift = plain("RightShift", F.bitwise_right_shift)
Rint = plain("Rint", F.round)
SeLU = plain("SeLU", F.selu)
Sinc = plain("Sinc", F.sinc)
Softsign = plain("Softsign", F.softsign)
Trunc = plain("Trunc", F.trunc)
TruncateDiv = plain("TruncateDiv", F.truncate_div)
TruncateMod = plain("TruncateMod", F.truncate_mod)
Xdivy = plain("Xdivy", F.xdivy)
Xlogy = plain("Xlogy", F.xlogy)
Zeta = plain("Zeta", F.zeta)

# Names that MindSpore has replaced.
FastGelu = plain("FastGelu", F.fast_gelu)
Gelu = plain("Gelu", GeLU._function)
TensorAdd = plain("TensorAdd", F.add)

_product_unless_zero = formula(lambda x, y: where(y.equal(0), 0, x * y), keeps_integers=True)
_squared_gap = formula(
    lambda x, y: (x - y).square(), lambda g, x, y: 2 * g * (x - y), lambda g, x, y: 2 * g * (y - x), keeps_integers=True
)


def _squared_difference(x: Operand, y: Operand) -> Tensor:
    """`(x - y) ** 2`."""
    return _squared_gap(x, y)


def _mul_no_nan(x: Operand, y: Operand) -> Tensor:
    """`x * y`, but zero where `y` is, even if `x` is infinite or NaN."""
    return _product_unless_zero(x, y)


def _div_no_nan(x1: Operand, x2: Operand) -> Tensor:
    """`x1 / x2`, but zero where `x2` is. The quotient of integers is truncated."""
    return _core.select(_core.equal(x2, 0), False, F.tensor_div(x1, x2 + (x2 == 0)))


def _betainc(a: Tensor, b: Tensor, x: Tensor) -> Tensor:
    """The share of the beta function's integral for `a` and `b` that lies below `x`."""
    return _core.betainc(a, b, x)


def _check_numerics(x: Tensor) -> Tensor:
    """Gives `x` back, or raises RuntimeError if an element is NaN or infinite."""
    if not _core.all(_core.isfinite(require_tensor(x, "x")), None, False):
        nans, infinities = (_core.nonzero(test(x)).shape[0] for test in (_core.isnan, _core.isinf))
        raise error(RuntimeError, f"the tensor of shape {x.shape} has {nans} NaN and {infinities} Inf values.")
    return x


def _compare_and_bitpack(x: Tensor, threshold: Tensor) -> Tensor:
    """`x > threshold`, eight to a byte along the last axis, with the first as the highest bit."""
    *leading, length = require_rank(x, "x", at_least=1).shape
    if length % 8:
        raise error(ValueError, f"the last size of 'x' must be a multiple of 8, but got shape {x.shape}.")
    bits = _core.cast(_core.greater(x, require_rank(threshold, "threshold", 0)), uint8)
    places = _core.cast(_core.arange(7, -1, -1, None), uint8)
    return _core.sum(_core.reshape(bits, (*leading, length // 8, 8)) << places, -1, False)


Betainc = plain("Betainc", _betainc)
CheckNumerics = plain("CheckNumerics", _check_numerics)
CompareAndBitpack = plain("CompareAndBitpack", _compare_and_bitpack)
DivNoNan = plain("DivNoNan", _div_no_nan)
MulNoNan = plain("MulNoNan", _mul_no_nan)
SquaredDifference = plain("SquaredDifference", _squared_difference)


@configurable
class ApproximateEqual(Primitive):
    """Where two tensors differ by less than `tolerance`."""

    tolerance: float = 1e-05

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return F.approximate_equal(x, y, self.tolerance)


@configurable
class IsClose(Primitive):
    """Where the first tensor is within `atol + rtol * abs(other)` of the other."""

    rtol: float = 1e-05
    atol: float = 1e-08
    equal_nan: bool = False

    def __call__(self, input: Tensor, other: Tensor) -> Tensor:
        return F.isclose(input, other, self.rtol, self.atol, self.equal_nan)


@configurable
class Elu(Primitive):
    """`elu` with a fixed `alpha`."""

    alpha: float = 1.0

    def __call__(self, input_x: Tensor) -> Tensor:
        return F.elu(input_x, self.alpha)


@configurable
class CeLU(Primitive):
    """`celu` with a fixed `alpha`."""

    alpha: float = 1.0

    def __call__(self, x: Tensor) -> Tensor:
        return F.celu(x, self.alpha)


@configurable
class GLU(Primitive):
    """The first half along `axis`, times the sigmoid of the second."""

    axis: int = -1

    def __call__(self, x: Tensor) -> Tensor:
        return F.glu(x, self.axis)


@configurable
class HShrink(Primitive):
    """Zeroes the elements within `lambd` of zero."""

    lambd: float = 0.5

    def __call__(self, input: Tensor) -> Tensor:
        return F.hardshrink(input, self.lambd)


@configurable
class SoftShrink(Primitive):
    """Moves each element toward zero by `lambd`, but not past it."""

    lambd: float = 0.5

    def __call__(self, input: Tensor) -> Tensor:
        return F.softshrink(input, self.lambd)


@configurable
class Logit(Primitive):
    """The inverse of the sigmoid. An `eps` that is not negative first limits the elements to [eps, 1 - eps]."""

    eps: float = -1.0

    def __call__(self, input: Tensor) -> Tensor:
        return F.logit(input, self.eps)


@configurable
class Mvlgamma(Primitive):
    """The logarithm of the gamma function of `p` dimensions."""

    p: int

    def __call__(self, x: Tensor) -> Tensor:
        return F.mvlgamma(x, self.p)


@configurable
class NanToNum(Primitive):
    """Replaces NaN, by default with zero, and the infinities, by default with the dtype's extreme values."""

    nan: float | None = None
    posinf: float | None = None
    neginf: float | None = None

    def __call__(self, input: Tensor) -> Tensor:
        return F.nan_to_num(input, self.nan, self.posinf, self.neginf)


@configurable
class BartlettWindow(Primitive):
    """A triangular window of the given length."""

    periodic: bool = True
    dtype: Type = float32

    def __call__(self, window_length: int | Tensor) -> Tensor:
        return F.bartlett_window(window_length, self.periodic, dtype=self.dtype)


@configurable
class BlackmanWindow(Primitive):
    """Blackman's window of the given length."""

    periodic: bool = True
    dtype: Type = float32

    def __call__(self, window_length: int | Tensor) -> Tensor:
        return F.blackman_window(window_length, self.periodic, dtype=self.dtype)


@configurable
class HammingWindow(Primitive):
    """One period of `alpha - beta * cos`, of the given length."""

    periodic: bool = True
    alpha: float = 0.54
    beta: float = 0.46
    dtype: Type = float32

    def __call__(self, length: int | Tensor) -> Tensor:
        return F.hamming_window(length, self.periodic, self.alpha, self.beta, dtype=self.dtype)


__all__ = [
    "GLU", "AccumulateNV2", "Acosh", "Addcdiv", "Addcmul", "Angle", "ApproximateEqual", "Asinh", "Atanh",
    "BartlettWindow", "BesselI0", "BesselI0e", "BesselI1", "BesselI1e", "BesselJ0", "BesselJ1", "BesselK0", "BesselK0e",
    "BesselK1", "BesselK1e", "BesselY0", "BesselY1", "Betainc", "BitwiseAnd", "BitwiseOr", "BitwiseXor",
    "BlackmanWindow", "CeLU", "CheckNumerics", "CompareAndBitpack", "ComplexAbs", "Digamma", "DivNoNan", "Elu", "Eps",
    "Erfinv", "FastGeLU", "FastGelu", "Fmax", "Fmin", "Gcd", "Gelu", "HShrink", "HammingWindow", "Heaviside", "Hypot",
    "Igamma", "Igammac", "Inv", "Invert", "IsClose", "Lcm", "LeftShift", "Lerp", "LerpScalar", "Lgamma", "LogicalXor",
    "Logit", "MulNoNan", "Mvlgamma", "NanToNum", "NextAfter", "Polar", "Polygamma", "PopulationCount", "RightShift",
    "Rint", "SeLU", "Sinc", "SoftShrink", "Softsign", "SquaredDifference", "TensorAdd", "Trunc", "TruncateDiv",
    "TruncateMod", "Xdivy", "Xlogy", "Zeta",
]  # fmt: skip
