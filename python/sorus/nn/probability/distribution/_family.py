"""The base of the built-in distributions, whose formulas get their parameters as tensors of one shape and dtype."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from sorus import _core, ops
from sorus._errors import describe, error
from sorus.common.dtype import Type, float32, float64, require_dtype
from sorus.common.tensor import Tensor
from sorus.nn._checks import whole_number
from sorus.nn.probability._parameters import ArgumentError, Domain, printed
from sorus.nn.probability.distribution.distribution import Distribution
from sorus.ops._streams import next_key

Shape = tuple[int, ...]

HALF_LOG_TAU = math.log(math.tau) / 2
_OF_A_VALUE = ("prob", "log_prob", "cdf", "log_cdf", "survival_function", "log_survival")


def given(position: int) -> Any:
    """A property for one of the constructor's parameters."""
    return property(lambda self: self.default_parameters[position], doc="As given to the constructor, or None.")


def where(condition: Tensor, chosen: Any, other: Any) -> Tensor:
    """A choice between tensors or numbers."""
    return _core.select(condition, chosen, other)


def log_beta(first: Tensor, second: Tensor) -> Tensor:
    """The logarithm of the beta function."""
    return ops.lgamma(first) + ops.lgamma(second) - ops.lgamma(first + second)


class Family(Distribution):
    """A subclass lists its parameters in `_domains`, and defines `_draw` and `_divergence` besides its formulas."""

    _domains: ClassVar[Mapping[str, Domain | None]]
    _discrete: ClassVar[bool] = False
    _aliases: ClassVar[dict[str, str]] = {}  # keywords that the methods take besides the parameters' names
    _labels: ClassVar[dict[str, str]] = {}  # how parameters are printed

    def _begin(self, seed: int | None, dtype: Type, name: str, *values: Any) -> None:
        parameters = dict(zip(self._domains, values, strict=True))
        arguments = {**parameters, "seed": seed, "dtype": dtype, "name": name, "param_dict": parameters}
        Distribution.__init__(self, seed, dtype, name, arguments)
        if require_dtype(dtype).is_complex or not (self._discrete or dtype.is_floating_point):
            raise error(TypeError, f"the 'dtype' must be a floating-point type, but got {dtype}.")
        for key, value in parameters.items():
            setattr(self, f"_{key}_value", self._add_parameter(value, key, self._domains[key]))

    def _arranged(self, args: tuple[Any, ...], kwargs: dict[str, Any], names: list[str]) -> list[Any]:
        found = dict(zip(names, args, strict=False))
        for keyword, value in kwargs.items():
            key = self._aliases.get(keyword, keyword)
            key = key.removesuffix("_a") if key not in names else key
            if key not in names or key in found:
                raise error(TypeError, f"the argument '{keyword}' is repeated, or is none of {names}.")
            found[key] = value
        if len(args) > len(names):
            raise error(TypeError, f"the further arguments are {names}, but got {len(args)} of them.")
        return [found.get(name) for name in names]

    def _resolved(self, values: list[Any]) -> tuple[Tensor, ...]:
        parameters = self._check_param_type(*values)
        return parameters if isinstance(parameters, tuple) else (parameters,)

    def _evaluate(self, function: str, /, *args: Any, **kwargs: Any) -> Any:
        names = self.parameter_names
        if function == "get_dist_type":
            return next(base.__name__ for base in type(self).__mro__ if "_domains" in vars(base))
        if function in ("kl_loss", "cross_entropy"):
            return self._compare(function, *args, **kwargs)
        if function == "sample":
            shape, *values = self._arranged(args, kwargs, ["shape", *names])
            return self._sampled(() if shape is None else shape, self._resolved(values))
        leading = []
        if function in _OF_A_VALUE:
            leading, args = [self._check_value(args[0], "value").astype(self.parameter_type)], args[1:]
        parameters = self._resolved(self._arranged(args, kwargs, names))
        if function == "get_dist_args":
            return parameters
        result = super()._evaluate(function, *leading, *parameters)
        return result if self._discrete or self.dtype is float32 else result.astype(self.dtype)

    def _compare(self, function: str, dist: str, /, *args: Any, **kwargs: Any) -> Any:
        if dist != self.get_dist_type():
            raise error(ArgumentError, f"the 'dist' must be '{self.get_dist_type()}', but got {describe(dist)}.")
        others = [f"{name}_b" for name in self.parameter_names]
        values = self._arranged(args, kwargs, [*others, *self.parameter_names])
        if absent := [name for name, value in zip(others, values, strict=False) if value is None]:
            raise error(TypeError, f"the other distribution's {absent} must be given.")
        if not hasattr(self, "_divergence"):
            return super()._evaluate(function)
        own = self._resolved(values[len(others) :])
        divergence = super()._evaluate("divergence", *own, *self._resolved(values[: len(others)]))
        return divergence if function == "kl_loss" else divergence + super()._evaluate("entropy", *own)

    def _sampled(self, shape: Any, parameters: tuple[Tensor, ...]) -> Any:
        if not isinstance(shape, (tuple, list)):
            raise error(TypeError, f"the 'shape' must be a tuple, but got {describe(shape)}.")
        if not hasattr(self, "_draw"):
            return super()._evaluate("sample")
        whole = (*(whole_number(size, "shape", 0) for size in shape), *parameters[0].shape)
        return super()._evaluate("draw", whole, *parameters).astype(self.dtype)

    def _key(self) -> tuple[int, int] | None:
        return next_key(self.seed or None)

    def _normals(self, shape: Shape) -> Tensor:
        return _core.normal(shape, float64 if self.parameter_type is float64 else float32, self._key())

    def _uniforms(self, shape: Shape) -> Tensor:
        """Draws from (0, 1), in float64 so that their transforms reach far into the tails."""
        return _core.maximum(_core.uniform(shape, float64, self._key()), 2.0**-54)

    def _gammas(self, shape: Shape, concentration: Tensor) -> Tensor:
        spread = ops.broadcast_to(ops.stop_gradient(concentration).astype(float64), shape)
        return _core.maximum(_core.random_gamma(spread, self._key()), 1e-300)

    def extend_repr(self) -> str:
        labels = [self._labels.get(name, name) for name in self.parameter_names]
        return printed(self.broadcast_shape, **dict(zip(labels, self.default_parameters, strict=True)))
