"""The base of optimizers: parameter groups, learning rates, weight decay and loss scale."""

from collections.abc import Iterable, Sequence
from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import DTypeError, ShapeError, describe, error
from sorus.common.dtype import float32, int32
from sorus.common.parameter import Parameter, ParameterTuple
from sorus.common.tensor import Tensor
from sorus.nn._checks import real_number
from sorus.nn.cell import Cell
from sorus.nn.layer.container import CellList
from sorus.nn.optim._settings import as_schedule, read_decay, read_groups, read_rate

__all__ = ["Optimizer"]


class Optimizer(Cell):
    """A Cell that is called with one gradient for each of its `parameters`, and updates them.

    `learning_rate` is a number, one number for each step, or a `LearningRateSchedule`. `parameters` is a list of
    Parameters, or of groups: dicts with "params" and perhaps "lr", "weight_decay" and "grad_centralization". Without
    groups, weight decay skips the parameters that have "beta" or "gamma" in their name.
    """

    learning_rate: Any
    weight_decay: Any

    def __init__(
        self, learning_rate: Any, parameters: Iterable[Any], weight_decay: Any = 0.0, loss_scale: float = 1.0
    ) -> None:
        super().__init__(auto_prefix=False)
        groups, members, numbers = read_groups(parameters)
        self.is_group = bool(groups)
        self.param_length = len(members)
        self.loss_scale = real_number(loss_scale, "loss_scale", "(0, inf)")
        self.need_scale = self.loss_scale != 1
        self.reciprocal_scale = Tensor(1 / self.loss_scale, float32)
        self.global_step = Parameter(Tensor([0], int32), "global_step")
        self.global_step_increase_tensor = Tensor([1], int32)
        self._set_rates(learning_rate, groups, numbers)
        self.parameters = self._parameters = ParameterTuple(members)
        self._set_decays(read_decay(weight_decay), [groups[number] for number in numbers] if groups else [])
        self.grad_centralization_flags = tuple(bool(groups and groups[n].get("grad_centralization")) for n in numbers)
        self.grad_centralization = any(self.grad_centralization_flags)
        # For subclasses, which write their own step with these.
        self.map_, self.hyper_map, self.assignadd = ops.Map(), ops.HyperMap(), ops.assign_add

    def _set_rates(self, default: Any, groups: list[dict[str, Any]], numbers: list[int]) -> None:
        shared = read_rate(default, "learning_rate")
        own = {n: read_rate(group["lr"], f"learning_rate_group_{n}") for n, group in enumerate(groups) if "lr" in group}
        rates = [own.get(number, shared) for number in numbers]
        sharing: dict[int, list[int]] = {}
        for position, rate in enumerate(rates):
            sharing.setdefault(id(rate), []).append(position)
        self._positions_by_rate = list(sharing.values())
        self.is_group_lr = bool(own)
        self.dynamic_lr = any(isinstance(rate, Cell) for rate in rates)
        if not own:
            self.learning_rate = shared
        elif self.dynamic_lr:
            self.learning_rate = CellList(map(as_schedule, rates), auto_prefix=False)
        else:
            self.learning_rate = ParameterTuple(rate for rate in rates if isinstance(rate, Parameter))

    def _set_decays(self, default: float | Cell, group_of_each: list[dict[str, Any]]) -> None:
        decays = [read_decay(group.get("weight_decay", default)) for group in group_of_each] or [default]
        stored = [decay if isinstance(decay, Cell) else Tensor(decay * self.loss_scale, float32) for decay in decays]
        self.dynamic_weight_decay = any(isinstance(decay, Cell) for decay in decays)
        self.exec_weight_decay = any(decay != 0 for decay in decays)
        self.weight_decay = tuple(stored) if self.is_group else stored[0]
        if self.is_group:
            self.decay_flags = tuple(decay != 0 for decay in decays)
        else:
            self.decay_flags = tuple("beta" not in p.name and "gamma" not in p.name for p in self.parameters)

    def _cast_floats(self, value: Any) -> Any:
        """Gradients keep the dtype of their parameters, whatever `to_float` was told."""
        return value

    def _at_this_step(self, setting: Any) -> Any:
        if not isinstance(setting, Cell):
            return setting
        value = setting(self.global_step)
        return _core.reshape(value if isinstance(value, Tensor) else Tensor(value, float32), ())

    def get_lr(self) -> Any:
        """The rate of the next step: a tuple with one for each parameter, if any group has its own."""
        if not self.is_group_lr:
            return self._at_this_step(self.learning_rate)
        rates: list[Any] = [None] * self.param_length
        for positions in self._positions_by_rate:
            rate = self._at_this_step(self.learning_rate[positions[0]])
            for position in positions:
                rates[position] = rate
        return tuple(rates)

    def _rate_of_each(self) -> Any:
        rate = self.get_lr()
        return rate if self.is_group_lr else (rate,) * self.param_length

    def get_weight_decay(self) -> Any:
        """The decay of the next step, times the loss scale: with groups, a tuple of one for each parameter."""
        if not self.dynamic_weight_decay:
            return self.weight_decay
        decays = tuple(
            self._at_this_step(decay) * self.loss_scale if isinstance(decay, Cell) else decay
            for decay in (self.weight_decay if self.is_group else (self.weight_decay,))
        )
        return decays if self.is_group else decays[0]

    def _decay_of_each(self) -> list[Tensor | None]:
        decay = self.get_weight_decay()
        decays = decay if self.is_group else (decay,) * self.param_length
        return [decay if applies else None for decay, applies in zip(decays, self.decay_flags, strict=True)]

    def flatten_gradients(self, gradients: Sequence[Tensor]) -> Sequence[Tensor]:
        """Gives the gradients as they are, since parameters are never fused into one buffer."""
        return gradients

    def decay_weight(self, gradients: Sequence[Tensor]) -> Sequence[Tensor]:
        """Adds to each gradient its parameter times the weight decay."""
        if not self.exec_weight_decay:
            return gradients
        return tuple(
            gradient if decay is None else gradient + weight * _core.cast(decay, weight.dtype)
            for gradient, weight, decay in zip(gradients, self.parameters, self._decay_of_each(), strict=True)
        )

    def gradients_centralization(self, gradients: Sequence[Tensor]) -> Sequence[Tensor]:
        """Takes from each output channel's gradient its mean, in the groups that ask for it.

        As in MindSpore, only weights whose second size is a multiple of 16 are centred.
        """
        if not self.grad_centralization:
            return gradients
        return tuple(
            g - _core.mean(g, tuple(range(1, g.ndim)), True) if asked and g.ndim > 1 and g.shape[1] % 16 == 0 else g
            for g, asked in zip(gradients, self.grad_centralization_flags, strict=True)
        )

    def scale_grad(self, gradients: Sequence[Tensor]) -> Sequence[Tensor]:
        """Divides the gradients by the loss scale."""
        return tuple(gradient * (1 / self.loss_scale) for gradient in gradients) if self.need_scale else gradients

    def _checked(self, gradients: Any) -> Sequence[Tensor]:
        if not isinstance(gradients, (tuple, list)):
            raise error(TypeError, f"the gradients must be a tuple of Tensors, but got {describe(gradients)}.")
        if len(gradients) != self.param_length:
            raise error(ShapeError, f"there are {self.param_length} parameters, but {len(gradients)} gradients.")
        for weight, gradient in zip(self.parameters, gradients, strict=True):
            if not isinstance(gradient, Tensor) or gradient.dtype is not weight.dtype or gradient.shape != weight.shape:
                wrong_shape = isinstance(gradient, Tensor) and gradient.shape != weight.shape
                raise error(
                    ShapeError if wrong_shape else DTypeError,
                    f"the gradient of '{weight.name}' must be a Tensor of shape {weight.shape} and dtype "
                    f"{weight.dtype}, but got {describe(gradient)}.",
                )
        return gradients

    def _prepared(self, gradients: Any) -> Sequence[Tensor]:
        return self.scale_grad(self.gradients_centralization(self.decay_weight(self._checked(gradients))))

    def _finish_step(self) -> tuple[bool, ...]:
        _core.assign(self.global_step, self.global_step + self.global_step_increase_tensor)
        return (True,) * self.param_length

    def construct(self, *args: Any, **kwargs: Any) -> Any:
        raise error(NotImplementedError, "an optimizer must define 'construct(self, gradients)'.")


__getattr__ = missing_names(__name__)
