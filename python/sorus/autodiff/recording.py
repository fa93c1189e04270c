"""One forward pass on a tape, and the pass that a Cell keeps for the `grad` call that follows it."""

from collections.abc import Callable, Sequence
from typing import Any

from sorus import _core
from sorus._graph.markers import is_mutable
from sorus._tree import map_tensors, tensors_in
from sorus.common.tensor import Tensor

_KEPT = "_kept_tape"


def is_differentiable(argument: object) -> bool:
    """As in MindSpore, tensors within a container are constants unless it was marked with `mutable`."""
    return isinstance(argument, Tensor) or (is_mutable(argument) and bool(tensors_in(argument)))


class ForwardPass:
    """Runs `function` while a tape watches `weights`, and the arguments at `positions`, keywords counted last."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        positions: Sequence[int],
        weights: Sequence[Tensor],
    ) -> None:
        self.tape = _core.Tape()
        given = [*args, *kwargs.values()]
        inputs = given.copy()
        self.argument_slots: dict[int, list[int]] = {}
        self.weight_slots = self.tape.watch(weights)
        with self.tape:
            # Aliases, so that f(x, x), or an f that also closes over x, gets a separate gradient for each position.
            passed: list[tuple[Tensor, Tensor, int]] = []
            for position in set(positions):
                inputs[position] = map_tensors(_core.alias, given[position])
                aliases = tensors_in(inputs[position])
                self.argument_slots[position] = self.tape.watch(aliases)
                passed += zip(tensors_in(given[position]), aliases, map(_core.version, aliases), strict=True)
            if kwargs:
                self.output = function(*inputs[: len(args)], **dict(zip(kwargs, inputs[len(args) :], strict=True)))
            else:
                self.output = function(*inputs)
        self.output_slots = self.tape.find(tensors_in(self.output))
        for original, alias, version in passed:
            if _core.version(alias) != version:
                _core.assign(original, alias)


class _KeptPass:
    def __init__(self, cell: Any, run: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        self.arguments = [*args, *kwargs.values()]
        self.keywords = list(kwargs)
        self.training = cell.training
        self.weights = cell.trainable_params()
        positions = [i for i, argument in enumerate(self.arguments) if is_differentiable(argument)]
        self.forward = ForwardPass(run, args, kwargs, positions, self.weights)
        self.versions = self._versions()

    def _versions(self) -> list[int]:
        return [_core.version(x) for x in (*tensors_in(self.arguments), *self.weights)]

    def stands_for(self, cell: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
        return (
            cell.training == self.training
            and list(kwargs) == self.keywords
            and _same([*args, *kwargs.values()], self.arguments)
            and self._versions() == self.versions
        )


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, (tuple, list)) and isinstance(b, (tuple, list)):
        return len(a) == len(b) and all(map(_same, a, b))
    return a is b or (type(a) is type(b) and isinstance(a, (int, float, str)) and a == b)


def call_keeping_tape(cell: Any, run: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Calls `run`, and keeps its tape, so that `grad(cell)` on the same inputs need not run it again."""
    if _core.is_recording():
        return run(*args, **kwargs)
    drop_kept_pass(cell)
    kept = vars(cell)[_KEPT] = _KeptPass(cell, run, args, kwargs)
    return kept.forward.output


def drop_kept_pass(cell: Any) -> None:
    vars(cell).pop(_KEPT, None)


def take_kept_pass(
    function: Any, args: Sequence[Any], kwargs: dict[str, Any], weights: Sequence[Tensor]
) -> ForwardPass | None:
    """The pass that `function` kept, if it is a Cell and nothing has changed since."""
    kept: _KeptPass | None = getattr(function, "__dict__", {}).pop(_KEPT, None)
    if kept is None or _core.is_recording() or not kept.stands_for(function, args, kwargs):
        return None
    watched = set(map(id, kept.weights))
    if any(id(weight) not in watched for weight in weights):
        return None
    kept.forward.weight_slots = kept.forward.tape.watch(weights)
    return kept.forward
