"""Continuous distributions whose values have a lower bound.

Formulas get a harmless value in place of one outside the support, so that no NaN reaches a gradient.
"""

import math
from typing import Any, ClassVar

from sorus import _core, ops
from sorus.common.dtype import Type, float32
from sorus.common.tensor import Tensor
from sorus.nn.probability._parameters import POSITIVE
from sorus.nn.probability.distribution._family import HALF_LOG_TAU, Family, Shape, given, log_beta, where
from sorus.nn.probability.distribution.real import normal_cdf, normal_divergence, normal_log_prob


class Exponential(Family):
    """The waiting time for an event that comes at `rate`."""

    _domains: ClassVar = {"rate": POSITIVE}
    rate = given(0)

    def __init__(
        self, rate: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Exponential"
    ) -> None:
        self._begin(seed, dtype, name, rate)

    def _log_prob(self, value: Tensor, rate: Tensor) -> Tensor:
        return where(value < 0, -math.inf, ops.log(rate) - rate * value)

    def _log_survival(self, value: Tensor, rate: Tensor) -> Tensor:
        return where(value < 0, 0, -rate * value)

    def _mean(self, rate: Tensor) -> Tensor:
        return 1 / rate

    _sd = _mean

    def _mode(self, rate: Tensor) -> Tensor:
        return ops.zeros_like(rate)

    def _entropy(self, rate: Tensor) -> Tensor:
        return 1 - ops.log(rate)

    def _divergence(self, rate: Tensor, rate_b: Tensor) -> Tensor:
        return rate_b / rate - ops.log(rate_b / rate) - 1

    def _draw(self, shape: Shape, rate: Tensor) -> Tensor:
        return -ops.log(self._uniforms(shape)) / rate


class Gamma(Family):
    """The distribution whose density is in proportion to `x ** (concentration - 1) * exp(-rate * x)`."""

    _domains: ClassVar = {"concentration": POSITIVE, "rate": POSITIVE}
    concentration, rate = given(0), given(1)

    def __init__(
        self,
        concentration: Any = None,
        rate: Any = None,
        seed: int | None = None,
        dtype: Type = float32,
        name: str = "Gamma",
    ) -> None:
        self._begin(seed, dtype, name, concentration, rate)

    def _log_prob(self, value: Tensor, alpha: Tensor, rate: Tensor) -> Tensor:
        x = where(value < 0, 1, value)
        inside = ops.xlogy(alpha - 1, x) - rate * x + alpha * ops.log(rate) - ops.lgamma(alpha)
        return where(value < 0, -math.inf, inside)

    def _cdf(self, value: Tensor, alpha: Tensor, rate: Tensor) -> Tensor:
        return where(value <= 0, 0, ops.igamma(alpha, rate * where(value <= 0, 1, value)))

    def _survival_function(self, value: Tensor, alpha: Tensor, rate: Tensor) -> Tensor:
        return where(value <= 0, 1, ops.igammac(alpha, rate * where(value <= 0, 1, value)))

    def _mean(self, alpha: Tensor, rate: Tensor) -> Tensor:
        return alpha / rate

    def _mode(self, alpha: Tensor, rate: Tensor) -> Tensor:
        return where(alpha > 1, (alpha - 1) / rate, math.nan)

    def _var(self, alpha: Tensor, rate: Tensor) -> Tensor:
        return alpha / ops.square(rate)

    def _entropy(self, alpha: Tensor, rate: Tensor) -> Tensor:
        return alpha - ops.log(rate) + ops.lgamma(alpha) + (1 - alpha) * ops.digamma(alpha)

    def _divergence(self, alpha: Tensor, rate: Tensor, alpha_b: Tensor, rate_b: Tensor) -> Tensor:
        of_shapes = (alpha - alpha_b) * ops.digamma(alpha) - ops.lgamma(alpha) + ops.lgamma(alpha_b)
        return of_shapes + alpha_b * ops.log(rate / rate_b) + alpha * (rate_b / rate - 1)

    def _draw(self, shape: Shape, alpha: Tensor, rate: Tensor) -> Tensor:
        return self._gammas(shape, alpha) / rate


