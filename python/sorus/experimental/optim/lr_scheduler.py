"""Schedulers, whose `step` rewrites the rate of each of an optimizer's groups.

They compute on the host, in Python's numbers, and are meant to be stepped between training steps.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.common.dtype import float32
from sorus.common.tensor import Tensor
from sorus.experimental.optim.optimizer import Optimizer
from sorus.nn._checks import choice, real_number, whole_number

__all__ = [
    "ConstantLR", "CosineAnnealingLR", "CosineAnnealingWarmRestarts", "CyclicLR", "ExponentialLR", "LRScheduler",
    "LambdaLR", "LinearLR", "MultiStepLR", "MultiplicativeLR", "PolynomialLR", "ReduceLROnPlateau", "SequentialLR",
    "StepLR",
]  # fmt: skip


class _Scheduler:
    def __init__(self, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, Optimizer):
            raise error(TypeError, f"the 'optimizer' must be from experimental.optim, but got {describe(optimizer)}.")
        self.optimizer = optimizer
        self.groups_num = len(optimizer.param_groups)
        self._last_lr: list[Any] = optimizer.lrs

    def get_last_lr(self) -> list[Tensor]:
        """A copy of each group's present rate."""
        return [Tensor(float(rate), float32) for rate in self._last_lr]

    def _set_rates(self, rates: Sequence[Any]) -> None:
        for group, stored, rate in zip(self.optimizer.param_groups, self.optimizer.lrs, rates, strict=False):
            _core.assign(stored, float(rate))
            group["lr"] = stored

    def _for_each_group(self, value: Any, name: str) -> list[Any]:
        if not isinstance(value, (list, tuple)):
            return [value] * self.groups_num
        if len(value) != self.groups_num:
            raise error(ValueError, f"there are {self.groups_num} groups, but {len(value)} values of '{name}'.")
        return list(value)


class LRScheduler(_Scheduler):
    """The base of schedulers. A subclass's `get_lr` gives each group's rate for the epoch `last_epoch`.

    To resume, pass the last finished epoch, and an optimizer whose groups have an "initial_lr".
    """

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        _Scheduler.__init__(self, optimizer)
        self.last_epoch: Any = whole_number(last_epoch, "last_epoch", -1)
        for number, group in enumerate(optimizer.param_groups):
            if last_epoch == -1:
                group.setdefault("initial_lr", Tensor(float(group["lr"]), float32))
            elif "initial_lr" not in group:
                raise error(KeyError, f"to resume at epoch {last_epoch}, group {number} needs an 'initial_lr'.")
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self.step()

    def get_lr(self) -> Sequence[Any]:
        """Each group's rate for the epoch `last_epoch`."""
        raise error(NotImplementedError, "a scheduler must define 'get_lr(self)'.")

    def step(self, epoch: Any = None) -> None:
        """Moves on by one epoch, or to `epoch`."""
        if epoch is None:
            self.last_epoch += 1
            self._set_rates(self.get_lr())
        else:
            self.last_epoch = epoch.item() if isinstance(epoch, Tensor) else epoch
            self._set_rates(self._get_closed_form_lr())

    def _get_closed_form_lr(self) -> Sequence[Any]:
        return self.get_lr()


class _Scaling(LRScheduler):
    """Multiplies the present rates by an epoch's `_change`, so that several schedulers combine."""

    def _factor(self, epoch: float) -> float:
        """The product of all changes up to `epoch`."""
        raise NotImplementedError

    def _change(self, epoch: int) -> float:
        before = self._factor(epoch - 1) if epoch else 1
        return self._factor(epoch) / before if before else 1

    def get_lr(self) -> list[Any]:
        change = self._change(self.last_epoch)
        return [float(rate) * change for rate in self._last_lr]

    def _get_closed_form_lr(self) -> list[Any]:
        return [float(rate) * self._factor(self.last_epoch) for rate in self.base_lrs]


