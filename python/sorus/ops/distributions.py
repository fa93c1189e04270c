"""The less common distributions, random activations, and samplers of candidate classes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type, bool_, float32, float64, int32, int64
from sorus.ops._arguments import Operand, Shape, as_axis, as_int, as_ints, as_number, require_rank, require_tensor
from sorus.ops._precision import floating
from sorus.ops._streams import Seed, fixed_key, next_key
from sorus.ops.arithmetic import cast
from sorus.ops.sampling import covering, real_dtype, standard_exponential

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _spread(parameter: Operand, shape: tuple[int, ...]) -> Tensor:
    return _core.broadcast_to(_core.stop_gradient(cast(parameter, float64)), shape)


def _before(shape: Shape, parameter: Tensor) -> tuple[int, ...]:
    return (*(as_int(size, "shape", at_least=0) for size in as_ints(shape, "shape")), *parameter.shape)


def gamma(shape: Shape, alpha: Operand, beta: Operand, seed: Seed = None) -> Tensor:
    """Gamma draws in float32, of shape `alpha` and scale `beta`, which broadcast against `shape`."""
    return _core.cast(_core.random_gamma(_spread(alpha, covering(shape, alpha, beta)), next_key(seed)) * beta, float32)


def random_gamma(shape: Shape, alpha: Tensor, seed: Seed = None) -> Tensor:
    """Gamma draws at unit scale, in the dtype of `alpha`, whose axes follow those of `shape`."""
    draws = _core.random_gamma(_spread(alpha, _before(shape, require_tensor(alpha, "alpha"))), next_key(seed))
    return _core.cast(draws, alpha.dtype if alpha.dtype.is_floating_point else float32)


def poisson(shape: Shape, mean: Operand, seed: Seed = None) -> Tensor:
    """Poisson draws in int32; `mean` broadcasts against `shape`."""
    return _core.cast(_core.random_poisson(_spread(mean, covering(shape, mean)), next_key(seed)), int32)


def random_poisson(shape: Shape, rate: Tensor, seed: Seed = None, dtype: Type = float32) -> Tensor:
    """Poisson draws, where the axes of `rate` follow those of `shape`."""
    rates = _spread(rate, _before(shape, require_tensor(rate, "rate")))
    return _core.cast(_core.random_poisson(rates, next_key(seed)), dtype)


def standard_laplace(shape: Shape, seed: Seed = None) -> Tensor:
    """Laplace draws around zero at unit scale, in float32."""
    centred = _core.uniform(shape, float32, next_key(seed)) * 2 - 1 + 2.0**-24  # never at either end
    return -_core.sign(centred) * _core.log1p(-_core.abs(centred))


def laplace(shape: Shape, mean: Operand, lambda_param: Operand, seed: Seed = None) -> Tensor:
    """Laplace draws in float32; `mean` and the scale `lambda_param` broadcast against `shape`."""
    return _core.cast(standard_laplace(covering(shape, mean, lambda_param), seed) * lambda_param + mean, float32)


def truncated_normal(
    shape: tuple[int, ...], mean: Operand, deviation: Operand, low: Operand, high: Operand, seed: Seed
) -> Tensor:
    """Normal draws within bounds, in float64. The parameters broadcast to `shape`."""
    centre, scale = _spread(mean, shape), _spread(deviation, shape)
    lowest, highest = ((_spread(bound, shape) - centre) / scale for bound in (low, high))
    return _core.truncated_normal(lowest, highest, next_key(seed)) * scale + centre


def gumbel_softmax(logits: Tensor, tau: float = 1.0, hard: bool = False, dim: int = -1) -> Tensor:
    """A softmax of noisy logits at temperature `tau`. With `hard` it is one-hot, but keeps the soft gradient."""
    floating(logits, "logits")
    if not as_number(tau, "tau") > 0:
        raise error(ValueError, f"the 'tau' must be positive, but got {tau}.")
    axis = as_axis(dim, logits.ndim, "dim")
    soft = _core.softmax((logits - _core.log(standard_exponential(logits.shape, logits.dtype, None))) / tau, axis)
    if hard:
        winners = _core.one_hot(_core.argmax(soft, axis, False), logits.shape[axis], 1.0, 0.0, axis)
        soft = winners + (soft - _core.stop_gradient(soft))
    return _core.cast(soft, logits.dtype)


def rrelu(input: Tensor, lower: float = 1.0 / 8, upper: float = 1.0 / 3) -> Tensor:
    """Scales each negative element by a slope of its own, drawn evenly from [lower, upper)."""
    floating(input)
    if not as_number(lower, "lower") <= as_number(upper, "upper"):
        raise error(ValueError, f"the 'lower' must not exceed 'upper', but got {lower} and {upper}.")
    slopes = _core.uniform(input.shape, real_dtype(input.dtype), None) * (upper - lower) + lower
    return _core.select(input < 0, input * _core.cast(slopes, input.dtype), input)


def require_classes(true_classes: Tensor, num_true: int) -> Tensor:
    """Gives back integers of shape (batch, num_true)."""
    if require_rank(true_classes, "true_classes", 2).dtype not in (int32, int64):
        raise error(TypeError, f"the 'true_classes' must be int32 or int64, but got {true_classes.dtype}.")
    if true_classes.shape[1] != as_int(num_true, "num_true"):
        raise error(ValueError, f"the 'true_classes' must have {num_true} columns, but got {true_classes.shape}.")
    return true_classes


def _expected_counts(chances: Tensor, tries: Tensor, num_sampled: int) -> Tensor:
    """Where repeats were drawn again, a class counts once if any of the tries found it."""
    found = -_core.expm1(tries * _core.log1p(-chances))
    return _core.cast(_core.select(tries == num_sampled, chances * num_sampled, found), float32)


def uniform_candidate_sampler(
    true_classes: Tensor,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int = 0,
    remove_accidental_hits: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """Draws classes evenly from [0, range_max). Gives them, and the expected counts of the true and the drawn.

    `remove_accidental_hits` avoids the true classes, if enough others remain. A positive `seed` fixes the draws.
    """
    classes = require_classes(true_classes, num_true)
    count, allowed = as_int(range_max, "range_max", at_least=1), None
    if remove_accidental_hits:
        taken = _core.select((classes >= 0) & (classes < count), classes, count)
        free = _core.scatter(
            _core.full(count + 1, True, bool_), (taken,), _core.full(taken.shape, False, bool_), 0, "set"
        )
        others = _core.nonzero(free[:-1])[:, 0]
        allowed = others if len(others) >= (num_sampled if unique else 1) else None
    drawn, tries = _core.candidates(
        num_sampled, count if allowed is None else len(allowed), False, unique, fixed_key(seed)
    )
    expected = _expected_counts(_core.full((), 1 / count, float64), tries, num_sampled)
    drawn = _core.cast(drawn if allowed is None else allowed[drawn], classes.dtype)
    return (
        drawn,
        _core.copy(_core.broadcast_to(expected, classes.shape)),
        _core.copy(_core.broadcast_to(expected, drawn.shape)),
    )


def log_uniform_candidate_sampler(
    true_classes: Tensor,
    num_true: int = 1,
    num_sampled: int = 5,
    unique: bool = True,
    range_max: int = 5,
    seed: int = 0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Like `uniform_candidate_sampler`, with chances in proportion to `log((class + 2) / (class + 1))`."""
    classes = require_classes(true_classes, num_true)
    drawn, tries = _core.candidates(num_sampled, range_max, True, unique, fixed_key(seed))
    of_true, of_drawn = (
        _expected_counts(_core.log1p(1 / (_core.cast(each, float64) + 1)) / math.log1p(range_max), tries, num_sampled)
        for each in (classes, drawn)
    )
    return _core.cast(drawn, classes.dtype), of_true, of_drawn


__all__ = [
    "gamma", "gumbel_softmax", "laplace", "log_uniform_candidate_sampler", "poisson", "random_gamma", "random_poisson",
    "rrelu", "standard_laplace", "uniform_candidate_sampler",
]  # fmt: skip
