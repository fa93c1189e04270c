"""Feeding a network from a dataset. The CPU needs no queue to a device, so sink mode only sets an epoch's length."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus._graph.jit import JitConfig, jit
from sorus._graph.markers import InputSignature
from sorus.common.dtype import Type, pytype_to_dtype
from sorus.nn._checks import flag, whole_number
from sorus.nn.cell import Cell

__all__ = ["DatasetHelper", "connect_network_with_dataset", "data_sink"]


def checked_sink_size(sink_size: Any) -> int:
    size = whole_number(sink_size, "sink_size", None)
    if size < 1 and size != -1:
        raise error(ValueError, f"the 'sink_size' must be positive or -1, but got {size}.")
    return size


def check_dataset(dataset: Any, name: str) -> None:
    """Libraries pass loaders of their own that have a dataset's methods."""
    if not (hasattr(dataset, "create_tuple_iterator") and hasattr(dataset, "get_dataset_size")):
        hint = " Wrap it in a GeneratorDataset." if hasattr(dataset, "__iter__") else ""
        raise error(TypeError, f"the '{name}' must be a Dataset, but got {type(dataset).__name__}.{hint}")


def _endless(rows: Any) -> Iterator[Any]:
    while True:
        row = None
        for row in rows:
            yield row
        if row is None:
            raise error(ValueError, "the dataset has no rows.")


class DatasetHelper:
    """Each loop over it gives the rows of one of `epoch_num` epochs.

    In sink mode an epoch has `sink_size` rows, and goes on where the last one ended, around the dataset's end.
    """

    def __init__(self, dataset: Any, dataset_sink_mode: bool = True, sink_size: int = -1, epoch_num: int = 1) -> None:
        check_dataset(dataset, "dataset")
        self.dataset = dataset
        self.sink_mode = flag(dataset_sink_mode, "dataset_sink_mode")
        self._size = checked_sink_size(sink_size) if self.sink_mode else -1
        self._rows = dataset.create_tuple_iterator(num_epochs=-1 if self.sink_mode else epoch_num)
        self._stream = _endless(self._rows)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._rows) if self._size == -1 else islice(self._stream, self._size)

    def sink_size(self) -> int:
        """The number of rows in an epoch."""
        return int(self.dataset.get_dataset_size()) if self._size == -1 else self._size

    def types_shapes(self) -> tuple[list[Type], list[list[int]]]:
        """The dtype and the shape of each column."""
        return [pytype_to_dtype(kind) for kind in self.dataset.output_types()], self.dataset.output_shapes()

    def stop_send(self) -> None:
        """Has nothing to do: reading ahead pauses by itself when its buffer is full."""

    def continue_send(self) -> None:
        """Has nothing to do: reading ahead resumes by itself."""

    def release(self) -> None:
        """Frees the pipeline's threads and processes."""
        if hasattr(self._rows, "stop"):
            self._rows.stop()


class _FedNetwork(Cell):
    def __init__(self, network: Cell, helper: DatasetHelper) -> None:
        super().__init__(auto_prefix=False)
        self.network = network
        self._helper = helper

    def __call__(self, /, *row: Any) -> Any:
        """Not `construct`, which in graph mode would make one graph of all the steps."""
        if row:
            return self.network(*row)
        for fetched in islice(self._helper._stream, self._helper.sink_size()):
            output = self.network(*fetched)
        return output


def connect_network_with_dataset(network: Cell, dataset_helper: DatasetHelper) -> Cell:
    """Gives a network that, called without inputs, runs on the rows of one epoch and gives the last output."""
    if not isinstance(dataset_helper, DatasetHelper):
        raise error(TypeError, f"the 'dataset_helper' must be a DatasetHelper, but got {describe(dataset_helper)}.")
    if not dataset_helper.sink_mode:
        raise error(RuntimeError, "the 'dataset_helper' must have dataset_sink_mode=True.")
    return _FedNetwork(network, dataset_helper)


def data_sink(
    fn: Callable[..., Any],
    dataset: Any,
    sink_size: int = 1,
    jit_config: JitConfig | None = None,
    input_signature: Any = None,
) -> Callable[[], Any]:
    """Gives a function that calls `fn` on the next `sink_size` rows of the dataset, and gives the last result.

    The dataset starts again at its end. With a `jit_config`, `fn` runs as under `jit`.
    """
    check_dataset(dataset, "dataset")
    count = whole_number(sink_size, "sink_size")
    step = fn if jit_config is None else jit(fn)
    signature = None
    if input_signature is not None:
        declared = tuple(input_signature) if isinstance(input_signature, (list, tuple)) else (input_signature,)
        signature = InputSignature(fn.construct if isinstance(fn, Cell) else fn, declared, {})
    rows = _endless(dataset.create_tuple_iterator(num_epochs=-1))

    @functools.wraps(fn, updated=())
    def _sunk() -> Any:
        for row in islice(rows, count):
            if signature is not None:
                signature.check(tuple(row), {})
            result = step(*row)
        return result

    return _sunk


__getattr__ = missing_names(__name__)
