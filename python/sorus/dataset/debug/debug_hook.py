"""The base of debug hooks, and the two that come ready."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any


class DebugHook(ABC):
    """Sees the input of a `map`, and the output of each of its operations. `prev_op_name` names the operation."""

    prev_op_name: str | None = None
    is_first_op = False

    def __init__(self, prev_op_name: str | None = None) -> None:
        self.prev_op_name = prev_op_name

    def __call__(self, *args: Any) -> Any:
        self.compute(*args)
        return args

    @abstractmethod
    def compute(self, *args: Any) -> Any:
        """Looks at one value for each column. The pipeline goes on with those values, whatever this returns."""

    def _heading(self) -> str:
        return f"[Dataset debugger] {'Input' if self.is_first_op else 'Output'} of {self.prev_op_name}"


class PrintMetaDataHook(DebugHook):
    """Prints the type and shape of each column."""

    def compute(self, *args: Any) -> Any:
        for position, value in enumerate(args):
            facts = [f"{name} {getattr(value, name)}" for name in ("dtype", "shape") if hasattr(value, name)]
            print(f"{self._heading()}, column {position}: {', '.join([type(value).__name__, *facts])}")
        return args


class PrintDataHook(DebugHook):
    """Prints each column."""

    def compute(self, *args: Any) -> Any:
        for position, value in enumerate(args):
            print(f"{self._heading()}, column {position}: {value}")
        return args


def with_hooks(operations: Sequence[Callable[..., Any]], hooks: Sequence[DebugHook]) -> list[Callable[..., Any]]:
    """`operations`, with copies of `hooks` before the first and after each."""

    def placed(operation: Callable[..., Any], is_first: bool) -> list[Callable[..., Any]]:
        copies = [copy.copy(hook) for hook in hooks]
        for hook in copies:
            hook.prev_op_name, hook.is_first_op = getattr(operation, "__name__", type(operation).__name__), is_first
        return list(copies)

    return placed(operations[0], True) + [step for each in operations for step in (each, *placed(each, False))]
