"""The base of native transforms, and those for any kind of data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.dtype import Type, as_dtype, string
from sorus.dataset import _bridge  # noqa: F401  (importing the bridge registers it)


class TensorOperation:
    """A native transform: `map` runs it without the GIL, and a direct call gives a NumPy array.

    A new one gives `_step`. It keeps only plain attributes, so that it can be copied and pickled.
    """

    def _step(self) -> _core.DataStep:
        raise error(NotImplementedError, f"{type(self).__name__} must define __call__.")

    def _check_direct_input(self, value: object) -> None:
        """Refuses the kinds of value that only a direct call can bring."""

    def __call__(self, *inputs: Any) -> Any:
        for value in inputs:
            self._check_direct_input(value)
        results = self._step().apply(inputs)
        return results[0] if len(results) == 1 else tuple(results)


class TypeCast(TensorOperation):
    """Converts numbers to `data_type`, which is a dtype, a NumPy type or the name of one."""

    def __init__(self, data_type: Any) -> None:
        self.data_type = numeric_dtype(data_type, "data_type")

    def _step(self) -> _core.DataStep:
        return _core.data_type_cast(self.data_type)


class Compose(TensorOperation):
    """Applies `transforms` in turn. A tuple that one returns becomes the arguments of the next."""

    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None:
        self.transforms = callable_list(transforms, "transforms")

    def __call__(self, *inputs: Any) -> Any:
        result: Any = inputs
        for transform in self.transforms:
            result = transform(*result) if isinstance(result, tuple) else transform(result)
        return result


def numeric_dtype(spelling: Any, name: str) -> Type:
    if spelling is None or (dtype := as_dtype(spelling)) is string:
        raise error(TypeError, f"the '{name}' must be a numeric dtype, but got {spelling!r}.")
    return dtype


def callable_list(operations: object, name: str) -> list[Callable[..., Any]]:
    if not isinstance(operations, (list, tuple)):
        raise error(TypeError, f"the '{name}' must be a list, but got {operations!r}.")
    if not operations:
        raise error(ValueError, f"the '{name}' must not be empty.")
    for operation in operations:
        if isinstance(operation, type) and issubclass(operation, TensorOperation):
            raise error(ValueError, f"the '{name}' must be instances: write {operation.__name__}(...), not the class.")
        if not callable(operation):
            raise error(ValueError, f"each of the '{name}' must be callable, but got {operation!r}.")
    return list(operations)


def unpack_compositions(operations: Sequence[Callable[..., Any]]) -> list[Callable[..., Any]]:
    return [
        part
        for operation in operations
        for part in (unpack_compositions(operation.transforms) if type(operation) is Compose else [operation])
    ]


def native_step(operation: Callable[..., Any]) -> _core.DataStep | None:
    """The native form of `operation`, or None if it has to be called in Python."""
    if isinstance(operation, TensorOperation) and type(operation).__call__ is TensorOperation.__call__:
        return operation._step()
    return None


__all__ = ["Compose", "TensorOperation", "TypeCast"]
__getattr__ = missing_names(__name__)
