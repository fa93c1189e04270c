"""A cache of rows in this process's memory."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.dataset._checks import INT64_MAX, flag, whole_number

if TYPE_CHECKING:
    from sorus.dataset.engine.datasets import Dataset


@dataclass(frozen=True)
class CacheStat:
    """The rows that a cache holds, and their mean size in bytes."""

    num_mem_cached: int
    num_disk_cached: int
    avg_cache_sz: int


class DatasetCache:
    """Keeps the rows of the first whole pass over a source or a `map`, unless they take more than `size` MB.

    There is no server: the arguments that would reach one are checked, and change nothing.
    """

    def __init__(
        self,
        session_id: int,
        size: int = 0,
        spilling: bool = False,
        hostname: str | None = None,
        port: int | None = None,
        num_connections: int | None = None,
        prefetch_size: int | None = None,
    ) -> None:
        self.session_id = whole_number(session_id, "session_id", 0, 2**32 - 1)
        self.size = whole_number(size, "size", 0, INT64_MAX)
        self.spilling = flag(spilling, "spilling")
        if hostname is not None and not isinstance(hostname, str):
            raise error(TypeError, f"the 'hostname' must be a str, but got {hostname!r}.")
        self.hostname = hostname
        self.port = None if port is None else whole_number(port, "port", 1025, 65535)
        self.num_connections = None if num_connections is None else whole_number(num_connections, "num_connections", 1)
        self.prefetch_size = None if prefetch_size is None else whole_number(prefetch_size, "prefetch_size", 1)
        self._stores: weakref.WeakKeyDictionary[Dataset, tuple[list[object], _core.DataCache]] = (
            weakref.WeakKeyDictionary()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return DatasetCache, tuple(value for name, value in vars(self).items() if name != "_stores")

    def _store(self, dataset: Dataset) -> _core.DataCache:
        samplers = _samplers(dataset)  # `use_sampler` changes the rows
        if dataset not in self._stores or self._stores[dataset][0] != samplers:
            self._stores[dataset] = samplers, _core.data_new_cache(min(self.size << 20, INT64_MAX) or INT64_MAX)
        return self._stores[dataset][1]

    def get_stat(self) -> CacheStat:
        """What it holds now."""
        usages = [store.usage() for _, store in self._stores.values()]
        rows, size = sum(rows for rows, _ in usages), sum(size for _, size in usages)
        return CacheStat(rows, 0, size // max(rows, 1))


def _samplers(dataset: Dataset) -> list[object]:
    return [getattr(dataset, "sampler", None), *map(_samplers, dataset.children)]


def checked_cache(cache: object) -> DatasetCache | None:
    if cache is not None and not isinstance(cache, DatasetCache):
        raise error(TypeError, f"the 'cache' must be a DatasetCache, but got {cache!r}.")
    return cache


__all__ = ["DatasetCache"]
__getattr__ = missing_names(__name__)
