"""The vocabulary that MindSpore's graph compiler needs. In Sorus the Python always runs, so it is plain Python."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type

_Value = TypeVar("_Value")


def depend(value: _Value, expr: object) -> _Value:
    """Gives `value`. Ops take effect in program order, so `expr` has already done its work."""
    del expr
    return value


def partial(*args: Any) -> Callable[..., Any]:
    """The function that comes first, with the other arguments bound ahead of those of a later call."""
    if not args or not callable(args[0]):
        raise error(TypeError, f"the first argument must be callable, but got {args[:1]}.")
    return functools.partial(args[0], *args[1:])


def make_range(*args: int) -> tuple[int, ...]:
    """Python's `range`, as a tuple."""
    return tuple(range(*args))


def constexpr(
    fn: Callable[..., Any] | None = None,
    get_instance: bool = True,
    name: str | None = None,
    reuse_result: bool = True,
    check: bool = True,
) -> Any:
    """A decorator for a function of constants, which Sorus simply calls each time.

    Without `get_instance` it gives a factory of the function. The other arguments only steer MindSpore's compiler.
    """
    if fn is None:
        return functools.partial(
            constexpr, get_instance=get_instance, name=name, reuse_result=reuse_result, check=check
        )
    return fn if get_instance else lambda: fn


_KINDS: dict[str, type | tuple[type, ...]] = {
    "Tensor": _core.TensorBase, "Number": (int, float, complex), "Bool": bool, "Int": int, "Int64": int, "Float": float,
    "Float32": float, "String": str, "Tuple": tuple, "List": list, "Dictionary": dict, "None": type(None),
    "TypeType": Type,
}  # fmt: skip


def _is_kind(value: object, kind: str) -> bool:
    if kind == "Function":
        return callable(value)
    return isinstance(value, _KINDS[kind]) if kind in _KINDS else type(value).__name__ == kind


class MultitypeFuncGraph:
    """A function with one body for each registered list of argument kinds, such as ("Number", "Tensor")."""

    def __init__(self, name: str, read_value: bool = False) -> None:
        self.name, self.read_value = name, read_value
        self.entries: list[tuple[tuple[str, ...], Callable[..., Any]]] = []

    def register(self, *type_names: str | Type) -> Callable[[Callable[..., _Value]], Callable[..., _Value]]:
        """A decorator that adds a body. The first one that fits a call is used."""

        def add(body: Callable[..., _Value]) -> Callable[..., _Value]:
            self.entries.append((tuple(map(str, type_names)), body))
            return body

        return add

    def __call__(self, *args: Any) -> Any:
        if len(self.entries) == 1:  # as in MindSpore, a lone body takes whatever comes
            return self.entries[0][1](*args)
        for kinds, body in self.entries:
            if len(kinds) == len(args) and all(map(_is_kind, args, kinds)):
                return body(*args)
        given, known = [type(each).__name__ for each in args], [kinds for kinds, _ in self.entries]
        raise ValueError(f"For '{self.name}', no body takes {given}; those registered take {known}.")


class Map:
    """Applies a function to the matching entries of sequences, giving a tuple.

    The function is `ops`, or else the first argument of the call. `reverse` visits the entries last first.
    """

    def __init__(self, ops: Callable[..., Any] | None = None, reverse: bool = False) -> None:
        self.ops, self.reverse = ops, reverse

    def __call__(self, *args: Any) -> Any:
        return self._across(args[0], args[1:]) if self.ops is None else self._across(self.ops, args)

    def _across(self, function: Callable[..., Any], sequences: Sequence[Any]) -> Any:
        lengths = [len(each) if isinstance(each, (tuple, list)) else type(each).__name__ for each in sequences]
        if len(set(lengths)) != 1 or isinstance(lengths[0], str):
            raise error(ValueError, f"the arguments must be sequences of one length, but got {lengths}.")
        step = -1 if self.reverse else 1
        rows = list(zip(*sequences, strict=True))[::step]
        return tuple(self._apply(function, row) for row in rows)[::step]

    def _apply(self, function: Callable[..., Any], row: Sequence[Any]) -> Any:
        return function(*row)


class HyperMap(Map):
    """A `Map` that descends into nested sequences, and takes single values too."""

    def _across(self, function: Callable[..., Any], sequences: Sequence[Any]) -> Any:
        if sequences and all(isinstance(each, (tuple, list)) for each in sequences):
            return super()._across(function, sequences)
        return function(*sequences)

    def _apply(self, function: Callable[..., Any], row: Sequence[Any]) -> Any:
        return self._across(function, row)


__all__ = ["HyperMap", "Map", "MultitypeFuncGraph", "constexpr", "depend", "make_range", "partial"]
