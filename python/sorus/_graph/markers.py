"""Hints that MindSpore's compiler needs, because it parses Python instead of running it."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from sorus._errors import describe, error
from sorus.common.tensor import Tensor

_Marked = TypeVar("_Marked")


class _MutableTuple(tuple[Any, ...]):
    __slots__ = ()


class _MutableList(list[Any]):
    pass


class _MutableDict(dict[Any, Any]):
    pass


def is_mutable(value: object) -> bool:
    return isinstance(value, (_MutableTuple, _MutableList, _MutableDict))


def mutable(input_data: Any, dynamic_len: bool = False) -> Any:
    """Marks a tuple, list or dict as a variable, so that `grad` differentiates the tensors in it.

    Any argument may change its values and length between calls, marked or not.
    """
    if not isinstance(dynamic_len, bool):
        raise error(TypeError, f"the 'dynamic_len' must be a bool, but got {describe(dynamic_len)}.")
    for plain, marked in ((tuple, _MutableTuple), (list, _MutableList), (dict, _MutableDict)):
        if isinstance(input_data, plain):
            return marked(input_data)
    if not isinstance(input_data, (Tensor, int, float)):
        raise error(
            TypeError,
            f"the 'input_data' must be a Tensor, number, tuple, list or dict, but got {describe(input_data)}.",
        )
    return input_data


def jit_class(cls: _Marked) -> _Marked:
    """Marks a class for use in graph mode, where any class works."""
    if not isinstance(cls, type) or hasattr(cls, "construct"):
        raise error(TypeError, f"only a class that is not a Cell can be marked, but got {describe(cls)}.")
    return cls


def lazy_inline(fn: Any = None, attrs: Any = None, policy: Any = None) -> Any:
    """Marks a Cell's `__init__` to shorten MindSpore's compilation. It changes nothing here."""
    return lazy_inline if fn is None else fn


def no_inline(fn: Any = None) -> Any:
    """Marks a function to shorten MindSpore's compilation. It changes nothing here."""
    return no_inline if fn is None else fn


def enable_dynamic(**kwargs: Any) -> Callable[[_Marked], _Marked]:
    """A decorator that names the inputs whose shapes vary. It changes nothing here, where any input's may."""

    def mark(function: _Marked) -> _Marked:
        parameters = inspect.signature(function).parameters  # type: ignore[arg-type]
        for name, declared in kwargs.items():
            if name not in parameters:
                raise error(KeyError, f"the function has no parameter '{name}'. It has {list(parameters)}.")
            if not isinstance(declared, (Tensor, tuple, list)):
                raise error(TypeError, f"'{name}' must be a Tensor or several, but got {describe(declared)}.")
        return function

    return mark


class InputSignature:
    """What `Cell.set_inputs` declared."""

    def __init__(self, construct: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.declared = kwargs or args
        self._parameters = inspect.signature(construct)
        try:
            bind = self._parameters.bind_partial if kwargs else self._parameters.bind
            self._expected = dict(bind(*args, **kwargs).arguments)
        except TypeError as mismatch:
            raise error(ValueError, f"the inputs do not fit construct{self._parameters}: {mismatch}.") from None

    def check(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        for name, given in self._parameters.bind(*args, **kwargs).arguments.items():
            _check_input(name, self._expected.get(name), given)


def _check_input(name: str, expected: Any, given: Any) -> None:
    if isinstance(expected, (tuple, list)) and isinstance(given, (tuple, list)):
        for position, pair in enumerate(zip(expected, given, strict=False)):
            _check_input(f"{name}[{position}]", *pair)
    if not isinstance(expected, Tensor):
        return
    problem = f"set_inputs declared '{name}' as {describe(expected)}, but got {describe(given)}."
    if not isinstance(given, Tensor) or given.dtype is not expected.dtype:
        raise error(TypeError, problem)
    any_rank = expected.shape == (-2,)
    sizes = zip(expected.shape, given.shape, strict=False)
    if not any_rank and (given.ndim != expected.ndim or any(wanted not in (-1, size) for wanted, size in sizes)):
        raise error(ValueError, problem)
