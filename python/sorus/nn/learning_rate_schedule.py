"""Learning rates that depend on the step."""

import math
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.dtype import float32
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, real_number, whole_number
from sorus.nn.cell import Cell

__all__ = [
    "CosineDecayLR",
    "ExponentialDecayLR",
    "InverseDecayLR",
    "LearningRateSchedule",
    "NaturalExpDecayLR",
    "PolynomialDecayLR",
    "WarmUpLR",
]


def _steps(global_step: Tensor | int) -> Tensor:
    return _core.cast(global_step, float32) if isinstance(global_step, Tensor) else Tensor(global_step, float32)


class LearningRateSchedule(Cell):
    """The base of schedules. A subclass's `construct` maps the number of steps taken so far to a rate."""

    def __init__(self) -> None:
        super().__init__()

    def construct(self, global_step: Tensor) -> Any:
        raise error(NotImplementedError, "a schedule must define 'construct(self, global_step)'.")


class _PeriodicDecay(LearningRateSchedule):
    def __init__(self, learning_rate: float, decay_rate: float, decay_steps: int, is_stair: bool = False) -> None:
        super().__init__()
        self.decay_steps = whole_number(decay_steps, "decay_steps")
        self.learning_rate = real_number(learning_rate, "learning_rate", "(0, inf)")
        self.decay_rate = real_number(decay_rate, "decay_rate", "(0, inf)")
        self.is_stair = flag(is_stair, "is_stair")

    def _periods(self, global_step: Tensor) -> Tensor:
        return _steps(global_step // self.decay_steps) if self.is_stair else _steps(global_step) / self.decay_steps


class ExponentialDecayLR(_PeriodicDecay):
    """`learning_rate * decay_rate ** (step / decay_steps)`. With `is_stair` the quotient is rounded down."""

    def construct(self, global_step: Tensor) -> Tensor:
        return self.learning_rate * self.decay_rate ** self._periods(global_step)


class NaturalExpDecayLR(_PeriodicDecay):
    """`learning_rate * exp(-decay_rate * step)`. With `is_stair` it changes only once in `decay_steps` steps."""

    def construct(self, global_step: Tensor) -> Tensor:
        return self.learning_rate * _core.exp(self._periods(global_step) * (-self.decay_rate * self.decay_steps))


class InverseDecayLR(_PeriodicDecay):
    """`learning_rate / (1 + decay_rate * step / decay_steps)`. With `is_stair` the quotient is rounded down."""

    def construct(self, global_step: Tensor) -> Tensor:
        return self.learning_rate / (1 + self.decay_rate * self._periods(global_step))


class CosineDecayLR(LearningRateSchedule):
    """Half a cosine from `max_lr` down to `min_lr`, which it reaches after `decay_steps` and then keeps."""

    def __init__(self, min_lr: float, max_lr: float, decay_steps: int) -> None:
        super().__init__()
        self.min_lr = real_number(min_lr, "min_lr", "[0, inf)")
        self.max_lr = real_number(max_lr, "max_lr", "(0, inf)")
        self.decay_steps = whole_number(decay_steps, "decay_steps")
        if min_lr >= max_lr:
            raise error(ValueError, f"the 'min_lr' must be below the 'max_lr', but got {min_lr} and {max_lr}.")
        self.delta = 0.5 * (self.max_lr - self.min_lr)

    def construct(self, global_step: Tensor) -> Tensor:
        passed = _core.minimum(_steps(global_step), self.decay_steps) / self.decay_steps
        return self.min_lr + self.delta * (1 + _core.cos(math.pi * passed))


class PolynomialDecayLR(LearningRateSchedule):
    """Falls to `end_learning_rate` as `(1 - step / decay_steps) ** power`.

    With `update_decay_steps`, the end moves on by another `decay_steps` whenever it is passed.
    """

    def __init__(
        self,
        learning_rate: float,
        end_learning_rate: float,
        decay_steps: int,
        power: float,
        update_decay_steps: bool = False,
    ) -> None:
        super().__init__()
        self.start_learning_rate = real_number(learning_rate, "learning_rate", "(0, inf)")
        self.end_learning_rate = real_number(end_learning_rate, "end_learning_rate", "[0, inf)")
        self.diff_learning_rate = self.start_learning_rate - self.end_learning_rate
        self.decay_steps = whole_number(decay_steps, "decay_steps")
        self.power = real_number(power, "power", "(0, inf)")
        self.update_decay_steps = flag(update_decay_steps, "update_decay_steps")

    def construct(self, global_step: Tensor) -> Tensor:
        steps = _steps(global_step)
        periods = _core.maximum(_core.ceil(steps / self.decay_steps), 1) if self.update_decay_steps else 1
        left = _core.relu(1 - steps / (periods * self.decay_steps))
        return self.diff_learning_rate * left**self.power + self.end_learning_rate


class WarmUpLR(LearningRateSchedule):
    """Rises evenly from zero to `learning_rate` in `warmup_steps`."""

    def __init__(self, learning_rate: float, warmup_steps: int) -> None:
        super().__init__()
        self.learning_rate = real_number(learning_rate, "learning_rate", "[0, inf)")
        self.warmup_steps = whole_number(warmup_steps, "warmup_steps")

    def construct(self, global_step: Tensor) -> Tensor:
        return _core.minimum(_steps(global_step), self.warmup_steps) / self.warmup_steps * self.learning_rate


__getattr__ = missing_names(__name__)
