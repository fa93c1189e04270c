"""`TransformedDistribution`."""

import copy
from typing import Any

from sorus import ops
from sorus._errors import describe, error
from sorus.common.tensor import Tensor
from sorus.nn.probability.bijector import Bijector
from sorus.nn.probability.distribution._family import where
from sorus.nn.probability.distribution.distribution import Distribution


class TransformedDistribution(Distribution):
    """The distribution of `bijector.forward(x)`. Further arguments of its methods go to the distribution of `x`."""

    def __init__(
        self,
        bijector: Bijector,
        distribution: Distribution,
        seed: int | None = None,
        name: str = "transformed_distribution",
    ) -> None:
        for argument, value, kind in (("bijector", bijector, Bijector), ("distribution", distribution, Distribution)):
            if not isinstance(value, kind):
                raise error(TypeError, f"the '{argument}' must be a {kind.__name__}, but got {describe(value)}.")
        if not distribution.dtype.is_floating_point:
            raise error(
                TypeError, f"the 'distribution' must have a floating-point dtype, but has {distribution.dtype}."
            )
        arguments = {"bijector": bijector, "distribution": distribution, "seed": seed, "name": name}
        super().__init__(seed, distribution.dtype, name, arguments)
        self._bijector, self._distribution = bijector, distribution
        self.default_parameters, self.parameter_names = distribution.default_parameters, distribution.parameter_names
        self.parameter_type = distribution.parameter_type

    @property
    def bijector(self) -> Bijector:
        """The map."""
        return self._bijector

    @property
    def distribution(self) -> Distribution:
        """The distribution of what is mapped."""
        return self._distribution

    @property
    def is_linear_transformation(self) -> bool:
        """Whether the map's derivative is constant."""
        return self.bijector.is_constant_jacobian

    def _log_prob(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        inner = self.distribution.log_prob(self.bijector.inverse(value), *args, **kwargs)
        return where(ops.isneginf(inner), inner, inner + self.bijector.inverse_log_jacobian(value))

    def _tail(self, own: str, other: str, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        """A falling map turns one tail into the other."""
        inverse, falling = self.bijector.inverse(value), self.bijector._falling()
        result = self.distribution(own, inverse, *args, **kwargs)
        return result if falling is None else where(falling, self.distribution(other, inverse, *args, **kwargs), result)

    def _cdf(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        return self._tail("cdf", "survival_function", value, *args, **kwargs)

    def _survival_function(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        return self._tail("survival_function", "cdf", value, *args, **kwargs)

    def _log_cdf(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        return self._tail("log_cdf", "log_survival", value, *args, **kwargs)

    def _log_survival(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        return self._tail("log_survival", "log_cdf", value, *args, **kwargs)

    def _mean(self, *args: Any, **kwargs: Any) -> Any:
        if not self.is_linear_transformation:
            raise error(ValueError, f"the mean is known only under a linear map, which {self.bijector.name} is not.")
        return self.bijector.forward(self.distribution.mean(*args, **kwargs))

    def _sample(self, *args: Any, **kwargs: Any) -> Any:
        source = self.distribution
        if self.seed:
            source = copy.copy(source)
            source._seed = self.seed
        return self.bijector.forward(source.sample(*args, **kwargs))
