"""A loader's workers, which are the forked processes of an ordinary pipeline."""

from __future__ import annotations

import io
import itertools
import pickle
import random
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sorus import _core
from sorus.common.tensor import Tensor
from sorus.dataset import _bridge, _seeds
from sorus.dataset.dataloader._fetch import Fetcher
from sorus.dataset.engine._run import Run

if TYPE_CHECKING:
    from sorus.dataset.dataloader.dataloader import DataLoader

# Arrays this large leave the pickle and travel as columns, which saves several copies.
_COLUMN_BYTES = 4096
# The pipeline reseeds a worker when the round changes, which would undo a `worker_init_fn`.
_ROUND = 1


@dataclass(frozen=True)
class WorkerInfo:
    """A worker's number, the number of workers, its seed, and its own copy of the dataset."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


_this_worker: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """Describes the calling worker process of a `DataLoader`. Elsewhere it gives None."""
    return _this_worker


class _Opaque:
    """Keeps a pipeline from converting what is inside."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.columns: list[np.ndarray] = []

    def persistent_id(self, obj: Any) -> tuple[int, bool] | None:
        is_array = type(obj) is np.ndarray and obj.dtype.kind in "biuf" and obj.dtype.isnative and obj.itemsize <= 8
        if not (is_array or type(obj) is Tensor) or obj.nbytes < _COLUMN_BYTES:
            return None
        self.columns.append(obj if is_array else obj.asnumpy())
        return len(self.columns), is_array


def _pack(kind: str, value: Any) -> tuple[np.ndarray, ...]:
    packer = _Packer(file := io.BytesIO())
    packer.dump((kind, value))
    return np.frombuffer(file.getbuffer(), np.uint8), *packer.columns


class _Unpacker(pickle.Unpickler):
    def __init__(self, columns: list[Tensor]) -> None:
        super().__init__(io.BytesIO(columns[0].asnumpy().tobytes()))
        self._columns = columns

    def persistent_load(self, pid: tuple[int, bool]) -> Any:
        position, is_array = pid
        return self._columns[position].asnumpy() if is_array else self._columns[position]


class _Worker:
    """What runs in a child. It answers each task with a batch, an error, or the end of its stream."""

    def __init__(self, loader: DataLoader[Any], info: WorkerInfo) -> None:
        self._fetcher = Fetcher(loader)
        self._initialise = loader.worker_init_fn
        self._info = info
        self._epoch = 0

    def __call__(self, task: dict[str, _Opaque]) -> tuple[np.ndarray, ...]:
        epoch, keys = task["task"].value
        try:
            if epoch != self._epoch:
                self._begin_epoch(epoch)
            batch = self._fetcher.fetch(keys)
            return _pack("end", self._info.id) if batch is Fetcher.END else _pack("batch", batch)
        except Exception as cause:
            place = f"DataLoader worker {self._info.id}"
            return _pack("error", _bridge.dump(_bridge.explain(cause, cause.__traceback__, place, self._fetcher.place)))

    def _begin_epoch(self, epoch: int) -> None:
        global _this_worker
        if _this_worker is not self._info:
            _this_worker = self._info
            random.seed(self._info.seed)
            np.random.seed(np.random.SeedSequence(self._info.seed).generate_state(4))
            _core.seed(self._info.seed)
            _seeds.restart(self._info.seed)
            if self._initialise is not None:
                self._initialise(self._info.id)
        self._epoch = epoch
        self._fetcher.restart()


def _with_original_type(explained: BaseException) -> BaseException:
    """The error as one that `except` catches both as a RuntimeError and as what the user's code raised."""
    kind = type(explained.__cause__)
    if kind is not _bridge.WorkerTraceback and not issubclass(kind, StopIteration):
        with suppress(Exception):
            bases = (kind,) if issubclass(kind, RuntimeError) else (kind, RuntimeError)
            text = str(explained)
            both = type(kind.__name__, bases, {"__module__": kind.__module__, "__str__": lambda _: text})
            result: BaseException = both.__new__(both)  # type: ignore[call-overload]
            vars(result).update(vars(explained.__cause__))
            result.args, result.__cause__ = (text,), explained.__cause__
            return result
    return explained


class Workers:
    """The processes of one iterator, or of all a loader's if they persist. Dropping it ends them."""

    def __init__(self, loader: DataLoader[Any], seed: int) -> None:
        self._count, self._timeout = loader.num_workers, loader.timeout
        self._epochs = 0
        self._ended: set[int] = set()
        self._tasks: list[Iterator[Any]] = []
        self._run = run = Run()
        self.close = weakref.finalize(self, run.close)
        self.close.atexit = False
        run._prefetch = loader.prefetch_factor or 1
        infos = [WorkerInfo(number, self._count, seed + number, loader.dataset) for number in range(self._count)]
        steps = [_core.data_python_function(_Worker(loader, info)) for info in infos]
        run.plan = run.map_in_processes(_core.data_python_iterable(self._tasks.pop, ["task"]), steps, seed)

    def begin_epoch(self, keys: Iterator[Any]) -> None:
        self._run.end_epoch()
        self._epochs += 1
        self._ended.clear()
        self._tasks[:] = [({"task": _Opaque(task)} for task in zip(itertools.repeat(self._epochs), keys))]
        self._run.begin_epoch(_ROUND, True)

    def next_batch(self) -> Any:
        while (columns := self._next_reply()) is not None:
            kind, value = _Unpacker(columns).load()
            if kind == "batch":
                return value
            if kind == "error":
                raise _with_original_type(_bridge.load(value))  # type: ignore[arg-type]
            self._ended.add(value)
            if len(self._ended) == self._count:
                break
        self._run.end_epoch()
        return Fetcher.END

    def _next_reply(self) -> list[Any] | None:
        if (epoch := self._run.epoch) is None:
            return None
        try:
            if self._timeout and not epoch.wait(self._timeout):
                raise RuntimeError(f"DataLoader timed out after {self._timeout} seconds of waiting for a worker.")
            return epoch.next()
        except (RuntimeError, MemoryError) as failure:
            self.close()
            failure.args = (str(failure).replace("python_multiprocessing=False", "num_workers=0"),)
            raise
