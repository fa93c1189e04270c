"""Distributions of whole numbers."""

import math
from typing import Any, ClassVar

from sorus import _core, ops
from sorus._errors import error
from sorus.common.dtype import Type, float32, float64, int32, int64
from sorus.common.tensor import Tensor
from sorus.nn.probability._parameters import CHANCE, NOT_NEGATIVE, POSITIVE
from sorus.nn.probability.distribution._family import Family, Shape, given, where
from sorus.ops._arguments import broadcast_shapes


def _times_log(weight: Tensor, chance: Tensor) -> Tensor:
    """`weight * log(chance)`, where a weight of zero gives zero and no NaN to a gradient."""
    return weight * ops.log(where(weight == 0, 1, chance))


def _coin_entropy(p: Tensor) -> Tensor:
    return -_times_log(p, p) - _times_log(1 - p, 1 - p)


def _coin_divergence(p: Tensor, q: Tensor) -> Tensor:
    return -_coin_entropy(p) - _times_log(p, q) - _times_log(1 - p, 1 - q)


class _Trials(Family):
    _domains: ClassVar = {"probs": CHANCE}
    _aliases: ClassVar = {"probs1": "probs", "probs1_b": "probs_b"}
    _discrete = True
    probs = given(0)


class Bernoulli(_Trials):
    """1 with the chance `probs`, and otherwise 0."""

    _domains = _Trials._domains
    _entropy = staticmethod(_coin_entropy)
    _divergence = staticmethod(_coin_divergence)

    def __init__(
        self, probs: Any = None, seed: int | None = None, dtype: Type = int32, name: str = "Bernoulli"
    ) -> None:
        self._begin(seed, dtype, name, probs)

    def _log_prob(self, value: Tensor, p: Tensor) -> Tensor:
        return _times_log(value, p) + _times_log(1 - value, 1 - p)

    def _cdf(self, value: Tensor, p: Tensor) -> Tensor:
        return where(value < 0, 0, where(value < 1, 1 - p, 1))

    def _mean(self, p: Tensor) -> Tensor:
        return p

    def _mode(self, p: Tensor) -> Tensor:
        return (p > 0.5).astype(self.dtype)

    def _var(self, p: Tensor) -> Tensor:
        return p * (1 - p)

    def _draw(self, shape: Shape, p: Tensor) -> Tensor:
        return self._uniforms(shape) < p


class Geometric(_Trials):
    """The count of failures before the first success, whose chance is `probs`."""

    _domains = _Trials._domains

    def __init__(
        self, probs: Any = None, seed: int | None = None, dtype: Type = int32, name: str = "Geometric"
    ) -> None:
        self._begin(seed, dtype, name, probs)

    def _log_prob(self, value: Tensor, p: Tensor) -> Tensor:
        return where(value < 0, -math.inf, ops.floor(value) * ops.log1p(-p) + ops.log(p))

    def _log_survival(self, value: Tensor, p: Tensor) -> Tensor:
        return where(value < 0, 0, (ops.floor(value) + 1) * ops.log1p(-p))

    def _mean(self, p: Tensor) -> Tensor:
        return (1 - p) / p

    def _mode(self, p: Tensor) -> Tensor:
        return ops.zeros(p.shape, self.dtype)

    def _var(self, p: Tensor) -> Tensor:
        return (1 - p) / ops.square(p)

    def _entropy(self, p: Tensor) -> Tensor:
        return _coin_entropy(p) / p

    def _divergence(self, p: Tensor, q: Tensor) -> Tensor:
        return _coin_divergence(p, q) / p

    def _draw(self, shape: Shape, p: Tensor) -> Tensor:
        return ops.floor(ops.log(self._uniforms(shape)) / ops.log1p(-ops.stop_gradient(p)))


