"""Continuous distributions with a location and a scale."""

import math
from typing import Any, ClassVar

from sorus import _core, ops
from sorus._errors import error
from sorus.common.dtype import Type, float32
from sorus.common.tensor import Tensor
from sorus.nn.probability._parameters import POSITIVE
from sorus.nn.probability.distribution._family import HALF_LOG_TAU, Family, Shape, given, log_beta, where

_EULER = 0.5772156649015329


def normal_log_prob(value: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
    """The logarithm of the normal density."""
    return -0.5 * ops.square((value - mean) / sd) - ops.log(sd) - HALF_LOG_TAU


def normal_cdf(standard: Tensor) -> Tensor:
    """The standard normal distribution function."""
    return 0.5 * ops.erfc(standard * -math.sqrt(0.5))


def normal_divergence(mean: Tensor, sd: Tensor, mean_b: Tensor, sd_b: Tensor) -> Tensor:
    """KL(a || b) of two normal distributions."""
    log_ratio = ops.log(sd) - ops.log(sd_b)
    return 0.5 * (ops.square((mean - mean_b) / sd_b) + ops.expm1(2 * log_ratio)) - log_ratio


class _Symmetric(Family):
    """Its subclasses give the distribution function of the standard member, as `_standard_cdf`."""

    _labels: ClassVar = {"loc": "location", "sd": "standard deviation"}

    def _standard_cdf(self, standard: Tensor) -> Tensor:
        raise NotImplementedError

    def _cdf(self, value: Tensor, centre: Tensor, scale: Tensor) -> Tensor:
        return self._standard_cdf((value - centre) / scale)

    def _survival_function(self, value: Tensor, centre: Tensor, scale: Tensor) -> Tensor:
        return self._standard_cdf((centre - value) / scale)

    def _mean(self, centre: Tensor, scale: Tensor) -> Tensor:
        return centre

    _mode = _mean


class Normal(_Symmetric):
    """The Gaussian distribution."""

    _domains: ClassVar = {"mean": None, "sd": POSITIVE}
    _log_prob = staticmethod(normal_log_prob)
    _divergence = staticmethod(normal_divergence)

    def __init__(
        self, mean: Any = None, sd: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Normal"
    ) -> None:
        self._begin(seed, dtype, name, mean, sd)

    def _standard_cdf(self, standard: Tensor) -> Tensor:
        return normal_cdf(standard)

    def _sd(self, mean: Tensor, sd: Tensor) -> Tensor:
        return sd

    def _entropy(self, mean: Tensor, sd: Tensor) -> Tensor:
        return ops.log(sd) + (HALF_LOG_TAU + 0.5)

    def _draw(self, shape: Shape, mean: Tensor, sd: Tensor) -> Tensor:
        return mean + sd * self._normals(shape)


class Laplace(_Symmetric):
    """The distribution whose density is `exp(-abs(x - mean) / sd) / (2 * sd)`: `sd` is the scale."""

    _domains: ClassVar = {"mean": None, "sd": POSITIVE}

    def __init__(
        self, mean: Any = None, sd: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Laplace"
    ) -> None:
        self._begin(seed, dtype, name, mean, sd)

    def _log_prob(self, value: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
        return -ops.abs(value - mean) / scale - ops.log(2 * scale)

    def _standard_cdf(self, standard: Tensor) -> Tensor:
        tail = 0.5 * ops.exp(where(standard < 0, standard, -standard))
        return where(standard < 0, tail, 1 - tail)

    def _sd(self, mean: Tensor, scale: Tensor) -> Tensor:
        return math.sqrt(2) * scale

    def _entropy(self, mean: Tensor, scale: Tensor) -> Tensor:
        return ops.log(2 * scale) + 1

    def _divergence(self, mean: Tensor, scale: Tensor, mean_b: Tensor, scale_b: Tensor) -> Tensor:
        gap = ops.abs(mean - mean_b)
        return (gap + scale * ops.exp(-gap / scale)) / scale_b - ops.log(scale / scale_b) - 1

    def _draw(self, shape: Shape, mean: Tensor, scale: Tensor) -> Tensor:
        return mean + scale * ops.log(self._uniforms(shape) / self._uniforms(shape))


class Logistic(_Symmetric):
    """The distribution whose `cdf` is `sigmoid((x - loc) / scale)`."""

    _domains: ClassVar = {"loc": None, "scale": POSITIVE}
    loc, scale = given(0), given(1)

    def __init__(
        self, loc: Any = None, scale: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Logistic"
    ) -> None:
        self._begin(seed, dtype, name, loc, scale)

    def _log_prob(self, value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return self._log_cdf(value, loc, scale) + self._log_survival(value, loc, scale) - ops.log(scale)

    def _standard_cdf(self, standard: Tensor) -> Tensor:
        return ops.sigmoid(standard)

    def _log_cdf(self, value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return ops.logsigmoid((value - loc) / scale)

    def _log_survival(self, value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return ops.logsigmoid((loc - value) / scale)

    def _sd(self, loc: Tensor, scale: Tensor) -> Tensor:
        return scale * (math.pi / math.sqrt(3))

    def _entropy(self, loc: Tensor, scale: Tensor) -> Tensor:
        return ops.log(scale) + 2

    def _draw(self, shape: Shape, loc: Tensor, scale: Tensor) -> Tensor:
        chances = self._uniforms(shape)
        return loc + scale * (ops.log(chances) - ops.log1p(-chances))


class Cauchy(_Symmetric):
    """The distribution with its median at `loc` and its quartiles `scale` from there. It has no mean or variance."""

    _domains: ClassVar = {"loc": None, "scale": POSITIVE}
    loc, scale = given(0), given(1)

    def __init__(
        self, loc: Any = None, scale: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Cauchy"
    ) -> None:
        self._begin(seed, dtype, name, loc, scale)

    def _log_prob(self, value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return -ops.log1p(ops.square((value - loc) / scale)) - ops.log(math.pi * scale)

    def _standard_cdf(self, standard: Tensor) -> Tensor:
        return ops.atan2(ops.ones_like(standard), -standard) / math.pi

    def _mean(self, centre: Tensor, scale: Tensor) -> Tensor:
        raise error(ValueError, "a Cauchy distribution has no mean, variance or standard deviation.")

    _sd = _mean

    def _entropy(self, loc: Tensor, scale: Tensor) -> Tensor:
        return ops.log(4 * math.pi * scale)

    def _divergence(self, loc: Tensor, scale: Tensor, loc_b: Tensor, scale_b: Tensor) -> Tensor:
        return ops.log1p((ops.square(scale - scale_b) + ops.square(loc - loc_b)) / (4 * scale * scale_b))

    def _draw(self, shape: Shape, loc: Tensor, scale: Tensor) -> Tensor:
        return loc + scale * ops.tan(math.pi * (self._uniforms(shape) - 0.5))


class StudentT(Family):
    """Student's distribution with `df` degrees of freedom, moved by `mean` and stretched by `sd`."""

    _domains: ClassVar = {"df": POSITIVE, "mean": None, "sd": POSITIVE}

    def __init__(
        self,
        df: Any = None,
        mean: Any = None,
        sd: Any = None,
        seed: int | None = None,
        dtype: Type = float32,
        name: str = "StudentT",
    ) -> None:
        self._begin(seed, dtype, name, df, mean, sd)

    def _log_norm(self, df: Tensor, scale: Tensor) -> Tensor:
        return ops.log(scale * ops.sqrt(df)) + log_beta(df / 2, ops.full_like(df, 0.5))

    def _log_prob(self, value: Tensor, df: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
        return -(df + 1) / 2 * ops.log1p(ops.square((value - mean) / scale) / df) - self._log_norm(df, scale)

    def _cdf(self, value: Tensor, df: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
        tail = 0.5 * _core.betainc(df / 2, ops.full_like(df, 0.5), df / (df + ops.square((value - mean) / scale)))
        return where(value < mean, tail, 1 - tail)

    def _mean(self, df: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
        return where(df > 1, mean, math.nan)

    def _mode(self, df: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
        return mean

    def _var(self, df: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
        return where(df > 1, where(df > 2, ops.square(scale) * df / (df - 2), math.inf), math.nan)

    def _entropy(self, df: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
        return (df + 1) / 2 * (ops.digamma((df + 1) / 2) - ops.digamma(df / 2)) + self._log_norm(df, scale)

    def _draw(self, shape: Shape, df: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
        return mean + scale * self._normals(shape) * ops.sqrt(df / 2 / self._gammas(shape, df / 2))


class Gumbel(Family):
    """The distribution of maxima, whose `cdf` is `exp(-exp((loc - x) / scale))`."""

    _domains: ClassVar = {"loc": None, "scale": POSITIVE}
    loc, scale = given(0), given(1)

    def __init__(self, loc: Any, scale: Any, seed: int = 0, dtype: Type = float32, name: str = "Gumbel") -> None:
        self._begin(seed, dtype, name, loc, scale)

    def _log_prob(self, value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return (loc - value) / scale + self._log_cdf(value, loc, scale) - ops.log(scale)

    def _log_cdf(self, value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return -ops.exp((loc - value) / scale)

    def _mean(self, loc: Tensor, scale: Tensor) -> Tensor:
        return loc + _EULER * scale

    def _mode(self, loc: Tensor, scale: Tensor) -> Tensor:
        return loc

    def _sd(self, loc: Tensor, scale: Tensor) -> Tensor:
        return scale * (math.pi / math.sqrt(6))

    def _entropy(self, loc: Tensor, scale: Tensor) -> Tensor:
        return ops.log(scale) + (1 + _EULER)

    def _divergence(self, loc: Tensor, scale: Tensor, loc_b: Tensor, scale_b: Tensor) -> Tensor:
        ratio, gap = scale / scale_b, (loc - loc_b) / scale_b
        return gap + _EULER * (ratio - 1) + ops.expm1(ops.lgamma(ratio + 1) - gap) - ops.log(ratio)

    def _draw(self, shape: Shape, loc: Tensor, scale: Tensor) -> Tensor:
        return loc - scale * ops.log(-ops.log(self._uniforms(shape)))


class Uniform(Family):
    """The distribution that is even between `low` and `high`."""

    _domains: ClassVar = {"low": None, "high": None}
    low, high = given(0), given(1)

    def __init__(
        self, low: Any = None, high: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Uniform"
    ) -> None:
        self._begin(seed, dtype, name, low, high)
        if low is not None and high is not None and not (self.low < self.high).all():
            raise error(ValueError, f"the 'low' must be less than the 'high', but got {low} and {high}.")

    def _prob(self, value: Tensor, low: Tensor, high: Tensor) -> Tensor:
        return where((value < low) | (value > high), 0, 1 / (high - low))

    def _cdf(self, value: Tensor, low: Tensor, high: Tensor) -> Tensor:
        return ops.clamp((value - low) / (high - low), 0, 1)

    def _mean(self, low: Tensor, high: Tensor) -> Tensor:
        return (low + high) / 2

    def _var(self, low: Tensor, high: Tensor) -> Tensor:
        return ops.square(high - low) / 12

    def _entropy(self, low: Tensor, high: Tensor) -> Tensor:
        return ops.log(high - low)

    def _divergence(self, low: Tensor, high: Tensor, low_b: Tensor, high_b: Tensor) -> Tensor:
        return where((low_b <= low) & (high <= high_b), ops.log((high_b - low_b) / (high - low)), math.inf)

    def _draw(self, shape: Shape, low: Tensor, high: Tensor) -> Tensor:
        return low + (high - low) * self._uniforms(shape)
