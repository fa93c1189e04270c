"""Learning rates that depend on the step."""

from typing import Any

from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.tensor import Tensor
from sorus.nn.cell import Cell

__all__ = ["LearningRateSchedule"]


class LearningRateSchedule(Cell):
    """The base of schedules. A subclass's `construct` maps the number of steps taken so far to a rate."""

    def __init__(self) -> None:
        super().__init__()

    def construct(self, global_step: Tensor) -> Any:
        raise error(NotImplementedError, "a schedule must define 'construct(self, global_step)'.")


__getattr__ = missing_names(__name__)
