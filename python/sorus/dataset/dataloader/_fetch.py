"""Turns a sampler's keys into one batch, in the program or in a worker."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sorus.dataset.dataloader.dataset import IterableDataset

if TYPE_CHECKING:
    from sorus.dataset.dataloader.dataloader import DataLoader


class Fetcher:
    """Gives `END` when a stream has run out."""

    END = object()

    def __init__(self, loader: DataLoader[Any]) -> None:
        self._dataset: Any = loader.dataset
        self._collate = loader.collate_fn
        self._batches = loader.batch_sampler is not None
        self._drop_last = loader.drop_last
        self._stream: Iterator[Any] | None = None
        self._reading: tuple[Any, ...] = ()

    @property
    def place(self) -> str:
        """The sample that was being read, for an error."""
        return f"sample {self._reading[0]}" if self._reading else ""

    def restart(self) -> None:
        if isinstance(self._dataset, IterableDataset):
            self._stream = iter(())  # so that a failing `__iter__` is reported once
            self._stream = iter(self._dataset)

    def fetch(self, keys: Any) -> Any:
        if self._stream is not None:
            wanted = len(keys) if self._batches else 1
            samples = list(itertools.islice(self._stream, wanted))
            if len(samples) < wanted:
                self._stream = iter(())
                if not samples or self._drop_last:
                    return self.END
        elif self._batches and (read_all := getattr(self._dataset, "__getitems__", None)):
            samples = read_all(keys)
        else:
            samples = []
            for key in keys if self._batches else [keys]:
                self._reading = (key,)
                samples.append(self._dataset[key])
            self._reading = ()
        return self._collate(samples if self._batches else samples[0])
