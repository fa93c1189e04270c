"""Tensors within nested tuples, lists and dicts, and the values of sparse tensors."""

from collections.abc import Callable, Iterable
from typing import Any

from sorus.common.sparse_tensor import SparseBase
from sorus.common.tensor import Tensor


def tensors_in(tree: Any) -> list[Tensor]:
    """The tensors of `tree`, in order. Other leaves are passed over."""
    if isinstance(tree, Tensor):
        return [tree]
    if isinstance(tree, dict):
        tree = tuple(tree.values())
    elif isinstance(tree, SparseBase):
        return [tree.values]
    return [tensor for branch in tree for tensor in tensors_in(branch)] if isinstance(tree, (tuple, list)) else []


def map_tensors(function: Callable[[Tensor], Any], tree: Any) -> Any:
    """A tree of the same form, with each tensor replaced by what `function` makes of it."""
    if isinstance(tree, Tensor):
        return function(tree)
    if isinstance(tree, dict):
        return {key: map_tensors(function, branch) for key, branch in tree.items()}
    if not isinstance(tree, (tuple, list)):
        return tree._holding(function(tree.values)) if isinstance(tree, SparseBase) else tree
    branches = [map_tensors(function, branch) for branch in tree]
    if hasattr(tree, "_make"):  # a named tuple
        return tree._make(branches)
    return branches if isinstance(tree, list) else tuple(branches)


def with_tensors(tree: Any, tensors: Iterable[Any]) -> Any:
    """A tree of the same form that holds `tensors` instead."""
    remaining = iter(tensors)
    return map_tensors(lambda _: next(remaining), tree)
