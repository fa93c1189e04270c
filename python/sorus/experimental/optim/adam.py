"""Adam and its relatives."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from sorus import _core
from sorus._compat.missing import missing_names
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.experimental.optim.optimizer import BuiltInOptimizer, Group, Rows
from sorus.nn.optim._settings import read_pair
from sorus.nn.optim._stepping import advance
from sorus.ops.update_rules import Setting, States

__all__ = ["Adam", "AdamW", "Adamax", "NAdam", "RAdam"]


def _bias(beta: float, step: Tensor) -> Tensor:
    """`1 - beta ** step`, without the loss of digits."""
    return -_core.expm1(step * (math.log(beta) if beta else -math.inf))


def _moments(m: Tensor, v: Tensor, g: Tensor, beta1: float, beta2: float) -> States:
    return m * beta1 + g * (1 - beta1), v * beta2 + g * g * (1 - beta2)


def _adam(
    w: Tensor,
    m: Tensor,
    v: Tensor,
    peak: Tensor,
    g: Tensor,
    lr: Setting,
    kept: Setting,
    beta1: float,
    beta2: float,
    eps: Setting,
    amsgrad: bool,
) -> States:
    m, v = _moments(m, v, g, beta1, beta2)
    peak = _core.maximum(peak, v) if amsgrad else peak
    return w * kept - m * lr / (_core.sqrt(peak if amsgrad else v) + eps), m, v, peak


def _ada_max(
    w: Tensor, m: Tensor, peak: Tensor, g: Tensor, lr: Setting, beta1: float, beta2: float, eps: float
) -> States:
    m, peak = m * beta1 + g * (1 - beta1), _core.maximum(peak * beta2, _core.abs(g) + eps)
    return w - m * lr / peak, m, peak


def _nadam(
    w: Tensor,
    m: Tensor,
    v: Tensor,
    product: Tensor,
    g: Tensor,
    lr: Setting,
    mu: Setting,
    next_mu: Setting,
    bias2: Setting,
    beta1: float,
    beta2: float,
    eps: float,
) -> States:
    (m, v), product = _moments(m, v, g, beta1, beta2), product * mu
    direction = g * ((1 - mu) / (1 - product)) + m * (next_mu / (1 - product * next_mu))
    return w - direction * lr / (_core.sqrt(v / bias2) + eps), m, v, product


def _radam(
    w: Tensor, m: Tensor, v: Tensor, g: Tensor, lr: Setting, factor: Tensor, beta1: float, beta2: float, eps: float
) -> States:
    m, v = _moments(m, v, g, beta1, beta2)
    return w - m * lr * _core.select(factor > 0, factor / (_core.sqrt(v) + eps), 1), m, v


class _TwoMoments(BuiltInOptimizer):
    _slots: ClassVar[tuple[str, ...]] = ("exp_avg", "exp_avg_sq")
    _step_name = "step_t"

    def __init__(self, params: Iterable[Any], lr: float, betas: tuple[float, float], **others: Any) -> None:
        super().__init__(params, lr=lr, betas=read_pair(betas, "betas", "[0, 1)", "[0, 1)"), **others)


class Adam(_TwoMoments):
    """Divides the average gradient by the root of the average squared one, or with `amsgrad` of its peak."""

    _slots = ("exp_avg", "exp_avg_sq", "max_exp_avg_sq")
    _step_name = "state_step"
    # PyTorch adds eps to the root after the correction for bias, and MindSpore's Adam before it.
    _corrects_before_eps = False

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr, betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad, maximize=maximize)

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        beta1, beta2 = group["betas"]
        root = _core.sqrt(_bias(beta2, step))
        kept = 1 if self._decay_joins_gradient else 1 - rate * group["weight_decay"]
        eps = group["eps"] * root if self._corrects_before_eps else group["eps"]
        settings = rate * root / _bias(beta1, step), kept, beta1, beta2, eps, group["amsgrad"]
        for states, gradient in rows:
            advance(_adam, states, gradient, *settings)


class AdamW(Adam):
    """Adam, whose decay multiplies the weight by `1 - lr * weight_decay` and stays out of the moments."""

    _decay_joins_gradient = False
    _corrects_before_eps = True

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize)


class Adamax(_TwoMoments):
    """Adam with a decaying maximum of the gradient's size in place of its root mean square."""

    _slots = ("exp_avg", "exp_inf")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr, betas, eps=eps, weight_decay=weight_decay, maximize=maximize)

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        rate = rate / _bias(group["betas"][0], step)
        for states, gradient in rows:
            advance(_ada_max, states, gradient, rate, *group["betas"], group["eps"])


class NAdam(_TwoMoments):
    """Adam with Nesterov's look ahead, and a momentum that rises to `betas[0]` at the pace `momentum_decay`."""

    _slots = ("exp_avg", "exp_avg_sq", "mu_product")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        momentum_decay: float = 4e-3,
    ) -> None:
        super().__init__(params, lr, betas, eps=eps, weight_decay=weight_decay, momentum_decay=momentum_decay)

    def _new_slot(self, slot: str, group: Group) -> Sequence[Parameter]:
        if slot == "mu_product":
            return [Parameter(1.0, f"{slot}_{weight.name}") for weight in group["params"]]
        return super()._new_slot(slot, group)

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        beta1, beta2 = group["betas"]
        mu, next_mu = (beta1 * (1 - 0.5 * 0.96 ** (t * group["momentum_decay"])) for t in (step, step + 1))
        settings = rate, mu, next_mu, _bias(beta2, step), beta1, beta2, group["eps"]
        for states, gradient in rows:
            advance(_nadam, states, gradient, *settings)


class RAdam(_TwoMoments):
    """Adam, held back while its second moment rests on few gradients. The first steps use the first moment alone."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, betas, eps=eps, weight_decay=weight_decay)

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        beta1, beta2 = group["betas"]
        bias2, limit = _bias(beta2, step), 2 / (1 - beta2) - 1
        length = limit - 2 * step * (1 - bias2) / bias2
        squared = (length - 4) * (length - 2) * limit * bias2 / (length * ((limit - 4) * (limit - 2)))
        settings = rate / _bias(beta1, step), _core.sqrt(_core.select(length > 5, squared, 0)), beta1, beta2
        for states, gradient in rows:
            advance(_radam, states, gradient, *settings, group["eps"])


__getattr__ = missing_names(__name__)
