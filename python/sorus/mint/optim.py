"""The optimizers of `experimental.optim`, with the state that `mint`'s checkpoints hold."""

from collections.abc import Sequence

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.experimental import optim
from sorus.experimental.optim.optimizer import BuiltInOptimizer, Group, Rows
from sorus.nn.optim._stepping import advance
from sorus.ops import update_rules as rules

__all__ = ["SGD", "Adam", "AdamW", "FusedAdamW"]


class SGD(optim.SGD):
    """Gradient descent. `dampening` weakens each gradient after the first as it joins the velocity."""

    _slots = ("momentum_buf",)
    _step_name = "step_t"

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        if not (group["momentum"] and group["dampening"]):
            super()._update_group(group, rows, rate, step)
            return
        share = _core.select(step == 1, 1.0, 1.0 - group["dampening"])
        for states, gradient in rows:
            dampened = gradient * _core.cast(share, gradient.dtype)
            advance(rules.momentum, states, dampened, rate, group["momentum"], group["nesterov"])


class _LeanState(BuiltInOptimizer):
    def _no_steps(self) -> Tensor:
        return Tensor([float(self._count_at_start)])

    def _new_slot(self, slot: str, group: Group) -> Sequence[Parameter]:
        """Without `amsgrad` nothing reads the peaks, so the second moments stand in for them."""
        if slot == "max_exp_avg_sq" and not group["amsgrad"]:
            return [self._params[f"exp_avg_sq.{weight.name}"] for weight in group["params"]]
        return super()._new_slot(slot, group)

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        if group["amsgrad"] and any(states[2] is states[3] for states, _ in rows):
            raise error(ValueError, "the 'amsgrad' cannot be turned on after its group was made.")
        super()._update_group(group, rows, rate, step)


class Adam(_LeanState, optim.Adam):
    """Divides the average gradient by the root of the average squared one, or with `amsgrad` of its peak."""

    _corrects_before_eps = True


class AdamW(_LeanState, optim.AdamW):
    """Adam, whose decay multiplies the weight by `1 - lr * weight_decay` and stays out of the moments."""

    _count_at_start = -1


class FusedAdamW(AdamW):
    """AdamW, whose step is always fused."""


__getattr__ = missing_names(__name__)
