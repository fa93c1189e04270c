"""Random numbers. A `seed` picks a repeatable sequence of draws, apart from the one that `set_seed` fixes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type, float32, float64, int32, int64, require_dtype
from sorus.ops._arguments import (
    Operand,
    Shape,
    as_fraction,
    as_int,
    as_ints,
    broadcast_shapes,
    require_rank,
    require_tensor,
    unpacked,
)
from sorus.ops._streams import next_key
from sorus.ops.arithmetic import cast

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def rand(*size: Shape, dtype: Type | None = None, seed: int | None = None) -> Tensor:
    """Uniform draws from [0, 1)."""
    return _core.uniform(unpacked(size), dtype or float32, next_key(seed))


def randn(*size: Shape, dtype: Type | None = None, seed: int | None = None) -> Tensor:
    """Standard normal draws."""
    return _core.normal(unpacked(size), dtype or float32, next_key(seed))


def rand_like(input: Tensor, seed: int | None = None, *, dtype: Type | None = None) -> Tensor:
    """`rand` in the shape of `input`, and in its dtype unless told otherwise."""
    return _core.uniform(require_tensor(input).shape, dtype or input.dtype, next_key(seed))


def randn_like(input: Tensor, seed: int | None = None, *, dtype: Type | None = None) -> Tensor:
    """`randn` in the shape of `input`, in float32 unless told otherwise."""
    return _core.normal(require_tensor(input).shape, dtype or float32, next_key(seed))


def randint(low: int, high: int, size: Shape, seed: int | None = None, *, dtype: Type | None = None) -> Tensor:
    """Integers drawn evenly from [low, high), in int64 unless told otherwise."""
    return _core.randint(size, low, high, dtype or int64, next_key(seed))


def standard_normal(shape: Shape, seed: int | None = None) -> Tensor:
    """Standard normal draws, in float32."""
    return _core.normal(shape, float32, next_key(seed))


def _covering(shape: Shape, *parameters: Operand) -> tuple[int, ...]:
    """`shape`, broadcast against a distribution's parameters, so that no two elements share a draw."""
    return broadcast_shapes(as_ints(shape, "shape"), *(getattr(each, "shape", ()) for each in parameters))


def normal(shape: Shape, mean: Operand, stddev: Operand, seed: int | None = None) -> Tensor:
    """Normal draws in float32; `mean` and `stddev` broadcast against `shape`."""
    draws = _core.normal(_covering(shape, mean, stddev), float32, next_key(seed))
    return _core.cast(draws * stddev + mean, float32)


def uniform(shape: Shape, minval: Operand, maxval: Operand, seed: int | None = None, dtype: Type = float32) -> Tensor:
    """Uniform draws from [minval, maxval). With an integer `dtype` the bounds are single integers."""
    if not require_dtype(dtype).is_floating_point:
        return _core.randint(shape, as_int(minval, "minval"), as_int(maxval, "maxval"), dtype, next_key(seed))
    draws = _core.uniform(_covering(shape, minval, maxval), dtype, next_key(seed))
    return _core.cast(draws * (maxval - minval) + minval, dtype)


def bernoulli(input: Tensor, p: Operand = 0.5, seed: int | None = None) -> Tensor:
    """Ones with probability `p`, else zeros. `input` gives only the shape and dtype."""
    shape = require_tensor(input).shape
    chance = _core.broadcast_to(cast(p, float64), shape)
    if not _core.all((chance >= 0) & (chance <= 1), None, False):
        raise error(ValueError, f"the 'p' must be in [0, 1], but got {p}.")
    return _core.cast(_core.uniform(shape, float64, next_key(seed)) < chance, input.dtype)


def randperm(n: int, seed: int = 0, offset: int = 0, dtype: Type = int64) -> Tensor:
    """0 to `n - 1` in random order. A positive `seed` or `offset` fixes the order; otherwise each call draws anew."""
    fixed = as_int(seed, "seed", at_least=-1) > 0 or as_int(offset, "offset", at_least=0) > 0
    draws = _core.uniform(as_int(n, "n", at_least=0), float64, (max(seed, 0), offset) if fixed else None)
    return _core.cast(_core.sort(draws, 0, False)[1], dtype)


def _count_at_most(ascending: Tensor, targets: Tensor) -> Tensor:
    """For each target, how many entries of its row of `ascending` do not exceed it, found by bisection."""
    length = ascending.shape[-1]
    counts = _core.full(targets.shape, 0, int64)
    for power in reversed(range(length.bit_length())):
        trial = _core.minimum(counts + 2**power, length)
        counts = _core.select(_core.gather_elements(ascending, trial - 1, -1) <= targets, trial, counts)
    return counts


def multinomial(input: Tensor, num_samples: int, replacement: bool = True, seed: int | None = None) -> Tensor:
    """Draws int32 positions along the last axis, with chances in proportion to the weights in `input`."""
    weights = _core.cast(_core.stop_gradient(require_rank(input, "input", 1, 2)), float64)
    count = as_int(num_samples, "num_samples", at_least=1)
    if not _core.all(_core.isfinite(weights) & (weights >= 0), None, False):
        raise error(ValueError, f"the weights must be finite and not negative, but got {input}.")
    needed = 1 if replacement else count
    if _core.any(_core.sum(_core.cast(weights > 0, int64), -1, False) < needed, None, False):
        raise error(ValueError, f"each row needs at least {needed} positive weights, but got {input}.")
    if replacement:
        running = _core.cumsum(weights, -1)
        targets = _core.uniform((*input.shape[:-1], count), float64, next_key(seed)) * running[..., -1:]
        return _core.cast(_count_at_most(running, targets), int32)
    # Of exponential clocks that run at these rates, the first to ring are a draw without replacement.
    waits = -_core.log(_core.uniform(input.shape, float64, next_key(seed))) / weights
    return _core.cast(_core.top_k(waits, count, -1, False)[1], int32)


def dropout(input: Tensor, p: float = 0.5, training: bool = True, seed: int | None = None) -> Tensor:
    """In training, zeroes each element with probability `p` and scales the others by `1 / (1 - p)`."""
    if as_fraction(p, "p") == 0 or not training:
        return require_tensor(input)
    return _core.dropout(input, p, next_key(seed))[0]


__all__ = [
    "bernoulli", "dropout", "multinomial", "normal", "rand", "rand_like", "randint", "randn", "randn_like", "randperm",
    "standard_normal", "uniform",
]  # fmt: skip
