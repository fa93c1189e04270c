"""Gradient descent, and the optimizers that scale it by past gradients."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.parameter import Parameter, ParameterTuple
from sorus.common.tensor import Tensor
from sorus.experimental.optim.optimizer import BuiltInOptimizer, Group, Rows
from sorus.nn._checks import real_number
from sorus.nn.optim import _rules
from sorus.nn.optim._settings import read_pair, read_step_sizes
from sorus.nn.optim._stepping import advance, clear_once
from sorus.ops import update_rules as rules
from sorus.ops.update_rules import Setting, States

__all__ = ["ASGD", "SGD", "Adadelta", "Adagrad", "RMSprop", "Rprop"]


class SGD(BuiltInOptimizer):
    """Gradient descent. `dampening` weakens each gradient after the first as it joins the velocity."""

    _slots: ClassVar[tuple[str, ...]] = ("accum", "stat")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        settings = {"momentum": momentum, "dampening": dampening, "weight_decay": weight_decay, "nesterov": nesterov}
        super().__init__(params, lr=lr, **settings, maximize=maximize)
        self._seen: dict[str, int] = {}
        if nesterov and (dampening or not momentum):
            raise error(ValueError, f"'nesterov' needs momentum and no dampening, but got {momentum} and {dampening}.")

    def _new_slot(self, slot: str, group: Group) -> Sequence[Parameter]:
        return ParameterTuple(group["params"]).clone(slot, "ones" if slot == "stat" else "zeros")

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        momentum, dampening, nesterov = group["momentum"], group["dampening"], group["nesterov"]
        for states, gradient in rows:
            if not momentum:
                advance(rules.gradient_descent, states[:1], gradient, rate)
            elif not dampening:
                advance(rules.momentum, states[:2], gradient, rate, momentum, nesterov)
                for is_first in states[2:]:
                    clear_once(is_first, self._seen)
            else:
                advance(rules.sgd, states, gradient, rate, momentum, dampening, 0, nesterov)


class ASGD(BuiltInOptimizer):
    """Descends at the rate `lr / (1 + lambd * lr * t) ** alpha`, and from step `t0` on averages the weights in `ax`."""

    _slots = ("ax", "eta", "mu")
    _step_name = "step_t"

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0.0,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr=lr, lambd=lambd, alpha=alpha, t0=t0, weight_decay=weight_decay, maximize=maximize)

    def _new_slot(self, slot: str, group: Group) -> Sequence[Parameter]:
        if slot == "ax":
            return super()._new_slot(slot, group)
        return [Parameter(float(slot == "mu"), f"{slot}_{weight.name}") for weight in group["params"]]

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        for states, gradient in rows:
            advance(_rules.averaged_descent, states, gradient, rate, step, group["lambd"], group["alpha"], group["t0"])


class Rprop(BuiltInOptimizer):
    """Uses only each gradient's sign, with a step that starts as the rate and stays within `step_sizes`.

    A change of sign multiplies the step by `etas[0]`, and the same sign by `etas[1]`.
    """

    _slots = ("prev", "step_size")
    _step_name = "step_t"

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        maximize: bool = False,
    ) -> None:
        etas = read_pair(etas, "etas", "(0, 1)", "(1, inf)")
        super().__init__(params, lr=lr, etas=etas, step_sizes=read_step_sizes(step_sizes), maximize=maximize)

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        for states, gradient in rows:
            advance(_rules.rprop, states, gradient, rate, step == 1, *group["etas"], *group["step_sizes"])


class Adagrad(BuiltInOptimizer):
    """Divides by the root of the sum of squared gradients, at the rate `lr / (1 + (t - 1) * lr_decay)`."""

    _slots = ("accum",)
    _step_name = "step_t"

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lr_decay: float = 0.0,
        weight_decay: float = 0.0,
        initial_accumulator_value: float = 0.0,
        eps: float = 1e-10,
        *,
        maximize: bool = False,
    ) -> None:
        settings = {"weight_decay": weight_decay, "initial_accumulator_value": initial_accumulator_value}
        super().__init__(params, lr=lr, lr_decay=lr_decay, eps=eps, **settings, maximize=maximize)

    def _new_slot(self, slot: str, group: Group) -> Sequence[Parameter]:
        return ParameterTuple(group["params"]).clone(slot, group["initial_accumulator_value"])

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        rate = rate / (1 + (step - 1) * group["lr_decay"])
        for states, gradient in rows:
            advance(rules.adagrad, states, gradient, rate, group["eps"], True)


class Adadelta(BuiltInOptimizer):
    """Scales the gradient by the ratio of the typical step to the typical gradient, both averaged with `rho`."""

    _slots = ("accum", "accum_update")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None:
        real_number(rho, "rho", "[0, 1]")
        super().__init__(params, lr=lr, rho=rho, eps=eps, weight_decay=weight_decay, maximize=maximize)

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        for states, gradient in rows:
            advance(rules.adadelta, states, gradient, rate, group["rho"], group["eps"])


def _rms_prop(
    w: Tensor,
    mean: Tensor,
    squares: Tensor,
    velocity: Tensor,
    g: Tensor,
    lr: Setting,
    alpha: float,
    eps: float,
    momentum: float,
    centered: bool,
) -> States:
    squares = squares * alpha + g * g * (1 - alpha)
    mean = mean * alpha + g * (1 - alpha) if centered else mean
    step = g / (_core.sqrt(squares - mean * mean if centered else squares) + eps)
    if momentum:
        step = velocity = velocity * momentum + step
    return w - step * lr, mean, squares, velocity


class RMSprop(BuiltInOptimizer):
    """Divides by `sqrt(mean_square) + eps`, or if `centered` by the deviation. The mean square starts at zero."""

    _slots = ("mean_grad", "mean_square", "moment")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        momentum: float = 0.0,
        centered: bool = False,
        maximize: bool = False,
    ) -> None:
        settings = {"centered": centered, "weight_decay": weight_decay, "maximize": maximize}
        super().__init__(params, lr=lr, momentum=momentum, alpha=alpha, eps=eps, **settings)

    def _update_group(self, group: Group, rows: Rows, rate: Tensor, step: Tensor) -> None:
        settings = [group[name] for name in ("alpha", "eps", "momentum", "centered")]
        for states, gradient in rows:
            advance(_rms_prop, states, gradient, rate, *settings)


__getattr__ = missing_names(__name__)
