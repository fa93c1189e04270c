"""Gradient descent, with and without momentum."""

from collections.abc import Iterable, Sequence
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, real_number
from sorus.nn.optim.optimizer import Optimizer

__all__ = ["SGD", "Momentum"]


def _descend(weight: Tensor, gradient: Tensor, velocity: Tensor, rate: Tensor, look_ahead: Tensor | None) -> None:
    direction = velocity if look_ahead is None else gradient + velocity * look_ahead
    _core.assign(weight, weight - direction * rate)


class SGD(Optimizer):
    """Gradient descent. `dampening` weakens each gradient after the first as it joins the velocity."""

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
        # One until the first step, then zero.
        self.stat = self.parameters.clone("stat", "ones")

    def construct(self, gradients: Sequence[Tensor]) -> tuple[bool, ...]:
        gradients, rates = self._prepared(gradients), self._rate_of_each()
        momentum = self.momentum
        share = _core.select(momentum > 0, 1 - self.dampening, 1.0) if self.dampening else None
        columns = zip(self.parameters, gradients, self.accum, self.stat, rates, strict=True)
        for weight, gradient, velocity, is_first, rate in columns:
            added = gradient if share is None else _core.select(is_first > 0, gradient, gradient * share)
            _core.assign(velocity, velocity * momentum + added)
            _core.assign(is_first, 0)
            _descend(weight, gradient, velocity, rate, momentum if self.nesterov else None)
        return self._finish_step()


class Momentum(Optimizer):
    """Keeps the velocity `v = momentum * v + gradient`, and subtracts `learning_rate * v`."""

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
        self.moments = self.parameters.clone("moments", "zeros")

    def construct(self, gradients: Sequence[Tensor]) -> tuple[bool, ...]:
        gradients, rates = self._prepared(gradients), self._rate_of_each()
        for weight, gradient, velocity, rate in zip(self.parameters, gradients, self.moments, rates, strict=True):
            _core.assign(velocity, velocity * self.momentum + gradient)
            _descend(weight, gradient, velocity, rate, self.momentum if self.use_nesterov else None)
        return self._finish_step()


__getattr__ = missing_names(__name__)
