"""Adam, and its variant with decoupled weight decay."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, real_number
from sorus.nn.optim.optimizer import Optimizer

__all__ = ["Adam", "AdamWeightDecay"]


class _TwoMoments(Optimizer):
    def _set_constants(self, beta1: float, beta2: float, eps: float) -> None:
        # Rounded as their stored powers are, or the bias correction would not quite cancel the bias.
        self.beta1 = float(np.float32(real_number(beta1, "beta1", "[0, 1)")))
        self.beta2 = float(np.float32(real_number(beta2, "beta2", "[0, 1)")))
        self.eps = real_number(eps, "eps", "(0, inf)")

    def _step(self, columns: tuple[Sequence[Tensor], ...], rates: Sequence[Tensor], nesterov: bool) -> None:
        """`columns` holds the weights, gradients and both moments, and `rates` one rate for each group."""
        for positions, rate in zip(self._positions_by_rate, rates, strict=True):
            group = [[column[position] for position in positions] for column in columns] if len(rates) > 1 else columns
            weights, gradients, first, second = group
            _core.adam_step(weights, gradients, first, second, rate, self.beta1, self.beta2, self.eps, nesterov)


class Adam(_TwoMoments):
    """Subtracts `lr * sqrt(1 - beta2^t) / (1 - beta1^t) * m / (sqrt(v) + eps)`. Weight decay joins the gradient.

    `use_locking`, `use_lazy` and `use_offload` are hints that change no result for dense gradients.
    """

    def __init__(
        self,
        params: Iterable[Any],
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        use_locking: bool = False,
        use_nesterov: bool = False,
        weight_decay: Any = 0.0,
        loss_scale: float = 1.0,
        use_amsgrad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        if unknown := sorted(kwargs.keys() - {"use_lazy", "use_offload"}):
            raise error(KeyError, f"there is no argument {unknown}. See 'learning_rate', 'beta1' and 'beta2'.")
        self._set_constants(beta1, beta2, eps)
        self.use_locking = flag(use_locking, "use_locking")
        self.use_nesterov = flag(use_nesterov, "use_nesterov")
        self.use_amsgrad = flag(use_amsgrad, "use_amsgrad")
        if use_nesterov and use_amsgrad:
            raise error(ValueError, "the 'use_nesterov' and 'use_amsgrad' cannot both be True.")
        self.beta1_power = Parameter(1.0, "beta1_power")
        self.beta2_power = Parameter(1.0, "beta2_power")
        self.moment1 = self.parameters.clone("moment1", "zeros")
        self.moment2 = self.parameters.clone("moment2", "zeros")
        if use_amsgrad:
            self.vhat = self.parameters.clone("vhat", "zeros")

    def construct(self, gradients: Sequence[Tensor]) -> tuple[bool, ...]:
        gradients, rates = self._prepared(gradients), self._rate_of_each()
        power1, power2 = self.beta1_power * self.beta1, self.beta2_power * self.beta2
        correction = _core.sqrt(1.0 - power2) / (1.0 - power1)
        if self.use_amsgrad:
            for position, gradient in enumerate(gradients):
                self._step_by_peak(position, gradient, rates[position] * correction)
        else:
            corrected = [rates[positions[0]] * correction for positions in self._positions_by_rate]
            self._step((self.parameters, gradients, self.moment1, self.moment2), corrected, self.use_nesterov)
        _core.assign(self.beta1_power, power1)
        _core.assign(self.beta2_power, power2)
        return self._finish_step()

    def _step_by_peak(self, position: int, gradient: Tensor, rate: Tensor) -> None:
        """AMSGrad divides by the largest second moment so far."""
        weight, first, second, peak = (x[position] for x in (self.parameters, self.moment1, self.moment2, self.vhat))
        _core.assign(first, first * self.beta1 + gradient * (1 - self.beta1))
        _core.assign(second, second * self.beta2 + _core.square(gradient) * (1 - self.beta2))
        _core.assign(peak, _core.maximum(peak, second))
        _core.assign(weight, weight - rate * first / (_core.sqrt(peak) + self.eps))


class AdamWeightDecay(_TwoMoments):
    """Subtracts `lr * (m / (sqrt(v) + eps) + weight_decay * w)`. Unlike AdamW it has no bias correction."""

    def __init__(
        self,
        params: Iterable[Any],
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-6,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self._set_constants(beta1, beta2, eps)
        self.moments1 = self.parameters.clone("adam_m", "zeros")
        self.moments2 = self.parameters.clone("adam_v", "zeros")

    def construct(self, gradients: Sequence[Tensor]) -> tuple[bool, ...]:
        gradients, rates = self.gradients_centralization(self._checked(gradients)), self._rate_of_each()
        if self.exec_weight_decay:
            for weight, rate, decay in zip(self.parameters, rates, self._decay_of_each(), strict=True):
                if decay is not None:
                    _core.assign(weight, weight * (1.0 - rate * decay))
        shared = [rates[positions[0]] for positions in self._positions_by_rate]
        self._step((self.parameters, gradients, self.moments1, self.moments2), shared, False)
        return self._finish_step()


__getattr__ = missing_names(__name__)
