"""`SummaryRecord`, which writes one event file."""

from __future__ import annotations

import os
import platform
import time
import weakref
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

import numpy as np

from sorus import log
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.common.dtype import bfloat16, float32
from sorus.common.tensor import Tensor
from sorus.nn._checks import choice, flag, whole_number
from sorus.nn.cell import Cell
from sorus.ops.operations import summary_ops
from sorus.train.summary import _events

__all__ = ["SummaryRecord"]

_TENSOR_PLUGINS = ("scalar", "image", "tensor", "histogram")
_TEXT_PLUGINS = ("graph", "train_lineage", "eval_lineage", "dataset_graph", "custom_lineage_data", "LANDSCAPE")


def checked_directory(path: Any, name: str) -> Path:
    if not isinstance(path, (str, os.PathLike)):
        raise error(TypeError, f"the '{name}' must be a str, but got {describe(path)}.")
    if not os.fspath(path).strip():
        raise error(ValueError, f"the '{name}' must not be empty.")
    if os.path.isfile(path):
        raise error(NotADirectoryError, f"the '{name}' must be a directory, but {os.fspath(path)!r} is a file.")
    return Path(path).resolve()


def checked_options(options: Any, name: str, defaults: dict[str, Any]) -> dict[str, Any]:
    """Gives `defaults`, changed by a dict of some of their keys."""
    if not isinstance(options, (dict, type(None))):
        raise error(TypeError, f"the '{name}' must be a dict or None, but got {describe(options)}.")
    if unknown := [key for key in options or () if key not in defaults]:
        raise error(ValueError, f"the keys of '{name}' must be among {list(defaults)}, but got {unknown}.")
    return defaults | (options or {})


def exports_tensors(export_options: Any) -> bool:
    tensor_format = checked_options(export_options, "export_options", {"tensor_format": None})["tensor_format"]
    return tensor_format is not None and bool(choice(tensor_format, "tensor_format", ("npy",)))


def _release(key: int, file: BinaryIO) -> None:
    del summary_ops.inboxes[key]
    file.close()


