"""Switching the recording of gradients off."""

import functools
from collections.abc import Callable
from typing import Any

from sorus import _core


class _no_grad:
    """A context, or a decorator, within which ops add nothing to the gradients that are being taken."""

    def __init__(self) -> None:
        self._states: list[int] = []

    def __enter__(self) -> None:
        self._states.append(_core.hide_tapes())

    def __exit__(self, *exception: object) -> None:
        _core.show_tapes(self._states.pop())

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def _without_gradients(*args: Any, **kwargs: Any) -> Any:
            with _no_grad():
                return function(*args, **kwargs)

        return _without_gradients
