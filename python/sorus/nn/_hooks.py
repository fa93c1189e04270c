"""Functions that run before and after a Cell's `construct`, and before and after its part of the backward pass."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Cell, which their `self` says and mypy objects to.

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import describe, error
from sorus.autodiff.saving import require_callable, saved_tensors_hooks
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor

if TYPE_CHECKING:
    from sorus.nn.cell import Cell


class Hook:
    """One registration of a function for an `event`."""

    def __init__(
        self, event: str, function: Callable[..., Any], with_kwargs: bool = False, always_call: bool = False
    ) -> None:
        require_callable(function, "hook_fn")
        self.event, self.function, self.with_kwargs, self.always_call = event, function, with_kwargs, always_call

    def call(self, cell: Cell, args: tuple[Any, ...], kwargs: dict[str, Any], *output: Any) -> Any:
        if self.with_kwargs:
            return self.function(cell, args, kwargs, *output)
        return self.function(cell, args, *output)


class HookHandle:
    """Removes a hook, through `remove()` or at the end of a `with` block."""

    def __init__(self, cell: Cell, hook: Hook) -> None:
        self._cell: Callable[[], Cell | None] = weakref.ref(cell)
        self._hook = hook

    def remove(self) -> None:
        """Unregisters the hook. A second call does nothing."""
        cell = self._cell()
        if cell is not None:
            cell._cell_hooks = tuple(hook for hook in cell._cell_hooks if hook is not self._hook)

    def __enter__(self) -> HookHandle:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def __reduce__(self) -> tuple[Any, ...]:
        cell = self._cell()
        if cell is None:
            raise error(ReferenceError, "the handle's Cell no longer exists.")
        return HookHandle, (cell, self._hook)


def add_hook(cell: Cell, hook: Hook, prepend: bool = False) -> HookHandle:
    cell._cell_hooks = (hook, *cell._cell_hooks) if prepend else (*cell._cell_hooks, hook)
    return HookHandle(cell, hook)


def hooks_for(cell: Cell, event: str) -> list[Hook]:
    return [hook for hook in cell._cell_hooks if hook.event == event]


class HookMethods:
    """A part of Cell."""

    _cell_hooks: tuple[Hook, ...] = ()
    _parameter_hooks: dict[str, Callable[..., Any]] | None = None
    _saved_tensors_hooks: saved_tensors_hooks | None = None

    def register_forward_pre_hook(
        self: Cell, hook_fn: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> HookHandle:
        """Calls `hook_fn(cell, inputs)` before each call. A result other than None replaces the inputs."""
        return add_hook(self, Hook("before", hook_fn, with_kwargs), prepend)

    def register_forward_hook(
        self: Cell,
        hook_fn: Callable[..., Any],
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> HookHandle:
        """Calls `hook_fn(cell, inputs, output)` after each call. A result other than None replaces the output."""
        return add_hook(self, Hook("after", hook_fn, with_kwargs, always_call), prepend)

    def register_backward_pre_hook(self: Cell, hook_fn: Callable[..., Any]) -> HookHandle:
        """Calls `hook_fn(cell, grad_output)` as the backward pass reaches the cell. A result replaces the gradients."""
        return add_hook(self, Hook("before backward", hook_fn))

    def register_backward_hook(self: Cell, hook_fn: Callable[..., Any]) -> HookHandle:
        """Calls `hook_fn(cell, grad_input, grad_output)` after the backward pass. A result replaces `grad_input`."""
        return add_hook(self, Hook("after backward", hook_fn))

    def register_parameter_forward_hook(self: Cell, hook: Callable[..., Any] | list[dict[str, Any]]) -> None:
        """Makes the cell that owns a parameter read `hook(parameter)` in its place.

        `hook` serves every parameter, or is a list of dicts with the keys "params" and "hook".
        """
        groups: Any = hook if isinstance(hook, list) else [{"params": list(self.get_parameters()), "hook": hook}]
        chosen = {}
        for group in groups:
            if not isinstance(group, dict) or set(group) != {"params", "hook"}:
                raise error(ValueError, f"each entry needs just the keys 'params' and 'hook', but got {group!r}.")
            require_callable(group["hook"], "hook")
            for parameter in group["params"]:
                if not isinstance(parameter, Parameter):
                    raise error(TypeError, f"the 'params' must be Parameters, but got {describe(parameter)}.")
                chosen[parameter] = group["hook"]
        for _, cell in self.cells_and_names():
            own = {
                name: chosen[p] for name, p in cell._params.items() if p in chosen and cell._params.is_attribute(name)
            }
            cell._parameter_hooks = {**(cell._parameter_hooks or {}), **own}

    def _run_with_hooked_parameters(self: Cell, run: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        hooks = self._parameter_hooks or {}
        originals = {name: vars(self)[name] for name in hooks if self._params.is_attribute(name)}
        vars(self).update({name: hooks[name](parameter) for name, parameter in originals.items()})
        try:
            return run(*args, **kwargs)
        finally:
            vars(self).update(originals)

    def register_saved_tensors_hooks(
        self: Cell, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]
    ) -> None:
        """Runs each call within `saved_tensors_hooks(pack_hook, unpack_hook)`."""
        self._saved_tensors_hooks = saved_tensors_hooks(pack_hook, unpack_hook)


def call_with_hooks(cell: Cell, run: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls `run` between the cell's hooks, each of which may replace the inputs or the output."""
    pending = hooks_for(cell, "after")
    output = backward = None
    if _core.recording_tapes() and any(hook.event.endswith("backward") for hook in cell._cell_hooks):
        backward = _BackwardHooks(cell)
    try:
        for hook in hooks_for(cell, "before"):
            args, kwargs = _replace_inputs(hook, hook.call(cell, args, kwargs), args, kwargs)
        if backward is not None:
            args = backward.around_inputs(args)
        output = run(*args, **kwargs)
        while pending:
            replacement = pending.pop(0).call(cell, args, kwargs, output)
            if replacement is not None:
                output = replacement
    finally:
        for hook in pending:
            if hook.always_call:
                hook.call(cell, args, kwargs, output)
    return output if backward is None else backward.around_output(output)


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


