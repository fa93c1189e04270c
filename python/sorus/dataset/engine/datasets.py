"""`Dataset`, and the stages that its methods add."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.dataset._checks import column_list, count_or_all, flag, unsupported, whole_number, worker_count
from sorus.dataset.engine._mapping import Mapping
from sorus.dataset.engine._run import Run
from sorus.dataset.engine.iterators import DictIterator, TupleIterator
from sorus.dataset.transforms.transforms import callable_list

_Operation = Callable[..., Any]


class Dataset:
    """An immutable description of rows with named columns. Nothing is read until an iterator asks.

    A new kind of dataset gives `_build`, and whichever of `get_col_names` and `_size` it changes.
    """

    def __init__(self, children: Dataset | Sequence[Dataset] = (), num_parallel_workers: int | None = None) -> None:
        self.children = [children] if isinstance(children, Dataset) else list(children)
        self.num_parallel_workers = worker_count(num_parallel_workers)
        self.dataset_size: int | None = None

    def _build(self, run: Run) -> _core.DataPlan:
        """The native plan of these rows, for the iterator that owns `run`."""
        raise error(NotImplementedError, f"{type(self).__name__} has no rows. Wrap a source in GeneratorDataset.")

    def _size(self) -> int:
        return self.children[0].get_dataset_size() if self.children else self._count_rows()

    def _may_be_endless(self) -> bool:
        return any(child._may_be_endless() for child in self.children)

    def _count_rows(self) -> int:
        return sum(1 for _ in TupleIterator(self, 1, True))

    def _first_row(self) -> list[Any]:
        iterator = TupleIterator(TakeDataset(self, 1), 1, True)
        try:
            return next(iterator, [])
        finally:
            iterator.stop()

    def map(
        self,
        operations: _Operation | Sequence[_Operation],
        input_columns: str | list[str] | None = None,
        output_columns: str | list[str] | None = None,
        num_parallel_workers: int | None = None,
        **kwargs: Any,
    ) -> MapDataset:
        """Applies `operations` in turn to `input_columns`, by default the first column.

        They see NumPy arrays, and give a tuple for several results. With `python_multiprocessing=True`, Python
        operations run in forked processes rather than threads.
        """
        return MapDataset(self, operations, input_columns, output_columns, num_parallel_workers, **kwargs)

    def shuffle(self, buffer_size: int) -> ShuffleDataset:
        """Draws each row at random from a buffer of the next `buffer_size` rows."""
        return ShuffleDataset(self, buffer_size)

    def batch(
        self, batch_size: int, drop_remainder: bool = False, num_parallel_workers: int | None = None, **kwargs: Any
    ) -> BatchDataset:
        """Stacks each `batch_size` rows along a new first axis."""
        return BatchDataset(self, batch_size, drop_remainder, num_parallel_workers, **kwargs)

    def repeat(self, count: int | None = None) -> RepeatDataset:
        """Passes over the rows `count` times, or without end. Shuffles are drawn anew for each pass."""
        return RepeatDataset(self, count)

    def take(self, count: int = -1) -> TakeDataset:
        """The first `count` rows, or all for -1."""
        return TakeDataset(self, count)

    def skip(self, count: int) -> SkipDataset:
        """All but the first `count` rows."""
        return SkipDataset(self, count)

    def apply(self, apply_func: Callable[[Dataset], Dataset]) -> Dataset:
        """Gives `apply_func(self)`, which must be a dataset."""
        result = apply_func(self)
        if not isinstance(result, Dataset):
            raise error(TypeError, f"the 'apply_func' must return a dataset, but returned {result!r}.")
        return result

    def create_tuple_iterator(
        self,
        columns: str | list[str] | None = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = False,
    ) -> TupleIterator:
        """An iterator of lists, for `num_epochs` loops or any number. Rows own their memory, whatever `do_copy` is."""
        flag(do_copy, "do_copy")
        return TupleIterator(self, num_epochs, output_numpy, columns)

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> DictIterator:
        """Like `create_tuple_iterator`, but each row is a dict from column name to value."""
        flag(do_copy, "do_copy")
        return DictIterator(self, num_epochs, output_numpy)

    def __iter__(self) -> TupleIterator:
        return self.create_tuple_iterator(num_epochs=1)

    def __len__(self) -> int:
        return self.get_dataset_size()

    def get_dataset_size(self) -> int:
        """The rows or batches in an epoch. A source without a length is read once to count them."""
        if self.dataset_size is None:
            self.dataset_size = self._size()
        return self.dataset_size

    def get_col_names(self) -> list[str]:
        """The names of the columns, in order."""
        return self.children[0].get_col_names() if self.children else []

    def get_batch_size(self) -> int:
        """The size given to the last `batch`, or 1."""
        return self.children[0].get_batch_size() if self.children else 1

    def get_repeat_count(self) -> int:
        """The count given to the last `repeat`, or 1."""
        return self.children[0].get_repeat_count() if self.children else 1

    def get_class_indexing(self) -> dict[str, int]:
        """The label of each class name, for sources that have such names."""
        return self.children[0].get_class_indexing() if self.children else {}

    def num_classes(self) -> int | None:
        """The number of class names, or None if the source has none."""
        return len(self.get_class_indexing()) or None

    def is_shuffled(self) -> bool:
        """Whether any stage draws rows at random."""
        return any(child.is_shuffled() for child in self.children)

    def is_sharded(self) -> bool:
        """Whether the source gives one shard of several."""
        return any(child.is_sharded() for child in self.children)

    def output_shapes(self, estimate: bool = False) -> list[list[int]]:
        """The shape of each column in the first row."""
        unsupported(estimate=estimate or None)
        return [list(np.shape(value)) for value in self._first_row()]

    def output_types(self) -> list[np.dtype[Any]]:
        """The NumPy dtype of each column in the first row."""
        return [np.asarray(value).dtype for value in self._first_row()]

    def reset(self) -> None:
        """Accepted between epochs, as older programs call it. A dataset has no position to reset."""


class MapDataset(Dataset):
    """The result of `Dataset.map`."""

    def __init__(
        self,
        input_dataset: Dataset,
        operations: _Operation | Sequence[_Operation],
        input_columns: str | list[str] | None = None,
        output_columns: str | list[str] | None = None,
        num_parallel_workers: int | None = None,
        python_multiprocessing: bool = False,
        cache: None = None,
        callbacks: None = None,
        max_rowsize: int | list[int] | None = None,
        offload: bool | None = None,
    ) -> None:
        super().__init__(input_dataset, num_parallel_workers)
        unsupported(cache=cache, callbacks=callbacks)
        self._mapping = Mapping(
            callable_list(operations if isinstance(operations, (list, tuple)) else [operations], "operations"),
            None if input_columns is None else column_list(input_columns, "input_columns"),
            None if output_columns is None else column_list(output_columns, "output_columns"),
            self.num_parallel_workers,
            flag(python_multiprocessing, "python_multiprocessing"),
        )

    def get_col_names(self) -> list[str]:
        return self._mapping.columns_after(self.children[0].get_col_names())

    def _build(self, run: Run) -> _core.DataPlan:
        return self._mapping.build(run, self.children[0]._build(run), self.children[0].get_col_names())


class ShuffleDataset(Dataset):
    """The result of `Dataset.shuffle`."""

    def __init__(self, input_dataset: Dataset, buffer_size: int) -> None:
        super().__init__(input_dataset)
        self.buffer_size = whole_number(buffer_size, "buffer_size", 2)

    def is_shuffled(self) -> bool:
        return True

    def _build(self, run: Run) -> _core.DataPlan:
        return self.children[0]._build(run).shuffle(self.buffer_size, run.new_seed())


class BatchDataset(Dataset):
    """The result of `Dataset.batch`."""

    def __init__(
        self,
        input_dataset: Dataset,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        per_batch_map: None = None,
        input_columns: None = None,
        output_columns: None = None,
        python_multiprocessing: bool = False,
        max_rowsize: int | list[int] | None = None,
    ) -> None:
        super().__init__(input_dataset, num_parallel_workers)
        unsupported(per_batch_map=per_batch_map, input_columns=input_columns, output_columns=output_columns)
        if callable(batch_size):
            raise error(NotImplementedError, "Sorus does not support a function as the 'batch_size' yet.")
        self.batch_size = whole_number(batch_size, "batch_size", 1)
        self.drop_remainder = flag(drop_remainder, "drop_remainder")

    def get_batch_size(self) -> int:
        return self.batch_size

    def _size(self) -> int:
        whole, remainder = divmod(super()._size(), self.batch_size)
        return whole + (remainder > 0 and not self.drop_remainder)

    def _build(self, run: Run) -> _core.DataPlan:
        return self.children[0]._build(run).batch(self.batch_size, self.drop_remainder, self.get_col_names())


class RepeatDataset(Dataset):
    """The result of `Dataset.repeat`. An endless one reports one pass as its size."""

    def __init__(self, input_dataset: Dataset, count: int | None) -> None:
        super().__init__(input_dataset)
        self.count = -1 if count is None else count_or_all(count, "count")

    def get_repeat_count(self) -> int:
        return self.count

    def _may_be_endless(self) -> bool:
        return self.count == -1 or super()._may_be_endless()

    def _size(self) -> int:
        return super()._size() * abs(self.count)

    def _build(self, run: Run) -> _core.DataPlan:
        return self.children[0]._build(run).repeat(self.count)


class TakeDataset(Dataset):
    """The result of `Dataset.take`."""

    def __init__(self, input_dataset: Dataset, count: int) -> None:
        super().__init__(input_dataset)
        self.count = count_or_all(count, "count")

    def _may_be_endless(self) -> bool:
        return self.count == -1 and super()._may_be_endless()

    def _size(self) -> int:
        if self.count == -1:
            return super()._size()
        return self._count_rows() if self.children[0]._may_be_endless() else min(self.count, super()._size())

    def _build(self, run: Run) -> _core.DataPlan:
        plan = self.children[0]._build(run)
        return plan if self.count == -1 else plan.take(self.count)


class SkipDataset(Dataset):
    """The result of `Dataset.skip`."""

    def __init__(self, input_dataset: Dataset, count: int) -> None:
        super().__init__(input_dataset)
        self.count = whole_number(count, "count", 0)

    def _size(self) -> int:
        return max(super()._size() - self.count, 0)

    def _build(self, run: Run) -> _core.DataPlan:
        return self.children[0]._build(run).skip(self.count)


__all__ = ["BatchDataset", "Dataset", "MapDataset", "RepeatDataset", "ShuffleDataset", "SkipDataset", "TakeDataset"]
__getattr__ = missing_names(__name__)
