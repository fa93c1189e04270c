"""Activation functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type
from sorus.ops._arguments import Ints, as_axis, as_number, choose, per_axis, require_shape, require_tensor
from sorus.ops._formula import Term, formula, where
from sorus.ops.arithmetic import written

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

_SELU_SCALE = 1.0507009873554805
_SELU_ALPHA = 1.6732632423543772
_FAST_GELU_RATE = 1.702


def _in_own_dtype(function: Callable[..., Tensor], x: Tensor, *settings: float) -> Tensor:
    """For the activations that truncate their results on integers."""
    return _core.cast(function(require_tensor(x), *settings), x.dtype)


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(input, 0)`. With `inplace` it is written to `input`."""
    return written(input, _core.relu(input)) if inplace else _core.relu(input)


_relu6 = formula(lambda x: x.relu().minimum(6), lambda g, x: where(x > 6, 0, g).relu_grad(x), keeps_integers=True)


def relu6(x: Tensor) -> Tensor:
    """`relu`, capped at 6."""
    return _relu6(x)


_leaky_relu = formula(
    lambda x, slope: where(x > 0, x, x * slope),
    lambda g, x, slope: where(x > 0, g, g * slope),
    lambda g, x, slope: where(x > 0, 0, g * x),
    keeps_integers=True,
)


def leaky_relu(input: Tensor, alpha: float = 0.2) -> Tensor:
    """Keeps positive elements, and scales the others by `alpha`."""
    return _leaky_relu(input, alpha)


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a learnt slope: one, or one for each channel on axis 1."""
    channels = input.shape[1] if require_tensor(input).ndim > 1 else 1
    if require_tensor(weight, "weight").size != 1:
        require_shape(weight, "weight", (channels,))
    return _leaky_relu(input, _core.reshape(weight, (-1, *[1] * (input.ndim - 2)) if input.ndim else ()))


def _below_zero(x: Term) -> Term:
    """The branch not taken must not overflow, or its gradient would be NaN."""
    return where(x > 0, 0, x)


_exponential_unit = formula(
    lambda x, slope, depth, rate: where(x > 0, x * slope, depth * (_below_zero(x) * rate).expm1()),
    lambda g, x, slope, depth, rate: g * where(x > 0, slope, depth * rate * (_below_zero(x) * rate).exp()),
)


def elu(input_x: Tensor, alpha: float = 1.0) -> Tensor:
    """Keeps positive elements, and gives `alpha * (exp(x) - 1)` for the others."""
    return _exponential_unit(input_x, 1, alpha, 1)


def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """Keeps positive elements, and gives `alpha * (exp(x / alpha) - 1)` for the others."""
    if as_number(alpha, "alpha") == 0:
        raise error(ValueError, "the 'alpha' must not be 0.")
    return _exponential_unit(x, 1, alpha, 1 / alpha)


def selu(input_x: Tensor) -> Tensor:
    """`elu`, with the `alpha` and the scale that keep a layer's mean at 0 and its variance at 1."""
    return _in_own_dtype(_exponential_unit, input_x, _SELU_SCALE, _SELU_SCALE * _SELU_ALPHA, 1)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """`input` times the normal distribution function of it: exact, or by the "tanh" approximation."""
    return choose("approximate", approximate, {"none": _core.gelu, "tanh": _core.gelu_tanh})(input)


_fast_gelu = formula(lambda x: x * (x * _FAST_GELU_RATE).sigmoid(), lambda g, x: g.silu_grad(x * _FAST_GELU_RATE))


def fast_gelu(x: Tensor) -> Tensor:
    """`x * sigmoid(1.702 * x)`, which is close to `gelu`."""
    return _fast_gelu(x)


def sigmoid(input: Tensor) -> Tensor:
    """`1 / (1 + exp(-input))`."""
    return _core.sigmoid(input)


def inplace_sigmoid(input: Tensor) -> Tensor:
    """`sigmoid`, written to `input`."""
    return written(input, _core.sigmoid(input))


_logsigmoid = formula(lambda x: -(-x).softplus(), lambda g, x: g * (-x).sigmoid())


def logsigmoid(x: Tensor) -> Tensor:
    """`log(sigmoid(x))`, without underflow."""
    return _logsigmoid(x)


def silu(input: Tensor) -> Tensor:
    """`input * sigmoid(input)`."""
    return _core.silu(input)


_softplus = formula(
    lambda x, beta, limit: where(x * beta > limit, x, (x * beta).softplus() / beta),
    lambda g, x, beta, limit: where(x * beta > limit, g, g * (x * beta).sigmoid()),
)


