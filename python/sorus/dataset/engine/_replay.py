"""Makes a one-shot iterator, such as a generator object, last for many epochs."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from sorus.dataset._bridge import snapshot


class Replay:
    """Keeps what the iterator has given so far."""

    def __init__(self, iterator: Iterator[Any]) -> None:
        self._iterator = iterator
        self._items: list[Any] = []
        self._failure: Exception | None = None
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[Any]:
        for position in itertools.count():
            if position >= len(self._items) and not self._reach(position):
                return
            yield self._items[position]

    def _reach(self, position: int) -> bool:
        with self._lock:
            if position < len(self._items):
                return True
            if self._failure is not None:  # a generator that has raised would now seem to have ended
                raise self._failure
            try:
                self._items.append(snapshot(next(self._iterator)))
            except StopIteration:
                return False
            except Exception as failure:
                self._failure = failure
                raise
            return True


def repeatable(iterable: Any) -> Any:
    """`iterable`, or its replay. An iterator whose `__iter__` is written in Python is trusted to start again."""
    is_one_shot = isinstance(iterable, Iterator) and not isinstance(type(iterable).__iter__, FunctionType)
    return Replay(iterable) if is_one_shot else iterable