class StepLR(_Scaling):
    """Multiplies the rates by `gamma` once in `step_size` epochs."""

    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1) -> None:
        self.step_size = whole_number(step_size, "step_size")
        self.gamma = real_number(gamma, "gamma")
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: float) -> float:
        return math.pow(self.gamma, epoch // self.step_size)

    def _change(self, epoch: int) -> float:
        return self.gamma if epoch and epoch % self.step_size == 0 else 1


class MultiStepLR(_Scaling):
    """Multiplies the rates by `gamma` at each of the epochs `milestones`."""

    def __init__(
        self, optimizer: Optimizer, milestones: Sequence[int], gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        if not isinstance(milestones, (list, tuple, range)):
            raise error(TypeError, f"the 'milestones' must be a list of ints, but got {describe(milestones)}.")
        self.milestones = Counter(whole_number(epoch, "milestones", None) for epoch in milestones)
        self.gamma = real_number(gamma, "gamma")
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: float) -> float:
        return self.gamma ** bisect_right(sorted(self.milestones.elements()), epoch)

    def _change(self, epoch: int) -> float:
        return self.gamma ** self.milestones[epoch]


class ExponentialLR(_Scaling):
    """Multiplies the rates by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = real_number(gamma, "gamma")
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: float) -> float:
        return math.pow(self.gamma, epoch)

    def _change(self, epoch: int) -> float:
        return self.gamma if epoch else 1


class LinearLR(_Scaling):
    """Scales the rates by a factor that moves evenly from `start_factor` to `end_factor` in `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1.0 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self.start_factor = real_number(start_factor, "start_factor", "(0, 1]")
        self.end_factor = real_number(end_factor, "end_factor", "[0, 1]")
        self.total_iters = real_number(total_iters, "total_iters", "[0, inf)")
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: float) -> float:
        passed = min(epoch / self.total_iters, 1) if self.total_iters else 1
        return self.start_factor + (self.end_factor - self.start_factor) * passed


class ConstantLR(_Scaling):
    """Scales the rates by `factor` for the first `total_iters` epochs."""

    def __init__(
        self, optimizer: Optimizer, factor: float = 1.0 / 3, total_iters: int = 5, last_epoch: int = -1
    ) -> None:
        self.factor = real_number(factor, "factor", "[0, 1]")
        self.total_iters = whole_number(total_iters, "total_iters", 0)
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: float) -> float:
        return self.factor if epoch < self.total_iters else 1

    def get_lr(self) -> list[Any]:
        # No multiple of zero brings the rates back.
        is_lost = not self.factor and self.last_epoch == self.total_iters
        return self._get_closed_form_lr() if is_lost else super().get_lr()


class PolynomialLR(_Scaling):
    """Scales the rates by `(1 - epoch / total_iters) ** power`, down to zero."""

    def __init__(self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1) -> None:
        self.total_iters = whole_number(total_iters, "total_iters")
        self.power = real_number(power, "power", "[0, inf)")
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: float) -> float:
        return math.pow(max(1 - epoch / self.total_iters, 0), self.power)


class _ByFunction(LRScheduler):
    def __init__(self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1) -> None:
        _Scheduler.__init__(self, optimizer)
        self.lr_lambdas = self._for_each_group(lr_lambda, "lr_lambda")
        if not all(map(callable, self.lr_lambdas)):
            raise error(TypeError, f"the 'lr_lambda' must be a function or a list of them, not {describe(lr_lambda)}.")
        super().__init__(optimizer, last_epoch)

    def _scaled(self, rates: Sequence[Any]) -> list[Any]:
        pairs = zip(rates, self.lr_lambdas, strict=False)
        return [float(rate) * float(function(self.last_epoch)) for rate, function in pairs]


class LambdaLR(_ByFunction):
    """The rate is the initial one times `lr_lambda(epoch)`. A list gives each group its own function."""

    def get_lr(self) -> list[Any]:
        return self._scaled(self.base_lrs)


class MultiplicativeLR(_ByFunction):
    """Multiplies the rate by `lr_lambda(epoch)` every epoch. A list gives each group its own function."""

    def get_lr(self) -> list[Any]:
        return self._scaled(self._last_lr) if self.last_epoch > 0 else self._last_lr


def _cosine(passed: float) -> float:
    return (1 + math.cos(math.pi * passed)) / 2


class CosineAnnealingLR(LRScheduler):
    """A cosine from the initial rates down to `eta_min` in `T_max` epochs, and then up again."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1) -> None:
        self.T_max = whole_number(T_max, "T_max")
        self.eta_min = real_number(eta_min, "eta_min")
        self._is_new = True
        super().__init__(optimizer, last_epoch)
        self._is_new = False

    def get_lr(self) -> list[Any]:
        if self.last_epoch == 0:
            return self._last_lr
        before = _cosine((self.last_epoch - 1) / self.T_max)
        # Rounding has erased a rate's distance from `eta_min` where the cosine is flat.
        if self._is_new or before < 1e-4:
            return self._get_closed_form_lr()
        change = _cosine(self.last_epoch / self.T_max) / before
        return [self.eta_min + (float(rate) - self.eta_min) * change for rate in self._last_lr]

    def _get_closed_form_lr(self) -> list[Any]:
        height = _cosine(self.last_epoch / self.T_max)
        return [self.eta_min + (float(rate) - self.eta_min) * height for rate in self.base_lrs]


class CosineAnnealingWarmRestarts(LRScheduler):
    """A cosine down to `eta_min` that starts again after `T_0` epochs, each time `T_mult` times as long.

    `step` takes fractions of an epoch too.
    """

    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0, last_epoch: int = -1
    ) -> None:
        for name, value in (("T_0", T_0), ("T_mult", T_mult)):
            if not isinstance(value, int) or value < 1:
                raise error(ValueError, f"the '{name}' must be a positive int, but got {value!r}.")
        self.T_0, self.T_mult = T_0, T_mult
        self.eta_min = real_number(eta_min, "eta_min")
        self._epoch = last_epoch
        super().__init__(optimizer, last_epoch)

    def step(self, epoch: Any = None) -> None:
        self._epoch = self._epoch + 1 if epoch is None else epoch.item() if isinstance(epoch, Tensor) else epoch
        real_number(self._epoch, "epoch", "[0, inf)")
        self.last_epoch = math.floor(self._epoch)
        self.T_i, self.T_cur = self.T_0, self._epoch if self.T_mult > 1 else self._epoch % self.T_0
        while self.T_cur >= self.T_i:
            self.T_i, self.T_cur = self.T_i * self.T_mult, self.T_cur - self.T_i
        self._set_rates(self.get_lr())

    def get_lr(self) -> list[Any]:
        height = _cosine(self.T_cur / self.T_i)
        return [self.eta_min + (float(rate) - self.eta_min) * height for rate in self.base_lrs]


class CyclicLR(LRScheduler):
    """Rises from `base_lr` to `max_lr` in `step_size_up` steps, and falls back in `step_size_down`.

    The mode "triangular2" halves the height each cycle, and "exp_range" multiplies it by `gamma` each step. Instead,
    `scale_fn` may give the height's factor, from the count that `scale_mode` names: "cycle" or "iterations".
    """

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: Any,
        max_lr: Any,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[Any], Any] | None = None,
        scale_mode: str = "cycle",
        last_epoch: int = -1,
    ) -> None:
        _Scheduler.__init__(self, optimizer)
        lowest = self._for_each_group(base_lr, "base_lr")
        self.max_lrs = self._for_each_group(max_lr, "max_lr")
        up = real_number(step_size_up, "step_size_up", "(0, inf)")
        down = up if step_size_down is None else real_number(step_size_down, "step_size_down", "[0, inf)")
        self.total_size, self.step_up_ratio = up + down, up / (up + down)
        self.mode = mode if scale_fn else choice(mode, "mode", ("triangular", "triangular2", "exp_range"))
        self.gamma = real_number(gamma, "gamma")
        self._scale_fn_custom = scale_fn
        choice(scale_mode, "scale_mode", ("cycle", "iterations"))
        self.scale_mode = scale_mode if scale_fn else "iterations" if mode == "exp_range" else "cycle"
        if last_epoch == -1:
            self._set_rates(lowest)
        super().__init__(optimizer, last_epoch)
        self.base_lrs = lowest
        self._set_rates(self.get_lr())

    def _height(self, count: float) -> float:
        if self._scale_fn_custom:
            return float(self._scale_fn_custom(count))
        if self.mode == "exp_range":
            return math.pow(self.gamma, count)
        return math.pow(0.5, count - 1) if self.mode == "triangular2" else 1

    def get_lr(self) -> list[Any]:
        cycles, passed = divmod(self.last_epoch / self.total_size, 1)
        rise = passed / self.step_up_ratio if passed <= self.step_up_ratio else (1 - passed) / (1 - self.step_up_ratio)
        rise *= self._height(int(cycles) + 1 if self.scale_mode == "cycle" else self.last_epoch)
        return [float(low + (high - low) * rise) for low, high in zip(self.base_lrs, self.max_lrs, strict=True)]


class SequentialLR(_Scheduler):
    """Uses `schedulers` one after another. At each of the epochs `milestones` the next starts from its epoch zero."""

    def __init__(
        self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int], last_epoch: int = -1
    ) -> None:
        super().__init__(optimizer)
        for number, scheduler in enumerate(schedulers):
            if not isinstance(scheduler, LRScheduler) or scheduler.optimizer is not optimizer:
                raise error(ValueError, f"scheduler {number} must be an LRScheduler of the same optimizer.")
        if len(milestones) != len(schedulers) - 1:
            count = len(schedulers)
            raise error(ValueError, f"{count} schedulers need {count - 1} 'milestones', but got {len(milestones)}.")
        self._schedulers, self.milestones = list(schedulers), list(milestones)
        self.last_epoch = whole_number(last_epoch, "last_epoch", -1) + 1
        # Each scheduler changed the rates as it was made.
        self._set_rates([group["initial_lr"] for group in optimizer.param_groups])
        number = bisect_right(self.milestones, self.last_epoch)
        self._schedulers[number].step(self.last_epoch - [0, *milestones][number])

    def step(self) -> None:
        """Moves on by one epoch."""
        self.last_epoch += 1
        scheduler = self._schedulers[bisect_right(self.milestones, self.last_epoch)]
        if self.last_epoch in self.milestones:
            scheduler.step(0)
        else:
            scheduler.step()


class ReduceLROnPlateau(_Scheduler):
    """Multiplies the rates by `factor` when a metric has not improved for more than `patience` epochs.

    An improvement must exceed `threshold`, as a share ("rel") or an amount ("abs"). After a cut, `cooldown` epochs do
    not count. No rate goes below `min_lr`, and a cut smaller than `eps` is not made.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: Any = 0,
        eps: float = 1e-8,
    ) -> None:
        self.factor = real_number(factor, "factor", "[0, 1)")
        super().__init__(optimizer)
        self.mode = choice(mode, "mode", ("min", "max"))
        self.threshold_mode = choice(threshold_mode, "threshold_mode", ("rel", "abs"))
        self.patience, self.cooldown = real_number(patience, "patience"), whole_number(cooldown, "cooldown", 0)
        self.threshold, self.eps = real_number(threshold, "threshold"), real_number(eps, "eps")
        self.min_lrs = self._for_each_group(min_lr, "min_lr")
        self.best = self.mode_worse = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.wait = self.cooldown_counter = 0

    @property
    def in_cooldown(self) -> bool:
        """Whether the epochs after a cut are still passing."""
        return self.cooldown_counter > 0

    def _is_improvement(self, current: Any, best: Any) -> bool:
        """Whether `current` is better than `best` by more than the threshold."""
        margin = -self.threshold if self.mode == "min" else self.threshold
        bar = best * (1 + margin) if self.threshold_mode == "rel" else best + margin
        return bool(current < bar if self.mode == "min" else current > bar)

    def step(self, metrics: Any) -> None:
        """Takes the metric of the epoch that has ended."""
        self.last_epoch += 1
        self.wait += 1
        if self._is_improvement(float(metrics), self.best):
            self.best, self.wait = float(metrics), 0
        if self.in_cooldown:
            self.cooldown_counter, self.wait = self.cooldown_counter - 1, 0
        if self.wait > self.patience:
            old = [float(rate) for rate in self._last_lr]
            new = [max(rate * self.factor, float(least)) for rate, least in zip(old, self.min_lrs, strict=True)]
            self._set_rates([cut if rate - cut > self.eps else rate for rate, cut in zip(old, new, strict=True)])
            self.cooldown_counter, self.wait = self.cooldown, 0


__getattr__ = missing_names(__name__)
