"""The bases of the datasets at the start of a pipeline, and how they choose rows."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Iterator, Sized
from functools import partial
from typing import Any

from sorus import _core
from sorus._errors import error
from sorus.dataset._checks import INT64_MAX, flag, whole_number
from sorus.dataset.engine._replay import repeatable
from sorus.dataset.engine._run import Run
from sorus.dataset.engine.datasets import Dataset


class SourceDataset(Dataset):
    """A dataset that reads its rows from outside."""

    def __init__(
        self,
        column_names: list[str],
        num_parallel_workers: int | None,
        num_samples: int | None,
        shuffle: bool | None,
        num_shards: int | None,
        shard_id: int | None,
    ) -> None:
        super().__init__((), num_parallel_workers)
        self.column_names = column_names
        self.num_samples = None if num_samples is None else whole_number(num_samples, "num_samples", 0, INT64_MAX)
        self.shuffle_flag = shuffle is None or flag(shuffle, "shuffle")
        if (num_shards is None) != (shard_id is None):
            raise error(
                ValueError, f"the 'num_shards' and 'shard_id' go together, but got {num_shards} and {shard_id}."
            )
        self.num_shards = None if num_shards is None else whole_number(num_shards, "num_shards", 1)
        self.shard_id = None if num_shards is None else whole_number(shard_id, "shard_id", 0, num_shards - 1)

    def get_col_names(self) -> list[str]:
        return list(self.column_names)

    def is_shuffled(self) -> bool:
        return self.shuffle_flag

    def is_sharded(self) -> bool:
        return (self.num_shards or 1) > 1

    def _capped(self, size: int) -> int:
        return min(size, self.num_samples or size)


class MappableDataset(SourceDataset):
    """A source whose rows can be read in any order.

    A native one gives `_reader`. One that reads in Python gives `_source_size` and `_read`.
    """

    def __init__(
        self,
        column_names: list[str],
        num_parallel_workers: int | None,
        num_samples: int | None,
        shuffle: bool | None,
        sampler: Iterable[int] | None,
        num_shards: int | None,
        shard_id: int | None,
    ) -> None:
        super().__init__(column_names, num_parallel_workers, num_samples, shuffle, num_shards, shard_id)
        if sampler is not None and not isinstance(sampler, Iterable):
            raise error(TypeError, f"the 'sampler' must be an iterable of indices, but got {sampler!r}.")
        self.sampler = repeatable(sampler)
        if sampler is not None:
            self.shuffle_flag, self.num_shards, self.shard_id = False, None, None

    def _reader(self) -> _core.DataReader:
        raise NotImplementedError

    def _source_size(self) -> int:
        return self._reader().size

    def _read(self, run: Run, indices: _core.DataPlan) -> _core.DataPlan:
        return run.map_native(indices, [self._reader().step], self.num_parallel_workers)

    def _may_be_endless(self) -> bool:
        return self.sampler is not None and not isinstance(self.sampler, Sized) and not self.num_samples

    def _size(self) -> int:
        if self.sampler is None:
            return self._capped(-(-self._source_size() // (self.num_shards or 1)))
        if isinstance(self.sampler, Sized):
            return self._capped(len(self.sampler))
        return sum(1 for _ in self._sampled_indices(self._source_size()))

    def _sampled_indices(self, size: int) -> Iterator[int]:
        for item in itertools.islice(self.sampler, self.num_samples or None):
            index = operator.index(item)
            if not 0 <= index < size:
                raise IndexError(f"The sampler gave the index {index}, but the source has {size} rows")
            yield index

    def _build(self, run: Run) -> _core.DataPlan:
        size = self._source_size()
        if self.sampler is not None:
            return self._read(run, _core.data_python_iterable(partial(self._sampled_indices, size), []))
        if self.num_shards is None:
            indices = _core.data_sample(size, self.shuffle_flag, bool(self.num_samples), run.seed, 1, 0)
        else:
            shard = self.num_shards, self.shard_id or 0
            indices = _core.data_sample(size, self.shuffle_flag, False, run.shared_seed, *shard)
        return self._read(run, indices.take(self.num_samples) if self.num_samples else indices)


def given_names(**arguments: Any) -> str:
    """The names of the arguments that are not None, for a message."""
    return " and ".join(f"'{name}'" for name, value in arguments.items() if value is not None)
