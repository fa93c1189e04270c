"""The parts of networks that `sorus.mint` offers at its top level."""

from __future__ import annotations

from typing import Any

from sorus import _core
from sorus.common.dtype import Type
from sorus.common.tensor import Tensor
from sorus.mint.nn.functional import conv2d
from sorus.ops._arguments import (
    require_rank,
    require_shape,
    require_tensor,
)


def softmax(input: Tensor, dim: int, *, dtype: Type | None = None) -> Tensor:
    """Exponentials that sum to one along an axis, after any cast to `dtype`."""
    return _core.softmax(input if dtype is None else _core.cast(input, dtype), dim)


def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    """Convolves a (time, batch, channels) `input` along time with a (width, in, out) `weight`."""
    series = _core.permute(require_rank(input, "input", 3), (1, 2, 0))
    kernels = _core.permute(require_rank(weight, "weight", 3), (2, 1, 0))
    return _core.permute(_core.conv(series, kernels, bias, (1,), ((pad,), (pad,)), (1,), 1), (2, 0, 1))


def batch_norm_stats(input: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    """The mean of each channel, on axis 1, and the inverse of its biased standard deviation."""
    axes = (0, *range(2, require_rank(input, "input", at_least=2).ndim))
    return _core.mean(input, axes, False), _core.rsqrt(_core.variance(input, axes, False, 0.0) + eps)


def batch_norm_elemt(
    input: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    mean: Tensor | None = None,
    invstd: Tensor | None = None,
    eps: float = 1e-05,
) -> Tensor:
    """`(input - mean) * invstd * weight + bias` for each channel. `invstd` already holds `eps`."""
    del eps

    def spread(values: Any, argument: str) -> Tensor:
        return _core.reshape(require_shape(values, argument, input.shape[1:2]), (-1, *[1] * (input.ndim - 2)))

    result = (require_rank(input, "input", at_least=2) - spread(mean, "mean")) * spread(invstd, "invstd")
    if weight is not None:
        result = result * spread(weight, "weight")
    return _core.cast(result if bias is None else result + spread(bias, "bias"), input.dtype)


def batch_norm_gather_stats_with_counts(
    input: Tensor,
    mean: Tensor,
    invstd: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    momentum: float = 0.1,
    eps: float = 1e-05,
    counts: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Merges rows of `batch_norm_stats`, each over `counts` values, and updates the running statistics with them.

    Without `counts`, each row is over as many values as a channel of `input` has.
    """
    parts, channels = require_rank(mean, "mean", 2).shape
    if counts is None:
        counts = _core.full(parts, require_tensor(input).size // channels, None)
    sizes = _core.cast(require_shape(counts, "counts", (parts,)), mean.dtype)[:, None]
    total = sizes.sum()
    centre = (sizes * mean).sum(0) / total
    within = require_shape(invstd, "invstd", mean.shape) ** -2 - eps
    squares = (sizes * (within + (mean - centre) ** 2)).sum(0)
    for running, latest in ((running_mean, centre), (running_var, squares / (total - 1))):
        if running is not None:
            _core.assign(running, _core.stop_gradient(running + momentum * (latest - running)))
    return centre, _core.rsqrt(squares / total + eps)


__all__ = [
    "batch_norm_elemt", "batch_norm_gather_stats_with_counts", "batch_norm_stats", "conv2d", "conv_tbc", "softmax",
]  # fmt: skip
