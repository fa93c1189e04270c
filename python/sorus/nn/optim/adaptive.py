"""Optimizers that divide by the size of past gradients."""

from collections.abc import Iterable, Sequence
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.parameter import Parameter, ParameterTuple
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, real_number
from sorus.nn.cell import Cell
from sorus.nn.optim._settings import read_pair
from sorus.nn.optim._stepping import dense
from sorus.nn.optim.optimizer import BuiltInOptimizer, opt_init_args_register
from sorus.ops import update_rules as rules

__all__ = ["FTRL", "AdaFactor", "Adadelta", "Adagrad", "ProximalAdagrad", "RMSProp"]


class Adagrad(BuiltInOptimizer):
    """Divides by the root of the sum of squared gradients, which starts at `accum` and grows if `update_slots`."""

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        accum: float = 0.1,
        learning_rate: Any = 0.001,
        update_slots: bool = True,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.update_slots = flag(update_slots, "update_slots")
        self.accum = self.parameters.clone("accum", real_number(accum, "accum", "[0, inf)"))

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        self._apply_rule(rules.adagrad, (self.accum,), gradients, rates, 0, self.update_slots, lazily=True)


class ProximalAdagrad(BuiltInOptimizer):
    """Adagrad's step, and then the shrinkage of the penalties `l1` and `l2`. A RowTensor changes only its rows."""

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        accum: float = 0.1,
        learning_rate: Any = 0.001,
        l1: float = 0.0,
        l2: float = 0.0,
        use_locking: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.l1, self.l2 = real_number(l1, "l1", "[0, inf)"), real_number(l2, "l2", "[0, inf)")
        self.use_locking = flag(use_locking, "use_locking")
        self.accum = self.parameters.clone("accum", real_number(accum, "accum", "[0, inf)"))

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        self._apply_rule(rules.proximal_adagrad, (self.accum,), gradients, rates, self.l1, self.l2, lazily=True)


class FTRL(BuiltInOptimizer):
    """Follows the regularised leader, at one fixed rate. Decay skips no name. A RowTensor changes only its rows."""

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        initial_accum: float = 0.1,
        learning_rate: float = 0.001,
        lr_power: float = -0.5,
        l1: float = 0.0,
        l2: float = 0.0,
        use_locking: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        if self.dynamic_lr or self.is_group_lr:
            raise error(ValueError, "the 'learning_rate' must be one number, with no schedule and no 'lr' in a group.")
        self.lr = real_number(float(learning_rate), "learning_rate", "(0, inf)")
        self.lr_power = real_number(lr_power, "lr_power", "(-inf, 0]")
        self.l1, self.l2 = real_number(l1, "l1", "[0, inf)"), real_number(l2, "l2", "[0, inf)")
        self.use_locking = flag(use_locking, "use_locking")
        self.moments = self.parameters.clone("moments", real_number(initial_accum, "initial_accum", "[0, inf)"))
        self.linear = self.parameters.clone("linear", "zeros")

    def _decays_by_default(self, parameter: Parameter) -> bool:
        return True

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        slots = self.moments, self.linear
        self._apply_rule(rules.ftrl, slots, gradients, rates, self.l1, self.l2, self.lr_power, lazily=True)


class Adadelta(BuiltInOptimizer):
    """Scales the gradient by the ratio of the typical step to the typical gradient, both averaged with `rho`."""

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        learning_rate: Any = 1.0,
        rho: float = 0.9,
        epsilon: float = 1e-6,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.rho, self.epsilon = real_number(rho, "rho", "[0, 1]"), real_number(epsilon, "epsilon", "[0, inf)")
        self.accum = self.parameters.clone("accum", "zeros")
        self.accum_update = self.parameters.clone("accum_update", "zeros")

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        self._apply_rule(rules.adadelta, (self.accum, self.accum_update), gradients, rates, self.rho, self.epsilon)


class RMSProp(BuiltInOptimizer):
    """Divides by `sqrt(mean_square + epsilon)`, or if `centered` by the deviation. The mean square starts at one."""

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        learning_rate: Any = 0.1,
        decay: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.decay = real_number(decay, "decay", "[0, inf)")
        self.momentum = real_number(momentum, "momentum", "[0, inf)")
        self.epsilon = real_number(epsilon, "epsilon", "(0, inf)")
        self.use_locking, self.centered = flag(use_locking, "use_locking"), flag(centered, "centered")
        if centered:
            self.mg = self.parameters.clone("mean_grad", "zeros")
        self.ms = self.parameters.clone("mean_square", "ones")
        self.moment = self.parameters.clone("moment", "zeros")

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        settings = self.decay, self.momentum, self.epsilon
        if self.centered:
            self._apply_rule(rules.centered_rms_prop, (self.mg, self.ms, self.moment), gradients, rates, *settings)
        else:
            self._apply_rule(rules.rms_prop, (self.ms, self.moment), gradients, rates, *settings)


