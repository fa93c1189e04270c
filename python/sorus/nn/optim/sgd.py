"""Gradient descent: plain, with momentum, averaged, and by signs alone."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.parameter import Parameter, ParameterTuple
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, real_number
from sorus.nn.optim import _rules
from sorus.nn.optim._settings import read_pair, read_step_sizes
from sorus.nn.optim._stepping import clear_once
from sorus.nn.optim.optimizer import BuiltInOptimizer, opt_init_args_register
from sorus.ops import update_rules as rules

__all__ = ["ASGD", "SGD", "Momentum", "Rprop"]


class SGD(BuiltInOptimizer):
    """Gradient descent. `dampening` weakens each gradient after the first as it joins the velocity."""

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        learning_rate: Any = 0.1,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: Any = 0.0,
        nesterov: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum = Parameter(real_number(momentum, "momentum", "[0, inf)"), "momentum")
        self.dampening = real_number(dampening, "dampening", "[0, inf)")
        self.nesterov = flag(nesterov, "nesterov")
        if nesterov and (dampening or not momentum):
            raise error(ValueError, f"'nesterov' needs momentum and no dampening, but got {momentum} and {dampening}.")
        self.accum = self.parameters.clone("accum", "zeros")
        # One until the first step with momentum, then zero.
        self.stat = self.parameters.clone("stat", "ones")
        self._has_moved = momentum > 0
        self._seen = {"momentum": _core.version(self.momentum)}

    def _has_momentum(self) -> bool:
        """Reads the value only after a write, such as a checkpoint's, and only while it has always been zero."""
        if not self._has_moved and self._seen["momentum"] != (version := _core.version(self.momentum)):
            self._seen["momentum"], self._has_moved = version, self.momentum.item() > 0
        return self._has_moved

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        if not self._has_momentum():
            self._apply_rule(rules.gradient_descent, (), gradients, rates)
        elif self.dampening:
            self._apply_rule(
                rules.sgd, (self.accum, self.stat), gradients, rates, self.momentum, self.dampening, 0, False
            )
        else:
            self._apply_rule(rules.momentum, (self.accum,), gradients, rates, self.momentum, self.nesterov)
            for is_first in self.stat:
                clear_once(is_first, self._seen)


class Momentum(BuiltInOptimizer):
    """Keeps the velocity `v = momentum * v + gradient`, and subtracts `learning_rate * v`."""

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        learning_rate: Any,
        momentum: float,
        weight_decay: Any = 0.0,
        loss_scale: float = 1.0,
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum = Parameter(real_number(momentum, "momentum", "[0, inf)"), "momentum")
        self.use_nesterov = flag(use_nesterov, "use_nesterov")
        self.params = self.parameters
        self.moments = self.parameters.clone("moments", "zeros")

    @cached_property
    def opt(self) -> Any:
        """The step of one weight, for subclasses."""
        return ops.ApplyMomentum(use_nesterov=self.use_nesterov)

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        self._apply_rule(rules.momentum, (self.moments,), gradients, rates, self.momentum, self.use_nesterov)


class ASGD(BuiltInOptimizer):
    """Descends at the rate `lr / (1 + lambd * lr * t) ** alpha`, and from step `t0` on averages the weights in `ax`."""

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        learning_rate: Any = 0.1,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self.lambd, self.alpha, self.t0 = (
            real_number(lambd, "lambd"),
            real_number(alpha, "alpha"),
            real_number(t0, "t0"),
        )
        self.mu = ParameterTuple(Parameter(1.0, f"mu_{p.name}") for p in self.parameters)
        self.eta = ParameterTuple(Parameter(0.0, f"eta_{p.name}") for p in self.parameters)
        self.ax = self.parameters.clone("ax_", "zeros")

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        settings = self._step_number(), self.lambd, self.alpha, self.t0
        self._apply_rule(_rules.averaged_descent, (self.ax, self.eta, self.mu), gradients, rates, *settings)


class Rprop(BuiltInOptimizer):
    """Uses only each gradient's sign, with a step that starts as the rate and stays within `step_sizes`.

    A change of sign multiplies the step by `etas[0]`, and the same sign by `etas[1]`.
    """

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        learning_rate: Any = 0.1,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50.0),
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self.etaminus, self.etaplus = read_pair(etas, "etas", "(0, 1)", "(1, inf)")
        self.step_size_min, self.step_size_max = read_step_sizes(step_sizes)
        self.prev = self.parameters.clone("prev", "zeros")
        self.step_size = self.parameters.clone("step_size", "zeros")

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        settings = self._step_number() == 1, self.etaminus, self.etaplus, self.step_size_min, self.step_size_max
        self._apply_rule(_rules.rprop, (self.prev, self.step_size), gradients, rates, *settings)


__getattr__ = missing_names(__name__)