class Poisson(Family):
    """The count of events that come at `rate`."""

    _domains: ClassVar = {"rate": POSITIVE}
    _discrete = True
    rate = given(0)

    def __init__(self, rate: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Poisson") -> None:
        self._begin(seed, dtype, name, rate)

    def _log_prob(self, value: Tensor, rate: Tensor) -> Tensor:
        count = where(value < 0, 0, value)
        return where(value < 0, -math.inf, _times_log(count, rate) - rate - ops.lgamma(count + 1))

    def _cdf(self, value: Tensor, rate: Tensor) -> Tensor:
        return where(value < 0, 0, ops.igammac(ops.floor(where(value < 0, 0, value)) + 1, rate))

    def _mean(self, rate: Tensor) -> Tensor:
        return rate

    _var = _mean

    def _mode(self, rate: Tensor) -> Tensor:
        return ops.floor(rate)

    def _divergence(self, rate: Tensor, rate_b: Tensor) -> Tensor:
        return rate * ops.log(rate / rate_b) + rate_b - rate

    def _draw(self, shape: Shape, rate: Tensor) -> Tensor:
        return _core.random_poisson(ops.broadcast_to(ops.stop_gradient(rate).astype(float64), shape), self._key())


class Categorical(Family):
    """The numbers from 0 up, with the chances along the last axis of `probs`."""

    _domains: ClassVar = {"probs": NOT_NEGATIVE}
    _discrete = True
    probs = given(0)

    def __init__(
        self, probs: Any = None, seed: int | None = None, dtype: Type = int32, name: str = "Categorical"
    ) -> None:
        self._begin(seed, dtype, name, probs)
        if probs is not None:
            totals = self._resolved([None])[0].astype(float64).sum(-1)
            if not (ops.abs(totals - 1) < (1e-4 if self.parameter_type.itemsize > 2 else 1e-2)).all():
                raise error(ValueError, f"the 'probs' must sum to 1 along their last axis, but sum to {totals}.")

    @property
    def broadcast_shape(self) -> Shape | None:
        """The shape of `probs` without its last axis."""
        return None if self.probs is None else tuple(self.probs.shape[:-1])

    def _resolved(self, values: list[Any]) -> tuple[Tensor, ...]:
        (probs,) = super()._resolved(values)
        if probs.ndim == 0:
            raise error(ValueError, f"the 'probs' must have an axis of classes, but got the single number {probs}.")
        return (probs,)

    def _at(self, table: Tensor, value: Tensor) -> Tensor:
        """The entry for each value, or for the nearest class."""
        shape = broadcast_shapes(value.shape, table.shape[:-1])
        places = ops.broadcast_to(ops.clamp(value, 0, table.shape[-1] - 1).astype(int64), shape)[..., None]
        return ops.gather_elements(ops.broadcast_to(table, (*shape, table.shape[-1])), -1, places)[..., 0]

    def _prob(self, value: Tensor, probs: Tensor) -> Tensor:
        return where((value < 0) | (value >= probs.shape[-1]), 0, self._at(probs, value))

    def _cdf(self, value: Tensor, probs: Tensor) -> Tensor:
        return where(value < 0, 0, self._at(ops.cumsum(probs, -1), value))

    def _mean(self, probs: Tensor) -> Tensor:
        return (probs * ops.arange(probs.shape[-1])).sum(-1, keepdims=True)

    def _mode(self, probs: Tensor) -> Tensor:
        return ops.argmax(probs, -1).astype(self.dtype)

    def _var(self, probs: Tensor) -> Tensor:
        return (probs * ops.square(ops.arange(probs.shape[-1]) - self._mean(probs))).sum(-1, keepdims=True)

    def _entropy(self, probs: Tensor) -> Tensor:
        p = probs / probs.sum(-1, keepdims=True)
        return -_times_log(p, p).sum(-1)

    def _divergence(self, probs: Tensor, probs_b: Tensor) -> Tensor:
        p, q = (each / each.sum(-1, keepdims=True) for each in (probs, probs_b))
        return (_times_log(p, p) - _times_log(p, q)).sum(-1)

    def _draw(self, shape: Shape, probs: Tensor) -> Tensor:
        rows, count = probs.reshape(-1, probs.shape[-1]), math.prod(shape[: -probs.ndim])
        if count == 0:
            return ops.zeros(shape[:-1])
        return ops.multinomial(rows, count, True, self.seed or None).T.reshape(shape[:-1])
