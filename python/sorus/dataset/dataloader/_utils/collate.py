"""How samples become a batch of Tensors."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from sorus import _core, ops
from sorus._errors import ShapeError
from sorus.common.tensor import Tensor
from sorus.dataset._bridge import is_numeric

_Rules = dict[type | tuple[type, ...], Callable[..., Any]]


def _like_mapping(model: Mapping[Any, Any], items: dict[Any, Any]) -> Any:
    with suppress(TypeError):
        if not isinstance(model, MutableMapping):
            return type(model)(items)  # type: ignore[call-arg]
        result = copy.copy(model)
        result.update(items)
        return result
    return items


def _like_sequence(model: Sequence[Any], values: Iterable[Any]) -> Any:
    items = list(values)
    if isinstance(model, tuple):
        return type(model)(*items) if hasattr(model, "_fields") else items
    with suppress(TypeError):
        return type(model)(items)  # type: ignore[call-arg]
    return items


def default_convert(data: Any) -> Any:
    """Turns the numeric NumPy arrays in `data` into Tensors, through any dicts and sequences. Tuples become lists."""
    if isinstance(data, (np.ndarray, np.generic)):
        return _core.from_array(np.asarray(data), False) if is_numeric(np.asarray(data)) else data
    if isinstance(data, Mapping):
        return _like_mapping(data, {key: default_convert(value) for key, value in data.items()})
    if isinstance(data, Sequence) and not isinstance(data, (str, bytes)):
        return _like_sequence(data, map(default_convert, data))
    return data


def _require_equal(what: str, found: list[Any]) -> None:
    for position, other in enumerate(found):
        if other != found[0]:
            raise ShapeError(
                f"Each element in the batch must be of equal size, but element 0 has {what} {found[0]} and element "
                f"{position} has {other}. Pad them, or pass a 'collate_fn'."
            )


def _stack_tensors(batch: Sequence[Any], *, collate_fn_map: _Rules | None = None) -> Tensor:
    _require_equal("shape", [np.shape(each) for each in batch])
    return ops.stack(list(batch))


def _stack_numbers(batch: Sequence[Any], *, collate_fn_map: _Rules | None = None) -> Tensor:
    try:
        stacked = np.array(batch, order="C")
    except ValueError:
        _require_equal("shape", [np.shape(each) for each in batch])
        raise
    if not is_numeric(stacked):
        raise TypeError(f"Values of dtype {stacked.dtype} are not supported for collation. Pass a 'collate_fn'.")
    return _core.from_array(stacked, True)


def _keep(batch: Sequence[Any], *, collate_fn_map: _Rules | None = None) -> Sequence[Any]:
    return batch


default_collate_fn_map: _Rules = {
    Tensor: _stack_tensors,
    (str, bytes): _keep,
    (np.ndarray, np.generic, int, float, complex): _stack_numbers,
}


def _collate_field(key: Any, values: Sequence[Any], rules: _Rules | None) -> Any:
    try:
        return collate(values, collate_fn_map=rules)
    except ShapeError as mismatch:
        raise ShapeError(f"In field {key!r}: {mismatch}") from None


def collate(batch: Sequence[Any], *, collate_fn_map: _Rules | None = None) -> Any:
    """Joins the samples with the function that `collate_fn_map` has for their type, or else field by field."""
    if not len(batch):
        raise ValueError("A batch must hold at least one sample, but this one is empty.")
    first, rules = batch[0], collate_fn_map or {}
    rule = rules.get(type(first)) or next((each for kind, each in rules.items() if isinstance(first, kind)), None)
    if rule is not None:
        return rule(batch, collate_fn_map=rules)
    if isinstance(first, Mapping):
        _require_equal("the keys", [list(first if each.keys() >= first.keys() else each) for each in batch])
        return _like_mapping(first, {key: _collate_field(key, [each[key] for each in batch], rules) for key in first})
    if isinstance(first, Sequence) and not isinstance(first, str):
        _require_equal("length", [len(each) for each in batch])
        fields = enumerate(zip(*batch, strict=True))
        return _like_sequence(first, [_collate_field(position, values, rules) for position, values in fields])
    raise TypeError(f"There is no collate function for type {type(first)}. Convert it, or pass a 'collate_fn'.")


def default_collate(batch: Sequence[Any]) -> Any:
    """Stacks Tensors, arrays and numbers along a new first axis, through any dicts and sequences. Strings stay."""
    return collate(batch, collate_fn_map=default_collate_fn_map)


__all__ = ["collate", "default_collate", "default_collate_fn_map", "default_convert"]
