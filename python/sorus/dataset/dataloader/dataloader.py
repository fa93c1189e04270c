"""`DataLoader` and its iterators."""

from __future__ import annotations

import copy
import itertools
import multiprocessing.context
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from sorus._errors import describe, error
from sorus.dataset._checks import flag, real_number, whole_number
from sorus.dataset.dataloader._fetch import Fetcher
from sorus.dataset.dataloader._utils.collate import default_collate, default_convert
from sorus.dataset.dataloader._workers import Workers
from sorus.dataset.dataloader.dataset import Dataset, IterableDataset
from sorus.dataset.dataloader.sampler import (
    BatchSampler,
    RandomSampler,
    SequentialSampler,
    checked_generator,
    worker_seed,
)

_Sample = TypeVar("_Sample")


class DataLoader(Generic[_Sample]):
    """Reads `dataset` in batches, as PyTorch's does. Each loop over it is one epoch.

    With `num_workers`, that many forked processes read and collate whole batches, and `timeout` limits the seconds
    spent waiting for one. Batches come in order whatever `in_order` is; `pin_memory` changes nothing.
    """

    def __init__(
        self,
        dataset: Dataset[_Sample],
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0.0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: multiprocessing.context.BaseContext | str | None = None,
        generator: np.random.Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        in_order: bool = True,
    ) -> None:
        if not hasattr(dataset, "__getitem__"):
            detail = "the 'dataset' should implement __getitem__, or else derive from IterableDataset"
            raise error(NotImplementedError, f"{detail}, but got {describe(dataset)}.")
        for name, function in (("collate_fn", collate_fn), ("worker_init_fn", worker_init_fn)):
            if function is not None and not callable(function):
                raise error(TypeError, f"the '{name}' must be callable, but got {describe(function)}.")
        self.dataset = dataset
        self.num_workers = whole_number(num_workers, "num_workers", 0)
        self.pin_memory, self.in_order = flag(pin_memory, "pin_memory"), flag(in_order, "in_order")
        self.drop_last = flag(drop_last, "drop_last")
        self.persistent_workers = flag(persistent_workers, "persistent_workers")
        self.worker_init_fn = worker_init_fn
        self.generator = checked_generator(generator)
        if not real_number(timeout, "timeout") >= 0:
            raise error(ValueError, f"the 'timeout' must be non-negative, but got {timeout}.")
        self.timeout = timeout
        self.prefetch_factor = None if prefetch_factor is None else whole_number(prefetch_factor, "prefetch_factor", 1)
        if self.num_workers:
            self.prefetch_factor = self.prefetch_factor or 2
        else:
            _refuse(
                "num_workers=0", prefetch_factor=prefetch_factor,
                persistent_workers=persistent_workers or None, multiprocessing_context=multiprocessing_context,
            )  # fmt: skip
        self.multiprocessing_context = _checked_context(multiprocessing_context)
        self._choose_samplers(batch_size, shuffle is not None and flag(shuffle, "shuffle"), sampler, batch_sampler)
        self.collate_fn = collate_fn or (default_convert if self.batch_sampler is None else default_collate)
        self._iterator: _WorkerIterator | None = None

    def _choose_samplers(self, batch_size: int | None, shuffle: bool, sampler: Any, batch_sampler: Any) -> None:
        for name, value in (("sampler", sampler), ("batch_sampler", batch_sampler)):
            if value is not None and not isinstance(value, Iterable) and not hasattr(value, "__getitem__"):
                raise error(TypeError, f"the '{name}' must be iterable, but got {describe(value)}.")
        dataset: Any = self.dataset
        if isinstance(dataset, IterableDataset):
            _refuse("an IterableDataset", shuffle=shuffle or None, sampler=sampler, batch_sampler=batch_sampler)
            sampler = itertools.repeat(None)
        elif batch_sampler is not None:
            _refuse(
                "a 'batch_sampler'", batch_size=None if batch_size == 1 else batch_size, shuffle=shuffle or None,
                sampler=sampler, drop_last=self.drop_last or None,
            )  # fmt: skip
            batch_size = None
        elif sampler is not None:
            _refuse("a 'sampler'", shuffle=shuffle or None)
        if sampler is None:
            sampler = RandomSampler(dataset, generator=self.generator) if shuffle else SequentialSampler(dataset)
        if batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, self.drop_last)
        self.batch_size, self.sampler, self.batch_sampler = batch_size, sampler, batch_sampler

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_iterator": None}

    @property
    def index_sampler(self) -> Any:
        """What gives the keys of each step: the batch sampler, or without batching the sampler."""
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def __len__(self) -> int:
        if not isinstance(self.dataset, IterableDataset):
            return len(self.index_sampler)
        count = len(self.dataset)  # type: ignore[arg-type]
        return count if self.batch_sampler is None else int(self.batch_sampler._batches_in(count))

    def __iter__(self) -> Iterator[Any]:
        if not self.num_workers:
            return _Iterator(self)
        iterator = self._iterator
        if iterator is None or not iterator.workers.close.alive:
            iterator = _WorkerIterator(self)
        iterator.workers.begin_epoch(iter(self.index_sampler))
        self._iterator = iterator if self.persistent_workers else None
        return iterator


class _Steps:
    """The length of a loader, without a reference to it: that would keep persistent workers until a collection."""

    def __init__(self, loader: DataLoader[Any]) -> None:
        self._loader = copy.copy(loader)

    def __iter__(self) -> Any:
        return self

    def __len__(self) -> int:
        return len(self._loader)


class _Iterator(_Steps):
    def __init__(self, loader: DataLoader[Any]) -> None:
        super().__init__(loader)
        self._keys = iter(loader.index_sampler)
        self._fetcher = Fetcher(loader)
        self._fetcher.restart()

    def __next__(self) -> Any:
        if (batch := self._fetcher.fetch(next(self._keys))) is Fetcher.END:
            raise StopIteration
        return batch


class _WorkerIterator(_Steps):
    def __init__(self, loader: DataLoader[Any]) -> None:
        super().__init__(loader)
        self._persists = loader.persistent_workers
        self.workers = Workers(loader, worker_seed(loader.generator))

    def __next__(self) -> Any:
        if (batch := self.workers.next_batch()) is Fetcher.END:
            if not self._persists:
                self.workers.close()
            raise StopIteration
        return batch


def _refuse(reason: str, **arguments: Any) -> None:
    if given := [f"'{name}'" for name, value in arguments.items() if value is not None]:
        raise error(ValueError, f"{' and '.join(given)} cannot be specified with {reason}.")


def _checked_context(context: Any) -> Any:
    if isinstance(context, str):
        if context not in (methods := multiprocessing.get_all_start_methods()):
            raise error(ValueError, f"the 'multiprocessing_context' must be one of {methods}, but got {context!r}.")
        context = multiprocessing.get_context(context)
    if context is not None and not isinstance(context, multiprocessing.context.BaseContext):
        raise error(
            TypeError, f"the 'multiprocessing_context' must be a context or a str, but got {describe(context)}."
        )
    if context is not None and context.get_start_method() != "fork":
        warnings.warn("Sorus forks its workers, in spite of the 'multiprocessing_context'.", stacklevel=3)
    return context


__all__ = ["DataLoader"]
