"""The kinds of dataset that a `DataLoader` reads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from sorus._errors import describe, error
from sorus.common.tensor import Tensor

_Sample = TypeVar("_Sample")


class Dataset(Generic[_Sample]):
    """The base of datasets that are read by index. Give `__getitem__`, and usually `__len__`."""

    def __getitem__(self, index: Any) -> _Sample:
        raise NotImplementedError(f"{type(self).__name__} must implement __getitem__ method.")


class IterableDataset(Dataset[_Sample]):
    """The base of datasets that are streams. Every worker runs `__iter__`: split the work with `get_worker_info`."""

    def __iter__(self) -> Iterator[_Sample]:
        raise NotImplementedError(f"{type(self).__name__} must implement __iter__ method.")


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Sample i is the tuple of element i of each tensor."""

    def __init__(self, *tensors: Tensor) -> None:
        for tensor in tensors:
            if not getattr(tensor, "shape", None):
                raise error(TypeError, f"each argument must be a tensor with an axis, but got {describe(tensor)}.")
        if len(set(lengths := [tensor.shape[0] for tensor in tensors])) != 1:
            raise error(ValueError, f"the tensors must have the same size in the first dimension, but got {lengths}.")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return self.tensors[0].shape[0]


__all__ = ["Dataset", "IterableDataset", "TensorDataset"]