class SummaryRecord:
    """Writes scalars, images, histograms and tensors into an event file in `log_dir`, for TensorBoard.

    `add_value` and the `*Summary` ops gather values, and `record` writes them. Events that would take the file past
    `max_file_size` bytes are left out. That, or a failed write, is logged, unless `raise_exception` is set.
    `export_options={"tensor_format": "npy"}` saves each tensor as a file too.
    """

    def __init__(
        self,
        log_dir: str,
        file_prefix: str = "events",
        file_suffix: str = "_MS",
        num_process: int = 32,
        network: Cell | None = None,
        max_file_size: int | None = None,
        raise_exception: bool = False,
        export_options: dict[str, Any] | None = None,
    ) -> None:
        directory = checked_directory(log_dir, "log_dir")
        for name, part in (("file_prefix", file_prefix), ("file_suffix", file_suffix)):
            if not isinstance(part, str) or os.sep in part:
                kind = ValueError if isinstance(part, str) else TypeError
                raise error(kind, f"the '{name}' must be a str without {os.sep!r}, but got {describe(part)}.")
        whole_number(num_process, "num_process")
        self.network = _checked_network(network, "network")
        unlimited = max_file_size is None or whole_number(max_file_size, "max_file_size", None) < 0
        self._limit = None if unlimited else max_file_size
        self._raises = flag(raise_exception, "raise_exception")
        exports = exports_tensors(export_options)

        directory.mkdir(parents=True, exist_ok=True)
        started = int(time.time())
        self._exports = directory / f"export_{started}" / "tensor" if exports else None
        for number in count():  # TensorBoard opens the files that have "tfevents" in their names
            name = f"{file_prefix}.out.events.summary.{started}.{number}.tfevents.{platform.node()}{file_suffix}"
            self._path = directory / name
            try:
                self._file = self._path.open("xb")
                break
            except FileExistsError:
                continue

        self._added: list[tuple[str, str, Any]] = []
        self._plugin_of: dict[str, str] = {}
        self._mode, self._has_graph, self._is_full = "train", False, False
        self._inbox = summary_ops.inboxes[id(self)] = {}
        self._close = weakref.finalize(self, _release, id(self), self._file)
        self._append(_events.first_event())

    def __enter__(self) -> SummaryRecord:
        if not self._close.alive:
            raise error(ValueError, f"the record {self.log_dir} is closed.")
        return self

    def __exit__(self, *err: Any) -> None:
        self.close()

    @property
    def log_dir(self) -> str:
        """The full path of the event file."""
        return str(self._path)

    def set_mode(self, mode: str) -> None:
        """In the mode "eval", unlike "train", the values of the `*Summary` ops are not written."""
        self._mode = choice(mode, "mode", ("train", "eval"))

    def add_value(self, plugin: str, name: str, value: Any) -> None:
        """Keeps a value for the next `record`: a Tensor for "scalar", "image", "tensor" and "histogram".

        For "graph", "dataset_graph", "LANDSCAPE" and the kinds of lineage, the value's `str` is written as text.
        """
        choice(plugin, "plugin", _TENSOR_PLUGINS + _TEXT_PLUGINS)
        if not isinstance(name, str) or not name:
            raise error(ValueError, f"the 'name' must be a str that is not empty, but got {describe(name)}.")
        if plugin in _TEXT_PLUGINS:
            self._added.append((plugin, name, str(value)))
        elif plugin == "scalar" and isinstance(value, Tensor) and value.size != 1:
            raise error(ValueError, f"the scalar {name!r} must have one element, but has the shape {value.shape}.")
        elif summary_ops.can_be_shown(plugin, name, value):
            self._added.append((plugin, name, summary_ops.snapshot(value)))

    def record(
        self, step: int, train_network: Cell | None = None, plugin_filter: Callable[[str], bool] | None = None
    ) -> bool:
        """Writes what has been gathered, for the plugins that the filter accepts. Gives whether that succeeded."""
        step = whole_number(step, "step", None)
        network = _checked_network(train_network, "train_network") if self.network is None else self.network
        if not self._close.alive:
            log.error(f"The record {self.log_dir} is closed, so step {step} is not written.")
            return False
        if network is not None and not self._has_graph:
            self.add_value("graph", "graph", network)
            self._has_graph = True
        from_ops = [(*key, self._inbox.pop(key)) for key in list(self._inbox)]
        gathered, self._added = self._added + (from_ops if self._mode == "train" else []), []
        values = [
            (plugin, self._tag(plugin, name), _on_host(value))
            for plugin, name, value in gathered
            if plugin_filter is None or plugin_filter(plugin)
        ]
        try:
            self._export(step, values)
            return not values or self._append(_events.summary_event(step, values))
        except OSError as failure:
            if self._raises:
                raise
            log.error(f"Step {step} could not be written to {self.log_dir}: {failure}")
            return False

    def flush(self) -> None:
        """Waits until the file is on the disk. Readers see each event as soon as `record` returns."""
        if self._close.alive:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        """Closes the file. Values that no `record` has written are dropped."""
        self._close()

    def _tag(self, plugin: str, name: str) -> str:
        """TensorBoard gives a tag to one plugin only."""
        return name if self._plugin_of.setdefault(name, plugin) == plugin else f"{name}/{plugin}"

    def _export(self, step: int, values: list[tuple[str, str, Any]]) -> None:
        for plugin, tag, value in values:
            if self._exports and plugin == "tensor":
                self._exports.mkdir(parents=True, exist_ok=True)
                np.save(self._exports / f"{quote(tag, safe='')}_{step}.npy", value)

    def _append(self, event: bytes) -> bool:
        size = self._file.tell()
        if self._limit is None or size == 0 or size + len(event) <= self._limit:
            self._file.write(event)
            self._file.flush()
            return True
        detail = f"{len(event)} more bytes would take {self.log_dir} past the 'max_file_size' of {self._limit}."
        if self._raises:
            raise error(RuntimeError, detail)
        if not self._is_full:
            log.warning(f"Summaries are being left out: {detail}")
        self._is_full = True
        return False


def _checked_network(network: Cell | None, name: str) -> Cell | None:
    if not isinstance(network, (Cell, type(None))):
        raise error(TypeError, f"the '{name}' must be a Cell or None, but got {describe(network)}.")
    return network


def _on_host(value: Tensor | str) -> Any:
    if isinstance(value, str):
        return value
    return (value.astype(float32) if value.dtype is bfloat16 else value).asnumpy()


__getattr__ = missing_names(__name__)
