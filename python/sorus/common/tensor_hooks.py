"""Functions that see, and may replace, the gradient of a Tensor."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Tensor, which their `self` says and mypy objects to.

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import describe, error

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


class GradientHook:
    """One registration of a hook, which `remove()` or the end of a `with` block undoes."""

    def __init__(self, function: Callable[[Tensor], Tensor | None]) -> None:
        self._function: Callable[[Tensor], Tensor | None] | None = function

    def remove(self) -> None:
        """Stops the hook, even for a forward pass that has already run."""
        self._function = None

    def __enter__(self) -> GradientHook:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def _run(self, gradients: list[Tensor]) -> list[Tensor]:
        result = None if self._function is None else self._function(gradients[0])
        if result is None:
            return gradients
        if not isinstance(result, _core.TensorBase) or result.shape != gradients[0].shape:
            kind = ValueError if isinstance(result, _core.TensorBase) else TypeError
            wanted = f"None or a Tensor of shape {gradients[0].shape}"
            raise kind(f"For 'register_hook', the hook must return {wanted}, but gave {describe(result)}.")
        return [result]


def install_hooks(tape: _core.Tape, owners: Iterable[Tensor], watched: Iterable[Tensor]) -> None:
    """Gives a new tape the hooks that were registered before it began. It watches each owner, or an alias of it."""
    for owner, value in zip(owners, watched, strict=True):
        for hook in owner._gradient_hooks:
            tape.hook(value, hook._run)


class HookMethods:
    """A part of Tensor."""

    __slots__ = ()
    _gradient_hooks: tuple[GradientHook, ...] = ()

    def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> GradientHook:
        """Calls `hook` with this Tensor's whole gradient whenever that is computed. A result replaces the gradient.

        Copies and pickles of the Tensor have no hooks.
        """
        if not callable(hook):
            raise error(TypeError, f"the 'hook' must be callable, but got {describe(hook)}.")
        handle = GradientHook(hook)
        self._gradient_hooks = (*(each for each in self._gradient_hooks if each._function is not None), handle)
        if _core.recording_tapes():
            _core.hook_gradient(self, handle._run)
        return handle