def softplus(input: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    """`log(1 + exp(beta * input)) / beta`, or `input` itself where `beta * input` passes `threshold`."""
    if beta == 1 and threshold >= 20:  # from there on the two agree to ten digits
        return _core.softplus(input)
    return _softplus(input, beta, threshold)


def _mish_slope(g: Term, x: Term) -> Term:
    gate = x.softplus().tanh()
    return g * (gate + (x * x.sigmoid()).tanh_grad(gate))


_mish = formula(lambda x: x.softplus().tanh() * x, _mish_slope)


def mish(x: Tensor) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return _mish(x)


def _ramp(x: Term) -> Term:
    return (x + 3).relu().minimum(6) / 6


_hardsigmoid = formula(_ramp, lambda g, x: where(x.abs() < 3, g / 6, 0))
_hardswish = formula(lambda x: _ramp(x) * x, lambda g, x: where(x < -3, 0, where(x > 3, g, g * (x / 3 + 0.5))))


def hardsigmoid(input: Tensor) -> Tensor:
    """A ramp from 0 at -3 to 1 at 3."""
    return _in_own_dtype(_hardsigmoid, input)


def hardswish(input: Tensor) -> Tensor:
    """`input * hardsigmoid(input)`."""
    return _in_own_dtype(_hardswish, input)


_hardtanh = formula(
    lambda x, low, high: where(x < low, low, where(x > high, high, x)),
    lambda g, x, low, high: where((x < low) | (x > high), 0, where(x.equal(low) | x.equal(high), g * 0.5, g)),
    keeps_integers=True,
)


def _suited(x: Tensor, number: float, argument: str) -> float:
    """A setting that leaves the dtype of `x` as it is."""
    value: float = as_number(number, argument)
    return value if require_tensor(x).dtype.is_floating_point else int(value)


def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """Limits each element to [min_val, max_val]. One that lies on a bound gets half the gradient."""
    if as_number(min_val, "min_val") > as_number(max_val, "max_val"):
        raise error(ValueError, f"the 'min_val' must not exceed the 'max_val', but got {min_val} and {max_val}.")
    return _hardtanh(input, _suited(input, min_val, "min_val"), _suited(input, max_val, "max_val"))


_threshold = formula(
    lambda x, limit, value: where(x <= limit, value, x),
    lambda g, x, limit, value: where(x <= limit, 0, g),
    keeps_integers=True,
)


def threshold(input: Tensor, thr: float, value: float) -> Tensor:
    """Keeps the elements above `thr`, and puts `value` in place of the others."""
    limit = as_number(thr, "thr")
    whole = limit if require_tensor(input).dtype.is_floating_point else int(limit // 1)
    return _threshold(input, whole, _suited(input, value, "value"))


def _shrink_slope(g: Term, x: Term, width: Term) -> Term:
    return where(x.abs() <= width, 0, g)


_hardshrink = formula(lambda x, width: where(x.abs() <= width, 0, x), _shrink_slope)
_softshrink = formula(lambda x, width: where(x.abs() <= width, 0, x - x.sign() * width), _shrink_slope)
_tanhshrink = formula(lambda x: x - x.tanh(), lambda g, x: g * x.tanh().square())
_softsign = formula(lambda x: x / (1 + x.abs()), lambda g, x: g / (1 + x.abs()).square())


def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Zeroes the elements within `lambd` of zero."""
    return _hardshrink(input, as_number(lambd, "lambd"))


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Moves each element toward zero by `lambd`, but not past it."""
    if as_number(lambd, "lambd") < 0:
        raise error(ValueError, f"the 'lambd' must not be negative, but got {lambd}.")
    return _softshrink(input, lambd)


soft_shrink = softshrink


def tanhshrink(input: Tensor) -> Tensor:
    """`input - tanh(input)`."""
    return _tanhshrink(input)


def softsign(x: Tensor) -> Tensor:
    """`x / (1 + abs(x))`."""
    return _softsign(x)


def _halves(x: Tensor, axis: int, argument: str) -> tuple[Tensor, Tensor]:
    along = as_axis(axis, require_tensor(x).ndim, argument)
    half, rest = divmod(x.shape[along], 2)
    if rest:
        raise error(ValueError, f"the size along the '{argument}' {axis} must be even, but got shape {x.shape}.")
    return _core.narrow(x, along, 0, half), _core.narrow(x, along, half, half)


_glu = formula(
    lambda a, b: a * b.sigmoid(), lambda g, a, b: g * b.sigmoid(), lambda g, a, b: (g * a).sigmoid_grad(b.sigmoid())
)
_swiglu = formula(lambda a, b: a.silu() * b, lambda g, a, b: (g * b).silu_grad(a), lambda g, a, b: g * a.silu())


def glu(x: Tensor, axis: int = -1) -> Tensor:
    """The first half along `axis`, times the `sigmoid` of the second."""
    return _glu(*_halves(x, axis, "axis"))


def swiglu(input: Tensor, dim: int = -1) -> Tensor:
    """The `silu` of the first half along `dim`, times the second."""
    return _swiglu(*_halves(input, dim, "dim"))


def softmax(input: Tensor, axis: Ints = -1, *, dtype: Type | None = None) -> Tensor:
    """Exponentials that sum to one along `axis`, after any cast to `dtype`."""
    along = per_axis(axis, 1, "axis")[0] if isinstance(axis, (tuple, list)) else axis
    return _core.softmax(input if dtype is None else _core.cast(input, dtype), along)  # type: ignore[arg-type]


def softmin(x: Tensor, axis: Ints = -1, *, dtype: Type | None = None) -> Tensor:
    """`softmax(-x)`."""
    return softmax(_core.neg(x if dtype is None else _core.cast(x, dtype)), axis)


def log_softmax(logits: Tensor, axis: int = -1) -> Tensor:
    """`log(softmax(logits))`, without underflow."""
    return _core.log_softmax(logits, axis)


__all__ = [
    "celu", "elu", "fast_gelu", "gelu", "glu", "hardshrink", "hardsigmoid", "hardswish", "hardtanh",
    "inplace_sigmoid", "leaky_relu", "log_softmax", "logsigmoid", "mish", "prelu", "relu", "relu6", "selu",
    "sigmoid", "silu", "soft_shrink", "softmax", "softmin", "softplus", "softshrink", "softsign", "swiglu",
    "tanhshrink", "threshold",
]  # fmt: skip