class Beta(Family):
    """The density on [0, 1] in proportion to `x ** (concentration1 - 1) * (1 - x) ** (concentration0 - 1)`."""

    _domains: ClassVar = {"concentration1": POSITIVE, "concentration0": POSITIVE}
    concentration1, concentration0 = given(0), given(1)

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        seed: int | None = None,
        dtype: Type = float32,
        name: str = "Beta",
    ) -> None:
        self._begin(seed, dtype, name, concentration1, concentration0)

    def _log_prob(self, value: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
        outside = (value < 0) | (value > 1)
        x = where(outside, 0.5, value)
        return where(outside, -math.inf, ops.xlogy(alpha - 1, x) + ops.xlogy(beta - 1, 1 - x) - log_beta(alpha, beta))

    def _cdf(self, value: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
        return _core.betainc(alpha, beta, ops.clamp(value, 0, 1))

    def _mean(self, alpha: Tensor, beta: Tensor) -> Tensor:
        return alpha / (alpha + beta)

    def _mode(self, alpha: Tensor, beta: Tensor) -> Tensor:
        return where((alpha > 1) & (beta > 1), (alpha - 1) / (alpha + beta - 2), math.nan)

    def _var(self, alpha: Tensor, beta: Tensor) -> Tensor:
        return alpha * beta / (ops.square(alpha + beta) * (alpha + beta + 1))

    def _entropy(self, alpha: Tensor, beta: Tensor) -> Tensor:
        flat = ops.ones_like(alpha)
        return -self._divergence(alpha, beta, flat, flat)

    def _divergence(self, alpha: Tensor, beta: Tensor, alpha_b: Tensor, beta_b: Tensor) -> Tensor:
        total = ops.digamma(alpha + beta)
        logs = (alpha - alpha_b) * (ops.digamma(alpha) - total) + (beta - beta_b) * (ops.digamma(beta) - total)
        return logs + log_beta(alpha_b, beta_b) - log_beta(alpha, beta)

    def _draw(self, shape: Shape, alpha: Tensor, beta: Tensor) -> Tensor:
        first = self._gammas(shape, alpha)
        return first / (first + self._gammas(shape, beta))


class LogNormal(Family):
    """The distribution of `exp(x)`, where `x` is normal with the mean `loc` and the deviation `scale`."""

    _domains: ClassVar = {"loc": None, "scale": POSITIVE}
    _divergence = staticmethod(normal_divergence)
    loc, scale = given(0), given(1)

    def __init__(
        self, loc: Any = None, scale: Any = None, seed: int = 0, dtype: Type = float32, name: str = "LogNormal"
    ) -> None:
        self._begin(seed, dtype, name, loc, scale)

    def _log_prob(self, value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        logs = ops.log(where(value <= 0, 1, value))
        return where(value <= 0, -math.inf, normal_log_prob(logs, loc, scale) - logs)

    def _cdf(self, value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return where(value <= 0, 0, normal_cdf((ops.log(where(value <= 0, 1, value)) - loc) / scale))

    def _mean(self, loc: Tensor, scale: Tensor) -> Tensor:
        return ops.exp(loc + ops.square(scale) / 2)

    def _mode(self, loc: Tensor, scale: Tensor) -> Tensor:
        return ops.exp(loc - ops.square(scale))

    def _var(self, loc: Tensor, scale: Tensor) -> Tensor:
        return ops.expm1(ops.square(scale)) * ops.square(self._mean(loc, scale))

    def _entropy(self, loc: Tensor, scale: Tensor) -> Tensor:
        return loc + ops.log(scale) + (HALF_LOG_TAU + 0.5)

    def _draw(self, shape: Shape, loc: Tensor, scale: Tensor) -> Tensor:
        return ops.exp(loc + scale * self._normals(shape))


class HalfNormal(Family):
    """Twice the density of `Normal(mean, sd)` from 0 up. It has only `prob` and `log_prob`."""

    _domains: ClassVar = {"mean": None, "sd": POSITIVE}

    def __init__(
        self, mean: Any = None, sd: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "HalfNormal"
    ) -> None:
        self._begin(seed, dtype, name, mean, sd)

    def _log_prob(self, value: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        return where(value < 0, -math.inf, normal_log_prob(value, mean, sd) + math.log(2))