class _BackwardHooks:
    """Passes the gradients of one call's outputs, and then of its inputs, through the cell's hooks."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._grad_output: tuple[Any, ...] = ()

    def around_inputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if not hooks_for(self._cell, "after backward"):
            return args
        # With the weights as sources, the hook runs even if no gradient of an input was asked for.
        return self._watched(args, self._cell.trainable_params(), "after backward")

    def around_output(self, output: Any) -> Any:
        if type(output) in (tuple, list):
            return type(output)(self._watched(output, [], "before backward"))
        return self._watched((output,), [], "before backward")[0]

    def _watched(self, values: Any, weights: list[Any], event: str) -> tuple[Any, ...]:
        tensors = [x for x in values if isinstance(x, Tensor)]
        aliases = iter(_core.attach_backward([*tensors, *weights], tensors, lambda grads: self._run(event, grads)))
        return tuple(next(aliases) if isinstance(x, Tensor) else x for x in values)

    def _run(self, event: str, given: list[Tensor]) -> tuple[Any, ...]:
        grads = tuple(given)
        for hook in hooks_for(self._cell, event):
            result = hook.function(self._cell, grads, *([self._grad_output] if event == "after backward" else []))
            if result is not None:
                grads = tuple(result) if isinstance(result, (tuple, list)) else (result,)
            if len(grads) != len(given):
                raise TypeError(
                    f"For '{self._cell.cls_name}', a backward hook must return None or {len(given)} gradients, "
                    f"but gave {describe(result)}."
                )
        self._grad_output = grads if event == "before backward" else ()
        return grads
