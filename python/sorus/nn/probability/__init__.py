"""Probability distributions, and the invertible maps that make new ones of them."""

from sorus._compat.missing import missing_names
from sorus.nn.probability import bijector, distribution

__all__ = ["bijector", "distribution"]
__getattr__ = missing_names(__name__)
