"""Deferred scopes: the outermost `jit` function, and in graph mode the outermost Cell or gradient call."""

import threading
from collections.abc import Callable
from typing import Any

from sorus import _core

graph_mode = False
# Nonzero while any thread may be deferring. Every Cell call reads it, which is cheaper than asking the core.
possible = 0


class _Thread(threading.local):
    def __init__(self) -> None:
        self.cleanups: list[Callable[[], None]] = []


_thread = _Thread()


def set_graph_mode(on: bool) -> None:
    global graph_mode, possible
    possible += on - graph_mode
    graph_mode = on


def must_open() -> bool:
    """Whether a Cell or gradient call is the outermost one in graph mode."""
    return graph_mode and not _core.is_deferring()


def at_scope_end(cleanup: Callable[[], None]) -> None:
    """`cleanup` runs before the last flush, so that what it drops need not be stored."""
    _thread.cleanups.append(cleanup)


def _run_deferred(
    call: Callable[..., Any], function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Runs `function` through `call`, a native that opens the scope."""
    global possible
    possible += 1
    try:
        return call(_run_and_clean_up, (function, args, kwargs), {})
    finally:
        possible -= 1


# An error takes the name of the nearest public function on the stack, which this one is not.
run_deferred = _run_deferred


def _run_and_clean_up(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return function(*args, **kwargs)
    finally:
        while _thread.cleanups:
            _thread.cleanups.pop()()
