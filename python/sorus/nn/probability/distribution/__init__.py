"""Probability distributions. Each is a Cell, whose methods also take its parameters as further arguments."""

from sorus._compat.missing import missing_names
from sorus.nn.probability.distribution.discrete import Bernoulli, Categorical, Geometric, Poisson
from sorus.nn.probability.distribution.distribution import Distribution
from sorus.nn.probability.distribution.positive import Beta, Exponential, Gamma, HalfNormal, LogNormal
from sorus.nn.probability.distribution.real import Cauchy, Gumbel, Laplace, Logistic, Normal, StudentT, Uniform
from sorus.nn.probability.distribution.transformed_distribution import TransformedDistribution

__all__ = [
    "Bernoulli", "Beta", "Categorical", "Cauchy", "Distribution", "Exponential", "Gamma", "Geometric", "Gumbel",
    "HalfNormal", "Laplace", "LogNormal", "Logistic", "Normal", "Poisson", "StudentT", "TransformedDistribution",
    "Uniform",
]  # fmt: skip
__getattr__ = missing_names(__name__)
