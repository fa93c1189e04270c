"""Tensor's methods that draw random numbers."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Tensor, which their `self` says and mypy objects to.

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus._signatures import method
from sorus.common.generator import Generator
from sorus.ops import functional as F
from sorus.ops.operations import Cauchy, LogNormalReverse

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


class RandomMethods:
    """A part of Tensor."""

    __slots__ = ()

    multinomial = method(F.multinomial)
    random_categorical = method(F.random_categorical)
    normal_ = method(F.normal_)
    uniform_ = method(F.uniform_)
    random_ = method(F.random_)
    exponential_ = method(F.exponential_)
    bernoulli_ = method(F.bernoulli_)

    def uniform(self: Tensor, from_: float = 0.0, to: float = 1.0, generator: Generator | None = None) -> Tensor:
        """Uniform draws from [from_, to), in this Tensor's shape and dtype."""
        return F.uniform_(self.fill(0), from_, to, generator=generator)

    def bernoulli(self: Tensor, *, generator: Generator | None = None) -> Tensor:
        """Ones with the probabilities that this Tensor holds, and else zeros."""
        return F.bernoulli_(self.fill(0), self.data, generator=generator)

    def cauchy(self: Tensor, median: float = 0.0, sigma: float = 1.0) -> Tensor:
        """Cauchy draws, in this Tensor's shape and dtype."""
        return _core.cast(Cauchy(self.shape, median, sigma)(), self.dtype)

    def log_normal(self: Tensor, mean: float = 1.0, std: float = 2.0) -> Tensor:
        """Draws whose logarithms are normal with that `mean` and `std`, in this Tensor's shape and dtype."""
        return LogNormalReverse(mean, std)(self)
