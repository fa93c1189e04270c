"""Functions that run before and after a Cell's `construct`."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sorus._errors import error

if TYPE_CHECKING:
    from sorus.nn.cell import Cell


@dataclass(frozen=True, eq=False)
class Hook:
    """One registration of a function."""

    function: Callable[..., Any]
    runs_before: bool
    with_kwargs: bool
    always_call: bool = False

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise error(TypeError, f"the 'hook_fn' must be callable, but got {type(self.function).__name__}.")

    def call(self, cell: "Cell", args: tuple[Any, ...], kwargs: dict[str, Any], *output: Any) -> Any:
        if self.with_kwargs:
            return self.function(cell, args, kwargs, *output)
        return self.function(cell, args, *output)


class HookHandle:
    """Removes a hook, through `remove()` or at the end of a `with` block."""

    def __init__(self, cell: "Cell", hook: Hook) -> None:
        self._cell: Callable[[], Cell | None] = weakref.ref(cell)
        self._hook = hook

    def remove(self) -> None:
        """Unregisters the hook. A second call does nothing."""
        cell = self._cell()
        if cell is not None:
            cell._forward_hooks = tuple(hook for hook in cell._forward_hooks if hook is not self._hook)

    def __enter__(self) -> "HookHandle":
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def __reduce__(self) -> tuple[Any, ...]:
        cell = self._cell()
        if cell is None:
            raise error(ReferenceError, "the handle's Cell no longer exists.")
        return HookHandle, (cell, self._hook)


def call_with_hooks(cell: "Cell", run: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls `run` between the cell's hooks, each of which may replace the inputs or the output."""
    hooks = cell._forward_hooks
    pending = [hook for hook in hooks if not hook.runs_before]
    output = None
    try:
        for hook in hooks:
            if hook.runs_before:
                args, kwargs = _replace_inputs(hook, hook.call(cell, args, kwargs), args, kwargs)
        output = run(*args, **kwargs)
        while pending:
            replacement = pending.pop(0).call(cell, args, kwargs, output)
            if replacement is not None:
                output = replacement
    finally:
        for hook in pending:
            if hook.always_call:
                hook.call(cell, args, kwargs, output)
    return output


def _replace_inputs(
    hook: Hook, result: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if result is None:
        return args, kwargs
    if not hook.with_kwargs:
        return result if isinstance(result, tuple) else (result,), kwargs
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        raise error(RuntimeError, f"a pre-hook with kwargs must return None or (args, kwargs), but got {result!r}.")
    return tuple(result[0]), result[1]
