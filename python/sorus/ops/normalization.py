"""Normalisations to zero mean and unit variance, followed by a learnt scale and shift."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.ops._arguments import Ints, as_ints, require_tensor

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def layer_norm(
    input: Tensor, normalized_shape: Ints, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-05
) -> Tensor:
    """Normalises over the last axes, which must have `normalized_shape`."""
    sizes = as_ints(normalized_shape, "normalized_shape")
    if not sizes or require_tensor(input).shape[-len(sizes) :] != sizes:
        raise error(ValueError, f"the input's shape must end with 'normalized_shape' {sizes}, but got {input.shape}.")
    return _core.layer_norm(input, weight, bias, -len(sizes), eps)


def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-05
) -> Tensor:
    """Normalises each sample over each group of channels, on axis 1, together with the axes after it."""
    return _core.group_norm(input, weight, bias, num_groups, eps)


def batch_norm(
    input_x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-05,
) -> Tensor:
    """Normalises each channel, on axis 1, by the running statistics.

    In training it uses the batch's statistics, and moves the running ones toward them by `momentum`.
    """
    return _core.batch_norm(input_x, weight, bias, running_mean, running_var, training, momentum, eps)


__all__ = ["batch_norm", "group_norm", "layer_norm"]
