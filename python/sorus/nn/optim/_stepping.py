"""What all optimizers do in a step: check the gradients, and run an update rule over each weight."""

from collections.abc import Callable, Sequence
from typing import Any

from sorus import _core
from sorus._errors import DTypeError, ShapeError, describe, error
from sorus.common.dtype import float32
from sorus.common.parameter import Parameter
from sorus.common.sparse_tensor import RowTensor
from sorus.common.tensor import Tensor
from sorus.ops import update_rules as rules


def checked_gradients(weights: Sequence[Parameter], gradients: Any) -> Sequence[Any]:
    """Gives the gradients, each a Tensor or a RowTensor with its weight's shape and dtype."""
    if not isinstance(gradients, (tuple, list)):
        raise error(TypeError, f"the gradients must be a tuple of Tensors, but got {describe(gradients)}.")
    if len(gradients) != len(weights):
        raise error(ShapeError, f"there are {len(weights)} parameters, but {len(gradients)} gradients.")
    for weight, gradient in zip(weights, gradients, strict=True):
        is_tensor = isinstance(gradient, (Tensor, RowTensor))
        if not is_tensor or gradient.dtype is not weight.dtype or gradient.shape != weight.shape:
            raise error(
                ShapeError if is_tensor and gradient.shape != weight.shape else DTypeError,
                f"the gradient of '{weight.name}' must be a Tensor of shape {weight.shape} and dtype "
                f"{weight.dtype}, but got {describe(gradient)}.",
            )
    return gradients


def dense(weight: Tensor, gradient: Any) -> Tensor:
    if isinstance(gradient, Tensor):
        return gradient
    return rules.dense_gradient(weight, gradient.values, gradient.indices)


def advance(rule: rules.Rule, states: Sequence[Tensor], gradient: Any, *settings: Any, lazily: bool = False) -> None:
    """Writes the next weight and state. Done `lazily`, a RowTensor changes only its own rows."""
    if not isinstance(gradient, Tensor):
        if lazily:
            rules.update_rows(rule, states, gradient.values, gradient.indices, *settings)
            return
        gradient = dense(states[0], gradient)
    if gradient.dtype is float32:
        values = rule(*states, gradient, *settings)
    else:
        values = rules.next_states(rule, states, gradient, *settings)
    for state, value in zip(states, values, strict=True):
        if value is not state:
            _core.assign(state, value)


def clear_once(flags: Parameter, versions: dict[str, int]) -> None:
    """Zeroes SGD's marks of a first step, unless nothing has written them since the last time."""
    if versions.get(flags.name) != _core.version(flags):
        _core.assign(flags, 0)
        versions[flags.name] = _core.version(flags)


def run_fused(history: _core.DeferralHistory, step: Callable[..., None], *args: Any) -> None:
    """Runs `step` as a graph even in eager mode, which makes a rule one sweep over each weight, in place."""
    tapes = _core.hide_tapes()
    try:
        history.call(step, args, {})
    finally:
        _core.show_tapes(tapes)
