"""The bases of a `map`'s callbacks, and what calls them."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, replace
from typing import Any

from sorus import _core
from sorus._errors import error
from sorus.dataset import config
from sorus.dataset._checks import whole_number
from sorus.train.callback._callback import Callback

_EVENTS = ("ds_begin", "ds_epoch_begin", "ds_epoch_end", "ds_step_begin", "ds_step_end")
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class DSRunContext:
    """Where a `map` is. A step is one row, and all three count from 1."""

    cur_epoch_num: int = 0
    cur_step_num_in_epoch: int = 0
    cur_step_num: int = 0


class DSCallback:
    """Override the events that matter. Those of steps come for one row in every `step_size`."""

    step_size = 1

    def __init__(self, step_size: int = 1) -> None:
        self.step_size = whole_number(step_size, "step_size", 1)

    def ds_begin(self, ds_run_context: DSRunContext) -> None:
        """Before an iterator's first row."""

    def ds_epoch_begin(self, ds_run_context: DSRunContext) -> None:
        """Before the first row of each epoch."""

    def ds_epoch_end(self, ds_run_context: DSRunContext) -> None:
        """After the last row of each epoch."""

    def ds_step_begin(self, ds_run_context: DSRunContext) -> None:
        """Before a row is transformed."""

    def ds_step_end(self, ds_run_context: DSRunContext) -> None:
        """After a row is transformed."""

    def _overrides(self, base: type, *names: str) -> bool:
        return any(getattr(type(self), name) is not getattr(base, name) for name in names)

    def _does_anything(self) -> bool:
        return self._overrides(DSCallback, *_EVENTS)


def acquire_in_time(semaphore: threading.Semaphore, seconds: float) -> bool:
    """False if the time runs out. A pipeline that is being stopped does not wait."""
    deadline = time.monotonic() + seconds
    while not semaphore.acquire(timeout=_POLL_SECONDS) and not _core.data_is_stopping():
        if time.monotonic() > deadline:
            return False
    return True


class WaitedDSCallback(DSCallback, Callback):
    """Holds a `map` back until training has ended the step or epoch before. Give it to the training loop as well."""

    def __init__(self, step_size: int = 1) -> None:
        super().__init__(step_size)
        self._ended = {"step": threading.Semaphore(0), "epoch": threading.Semaphore(0)}
        self._train_context: Any = None
        self._training_is_over = False

    def sync_epoch_begin(self, train_run_context: Any, ds_run_context: DSRunContext) -> None:
        """Before each epoch but the first, once training has ended the one before."""

    def sync_step_begin(self, train_run_context: Any, ds_run_context: DSRunContext) -> None:
        """Before each step but the first, once training has ended the one before."""

    def ds_epoch_begin(self, ds_run_context: DSRunContext) -> None:
        """Waits for `epoch_end`, and calls `sync_epoch_begin`."""
        if ds_run_context.cur_epoch_num > 1 and self._wait_for("epoch"):
            self.sync_epoch_begin(self._train_context, ds_run_context)

    def ds_step_begin(self, ds_run_context: DSRunContext) -> None:
        """Waits for `step_end`, and calls `sync_step_begin`."""
        if ds_run_context.cur_step_num > self.step_size and self._wait_for("step"):
            self.sync_step_begin(self._train_context, ds_run_context)

    def _wait_for(self, unit: str) -> bool:
        if not self._overrides(WaitedDSCallback, f"sync_{unit}_begin"):
            return False
        seconds = config.get_callback_timeout()
        if not self._training_is_over and not acquire_in_time(self._ended[unit], seconds):
            raise RuntimeError(
                f"ds_{unit}_begin timed out after {seconds} second(s) without a call of {unit}_end. Give this callback "
                "to the training loop too, with the batch size as its 'step_size'"
            )
        return not _core.data_is_stopping()

    def _does_anything(self) -> bool:
        return self._overrides(WaitedDSCallback, "sync_epoch_begin", "sync_step_begin", *_EVENTS)

    def begin(self, run_context: Any) -> None:
        """For the training loop to call as it starts."""
        self._training_is_over = False

    def epoch_end(self, run_context: Any) -> None:
        """For the training loop to call after each epoch."""
        self._train_context = run_context
        self._ended["epoch"].release()

    def step_end(self, run_context: Any) -> None:
        """For the training loop to call after each step."""
        self._train_context = run_context
        self._ended["step"].release()

    def end(self, run_context: Any) -> None:
        """For the training loop to call as it ends. Rows no longer wait after this."""
        self._training_is_over = True
        self.epoch_end(run_context)
        self.step_end(run_context)


def callback_list(callbacks: object) -> list[DSCallback]:
    items: list[Any] = (
        [] if callbacks is None else list(callbacks) if isinstance(callbacks, (list, tuple)) else [callbacks]
    )
    for item in items:
        if not isinstance(item, DSCallback):
            raise error(TypeError, f"each of the 'callbacks' must be a DSCallback, but got {item!r}.")
        if not item._does_anything():
            raise error(AttributeError, f"the callback {type(item).__name__} overrides none of its base's methods.")
    return items


class CallbackRunner:
    """Counts the rows that enter and leave a `map` for one iterator, and tells the callbacks."""

    def __init__(self, callbacks: list[DSCallback]) -> None:
        self._callbacks = callbacks
        self._entered = self._left = DSRunContext()
        self._is_in_epoch = False

    def before_row(self, has_row: int, _: int) -> None:
        if not has_row:
            return
        if not self._is_in_epoch:
            self._is_in_epoch = True
            if self._entered.cur_epoch_num == 0:
                self._tell("ds_begin", self._entered)
            self._entered = self._left = DSRunContext(self._entered.cur_epoch_num + 1, 0, self._entered.cur_step_num)
            self._tell("ds_epoch_begin", self._entered)
        self._entered = self._step("ds_step_begin", self._entered)

    def after_row(self, has_row: int, _: int) -> None:
        if has_row:
            self._left = self._step("ds_step_end", self._left)

    def end_epoch(self) -> None:
        if self._is_in_epoch:
            self._is_in_epoch = False
            self._tell("ds_epoch_end", self._left)

    def _tell(self, event: str, context: DSRunContext) -> None:
        for callback in self._callbacks:
            getattr(callback, event)(context)

    def _step(self, event: str, last: DSRunContext) -> DSRunContext:
        context = replace(
            last, cur_step_num_in_epoch=last.cur_step_num_in_epoch + 1, cur_step_num=last.cur_step_num + 1
        )
        for callback in self._callbacks:
            if last.cur_step_num_in_epoch % callback.step_size == 0:
                getattr(callback, event)(context)
        return context
