"""Activation functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus.common.dtype import Type
from sorus.ops._arguments import choose, require_shape, require_tensor

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(input, 0)`. With `inplace` it is written to `input`."""
    if not inplace:
        return _core.relu(input)
    _core.assign(input, _core.relu(input))
    return input


def relu6(x: Tensor) -> Tensor:
    """`relu`, capped at 6."""
    return _core.select(_core.greater_equal(x, 6), 6, _core.relu(x))


def leaky_relu(input: Tensor, alpha: float = 0.2) -> Tensor:
    """Keeps positive elements, and scales the others by `alpha`."""
    return _core.select(_core.greater(input, 0), input, _core.mul(input, alpha))


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a learnt slope: one, or one for each channel on axis 1."""
    channels = input.shape[1] if require_tensor(input).ndim > 1 else 1
    if require_tensor(weight, "weight").size != 1:
        require_shape(weight, "weight", (channels,))
    slopes = _core.reshape(weight, (-1, *[1] * (input.ndim - 2)) if input.ndim else ())
    return _core.select(input > 0, input, input * slopes)


def elu(input_x: Tensor, alpha: float = 1.0) -> Tensor:
    """Keeps positive elements, and gives `alpha * (exp(x) - 1)` for the others."""
    positive = _core.greater(input_x, 0)
    # The branch not taken must not overflow, or its gradient would be NaN.
    return _core.select(positive, input_x, alpha * _core.expm1(_core.select(positive, 0, input_x)))


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """`input` times the normal distribution function of it: exact, or by the "tanh" approximation."""
    return choose("approximate", approximate, {"none": _core.gelu, "tanh": _core.gelu_tanh})(input)


def sigmoid(input: Tensor) -> Tensor:
    """`1 / (1 + exp(-input))`."""
    return _core.sigmoid(input)


def logsigmoid(x: Tensor) -> Tensor:
    """`log(sigmoid(x))`, without underflow."""
    return -_core.softplus(_core.neg(x))


def silu(input: Tensor) -> Tensor:
    """`input * sigmoid(input)`."""
    return _core.silu(input)


def softplus(input: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    """`log(1 + exp(beta * input)) / beta`, or `input` itself where `beta * input` passes `threshold`."""
    if beta == 1 and threshold >= 20:  # from there on the two agree to ten digits
        return _core.softplus(input)
    scaled = _core.mul(input, beta)
    return _core.select(scaled > threshold, input, _core.softplus(scaled) / beta)


def mish(x: Tensor) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return _core.tanh(_core.softplus(x)) * x


def hardsigmoid(input: Tensor) -> Tensor:
    """A ramp from 0 at -3 to 1 at 3."""
    return relu6(_core.add(input, 3)) / 6


def hardswish(input: Tensor) -> Tensor:
    """`input * hardsigmoid(input)`."""
    return hardsigmoid(input) * input


def softmax(input: Tensor, axis: int = -1, *, dtype: Type | None = None) -> Tensor:
    """Exponentials that sum to one along `axis`, after any cast to `dtype`."""
    return _core.softmax(input if dtype is None else _core.cast(input, dtype), axis)


def log_softmax(logits: Tensor, axis: int = -1) -> Tensor:
    """`log(softmax(logits))`, without underflow."""
    return _core.log_softmax(logits, axis)


__all__ = [
    "elu", "gelu", "hardsigmoid", "hardswish", "leaky_relu", "log_softmax", "logsigmoid", "mish", "prelu", "relu",
    "relu6", "sigmoid", "silu", "softmax", "softplus",
]  # fmt: skip
