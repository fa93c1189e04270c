"""Hints that MindSpore's compiler needs, because it parses Python instead of running it."""

from typing import Any

from sorus._errors import describe, error
from sorus.common.tensor import Tensor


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