class AdaFactor(BuiltInOptimizer):
    """Keeps a matrix's squared gradients as one mean for each row and one for each column.

    With `relative_step` the rate is `min(0.01, 1 / sqrt(t))`, with `1e-6 * t` for 0.01 under `warmup_init`.
    `scale_parameter` multiplies any rate but a schedule's by the weight's root mean square, or `eps[1]` if that is
    more. A `beta1` of None or zero keeps no first moment. Decay skips no name, and `compression` changes nothing.
    """

    @opt_init_args_register
    def __init__(
        self,
        params: Iterable[Any],
        learning_rate: Any = None,
        eps: tuple[float, float] = (1e-30, 1e-3),
        clip_threshold: float = 1.0,
        decay_rate: float = 0.8,
        beta1: float | None = 0.9,
        weight_decay: Any = 0.0,
        scale_parameter: bool = True,
        relative_step: bool = True,
        warmup_init: bool = False,
        compression: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        if flag(relative_step, "relative_step") == (learning_rate is not None):
            raise error(ValueError, "give a 'learning_rate' with 'relative_step=False', or else neither.")
        if flag(warmup_init, "warmup_init") and not relative_step:
            raise error(ValueError, "the 'warmup_init' needs 'relative_step=True'.")
        super().__init__(0.0 if learning_rate is None else learning_rate, params, weight_decay, loss_scale)
        self.eps = read_pair(eps, "eps", "[0, inf)", "[0, inf)")
        self.clip_threshold = real_number(clip_threshold, "clip_threshold", "(0, inf)")
        self.decay_rate = real_number(decay_rate, "decay_rate", "[0, 1]")
        self.beta1 = 0.0 if beta1 is None else real_number(beta1, "beta1", "[0, 1)")
        self.scale_parameter = flag(scale_parameter, "scale_parameter")
        self.scale_lr = not isinstance(learning_rate, Cell)
        self.relative_step, self.warmup_init = relative_step, warmup_init
        self.compression = flag(compression, "compression")
        self.step = Parameter(Tensor([0.0]), "afactor_step")
        weights = self.parameters

        def slots(prefix: str, shapes: list[tuple[int, ...]]) -> ParameterTuple:
            return ParameterTuple(
                Parameter(_core.full(shape, 0, w.dtype), f"{prefix}{w.name}")
                for w, shape in zip(weights, shapes, strict=True)
            )

        # Without a first moment, the rule passes a stand-in through.
        self.exp_avg = weights.clone("exp_avg", "zeros") if self.beta1 else (Tensor([0.0]),) * len(weights)
        self.exp_avg_sq_row = slots("exp_avg_sq_row_", [w.shape[:-1] if w.ndim > 1 else (1,) for w in weights])
        columns = [w.shape[:-2] + w.shape[-1:] if w.ndim > 1 else (1,) for w in weights]
        self.exp_avg_sq_col = slots("exp_avg_sq_col_", columns)
        self.exp_avg_sq = slots("exp_avg_sq_", [(1,) if w.ndim > 1 else w.shape for w in weights])

    def _decays_by_default(self, parameter: Parameter) -> bool:
        return True

    def _update_weights(self, gradients: Sequence[Tensor], rates: Sequence[Tensor]) -> None:
        _core.assign(self.step, self.step + 1)
        if self.relative_step:
            rates = [_core.minimum(self.step * 1e-6 if self.warmup_init else 1e-2, _core.rsqrt(self.step))] * len(rates)
        settings = self.beta1, 1 - self.step**-self.decay_rate, *self.eps, self.clip_threshold
        slots = self.exp_avg, self.exp_avg_sq_row, self.exp_avg_sq_col, self.exp_avg_sq
        gradients = self.scale_grad(self.gradients_centralization(gradients))
        columns = zip(self._parameters, *slots, strict=True), gradients, rates, self._decay_of_each()
        for states, gradient, rate, decay in zip(*columns, strict=True):
            options = (
                0 if decay is None else decay / self.loss_scale,
                self.scale_parameter and self.scale_lr,
                self.beta1 > 0,
            )
            gradient = dense(states[0], gradient)
            rules.write(states, rules.next_states(rules.ada_factor, states, gradient, rate, *settings, *options))


__getattr__ = missing_names(__name__)
