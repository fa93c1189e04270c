"""Writes MindRecord files."""

from __future__ import annotations

import os
import sqlite3
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sorus import log
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.mindrecord import _drafts, _encryption
from sorus.mindrecord._arguments import MOST_SHARDS, Path, count_of, names_of, new_path, path_of
from sorus.mindrecord._files import HEADER_SIZES, PAGE_SIZES, FileSet, Shard
from sorus.mindrecord._schema import Misfit, Schema
from sorus.mindrecord.common import exceptions

_BUFFER_BYTES = 1 << 24
_ROW_OVERHEAD = 400

_Encoded = tuple[bytes, bytes, int, list[Any]]


class FileWriter:
    """Writes rows to `shard_num` files, each with a `.db` index. Several get a number at the end of `file_name`.

    Nothing appears under those names until `commit`, so a write that fails leaves the old files as they were.
    """

    def __init__(self, file_name: Path, shard_num: int = 1, overwrite: bool = False) -> None:
        path = new_path(file_name, "file_name")
        count = count_of(shard_num, "shard_num", 1, MOST_SHARDS)
        if not isinstance(overwrite, bool):
            raise error(exceptions.ParamValueError, f"the 'overwrite' must be a bool, but got {describe(overwrite)}.")
        self._cipher = _encryption.current()
        if self._cipher is not None and count > 1:
            raise error(RuntimeError, f"an encrypted file cannot have shards, but the 'shard_num' is {count}.")
        digits = len(str(count - 1))
        self._paths = [path] if count == 1 else [f"{path}{number:0{digits}}" for number in range(count)]
        self._overwrite = overwrite
        self._schema: Schema | None = None
        self._description = ""
        self._indexed: list[str] | None = None
        self._header_size, self._page_size = 1 << 24, 1 << 25
        self._old: list[Shard] = []
        self._shards: list[_drafts.ShardDraft] = []
        self._next_shard = self._buffered = 0
        self._parallel: bool | None = None
        self._is_committed = self._has_failed = False
        self._process = os.getpid()

    @classmethod
    def open_for_append(cls, file_name: Path) -> FileWriter:
        """A writer that adds rows to a file, and to the shards written with it. It works on a copy of them."""
        files = FileSet(os.path.abspath(path_of(file_name, "file_name")))
        first = files.shards[0]
        writer = cls(first.name, 1, True)
        writer._paths, writer._old = [shard.name for shard in files.shards], files.shards
        writer._schema, writer._description, writer._indexed = files.schema, first.description, first.indexed
        writer._header_size, writer._page_size = first.header_size, first.page_size
        return writer

    def add_schema(self, content: dict[str, dict[str, Any]], desc: str | None = None) -> None:
        """Declares the fields, as in `{"label": {"type": "int32"}, "box": {"type": "float32", "shape": [-1, 4]}}`.

        The types are int32, int64, float32, float64, string and bytes. A number with a shape is an array.
        """
        try:
            schema = Schema(content)
        except Misfit as misfit:
            raise error(exceptions.MRMInvalidSchemaError, f"Schema format is error: {misfit}.") from None
        if desc is not None and not isinstance(desc, str):
            raise error(exceptions.ParamTypeError, f"the 'desc' must be a str, but got {describe(desc)}.")
        if self._schema is not None:
            raise error(exceptions.MRMAddSchemaError, "a file has one schema, and this one has it already.")
        self._schema, self._description = schema, desc or ""

    def add_index(self, index_fields: list[str]) -> None:
        """Chooses the scalar and string fields that the `.db` holds, for `MindPage`. By default it holds them all."""
        names = names_of(index_fields, "index_fields", exceptions.ParamTypeError)
        scalars = self._declared().scalars
        self._require_no_rows("index", exceptions.MRMAddIndexError)
        if not names:
            raise error(exceptions.ParamTypeError, "the 'index_fields' must name at least one field.")
        for name in names:
            if name not in scalars:
                raise error(
                    exceptions.MRMDefineIndexError,
                    f"only the scalar and string fields {scalars} can be indexed, but got '{name}'.",
                )
        self._indexed = list(dict.fromkeys((self._indexed or []) + names))

    def set_header_size(self, header_size: int) -> None:
        """Reserves 16 KiB to 128 MiB for the schema and the list of pages. The default is 16 MiB."""
        self._require_no_rows("header size", exceptions.MRMInvalidHeaderSizeError)
        self._header_size = _size(header_size, "header_size", HEADER_SIZES, exceptions.MRMInvalidHeaderSizeError)

    def set_page_size(self, page_size: int) -> None:
        """Sets the size of a page, which limits that of a row: 32 KiB to 256 MiB. The default is 32 MiB."""
        self._require_no_rows("page size", exceptions.MRMInvalidPageSizeError)
        self._page_size = _size(page_size, "page_size", PAGE_SIZES, exceptions.MRMInvalidPageSizeError)

    def write_raw_data(self, raw_data: Sequence[Mapping[str, Any]], parallel_writer: bool = False) -> None:
        """Adds rows, an equal run of them to each shard. A row that does not fit the schema is left out with a warning.

        `parallel_writer` is a hint that changes nothing.
        """
        if not isinstance(parallel_writer, bool):
            raise error(TypeError, f"the `parallel_writer` must be bool, but got {describe(parallel_writer)}.")
        if self._parallel not in (None, parallel_writer):
            raise error(RuntimeError, f"the `parallel_writer` must be consistent, and was {self._parallel} before.")
        self._parallel = parallel_writer
        if not isinstance(raw_data, (list, tuple)):
            raise error(
                exceptions.ParamTypeError, f"the 'raw_data' must be a list of dicts, but got {describe(raw_data)}."
            )
        self._start()
        rows, misfits = [], []
        for number, row in enumerate(raw_data):
            try:
                rows.append(self._encode(row))
            except Misfit as misfit:
                misfits.append(f"in row {number}, {misfit}")
        reasons = "; ".join(misfits[:5] + ["..."] * (len(misfits) > 5))
        if not rows:
            raise error(RuntimeError, f"There is no valid data which can be written: {reasons or 'the list is empty'}.")
        if misfits:
            log.warning(f"{len(misfits)} of {len(raw_data)} rows do not fit the schema, and are left out: {reasons}.")
        self._deal(rows)

    def commit(self) -> None:
        """Completes the files, and gives them their names."""
        if self._is_committed:
            return
        self._start()
        with self._writing():
            for shard in self._shards:
                shard.finish(self._cipher)
            self._require_free_names()
            _drafts.publish([draft for shard in self._shards for draft in shard.files])
        self._is_committed, self._old = True, []

    def _declared(self) -> Schema:
        if self._schema is None:
            raise error(exceptions.MRMGetMetaError, "there is no schema yet: call add_schema first.")
        return self._schema

    def _require_no_rows(self, setting: str, kind: type[Exception]) -> None:
        if self._shards or self._old:
            raise error(kind, f"the {setting} cannot change once there are rows.")

    def _require_free_names(self) -> None:
        for path in self._paths:
            if not os.path.isdir(os.path.dirname(path)):
                raise error(RuntimeError, f"the folder '{os.path.dirname(path)}' does not exist.")
            for name in (path, path + ".db"):
                if os.path.exists(name) and not (self._overwrite and os.path.isfile(name)):
                    remedy = (
                        "Remove it, or give a FileWriter overwrite=True" if os.path.isfile(name) else "It is no file"
                    )
                    raise error(RuntimeError, f"the mindrecord files already exist: '{name}'. {remedy}.")
        for shard in self._old:
            if shard.has_changed():
                raise shard.refusal("was changed by someone else since it was opened for appending")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A failure here leaves the drafts in no known state, so they are given up."""
        try:
            yield
        except BaseException as cause:
            self._abandon()
            if isinstance(cause, (OSError, sqlite3.Error)):
                raise error(RuntimeError, f"the file '{self._paths[0]}' cannot be written: {cause}.") from cause
            raise

    def _abandon(self) -> None:
        self._has_failed = True
        if self._shards:
            self._discard()

    def _start(self) -> None:
        if self._is_committed:
            raise error(RuntimeError, "the files are committed. To add rows, use FileWriter.open_for_append.")
        if self._has_failed:
            raise error(RuntimeError, "an earlier write failed, and its rows were dropped. Start a new FileWriter.")
        if self._process != os.getpid():
            raise error(RuntimeError, "a FileWriter works only in the process that made it.")
        if self._shards:
            return
        schema = self._declared()
        self._require_free_names()
        # SQLite ignores the case of a column's name.
        wanted = schema.scalars if self._indexed is None else self._indexed
        indexed = list({name.lower(): name for name in wanted if name.lower() != "inc"}.values())
        self._key_positions = [schema.scalars.index(name) for name in indexed]
        names = [os.path.basename(path) for path in self._paths]
        self._layout = _drafts.Layout(names, schema, self._description, indexed, self._header_size, self._page_size)
        self._layout.saved_bytes = self._old[0].saved_bytes if self._old else 0
        private = self._cipher is not None
        self._shards = [_drafts.ShardDraft(path, at, self._layout, private) for at, path in enumerate(self._paths)]
        drafts = [draft for shard in self._shards for draft in shard.files]
        self._discard = weakref.finalize(self, _drafts.discard, drafts, self._process)
        with self._writing():
            for number, shard in enumerate(self._shards):
                shard.start(self._old[number] if self._old else None)

    def _encode(self, row: object) -> _Encoded:
        schema = self._layout.schema
        values = schema.stored(row)
        raw, blob, saved = schema.codec.encode(values)
        if (size := max(len(raw), len(blob))) > self._page_size:
            raise error(
                RuntimeError,
                f"a row takes {size} bytes, but a page has {self._page_size}. Call set_page_size with a larger size.",
            )
        return raw, blob, saved, [values[position] for position in self._key_positions]

    def _deal(self, rows: list[_Encoded]) -> None:
        """The shards take turns at the rows that are left over, so they stay level however few come at a time."""
        count = len(self._shards)
        share, extra = divmod(len(rows), count)
        longer = {(self._next_shard + turn) % count for turn in range(extra)}
        self._next_shard = (self._next_shard + extra) % count
        start = 0
        with self._writing():
            for number in range(count) if share else sorted(longer):
                end = start + share + (number in longer)
                for raw, blob, saved, keys in rows[start:end]:
                    self._shards[number].add(raw, blob, keys)
                    self._layout.saved_bytes += saved
                    self._buffered += len(raw) + len(blob) + _ROW_OVERHEAD
                start = end
            if self._buffered > _BUFFER_BYTES:
                self._buffered = 0
                for shard in self._shards:
                    shard.flush()


def _size(value: object, name: str, bounds: tuple[int, int], kind: type[Exception]) -> int:
    size = count_of(value, name, *bounds, kind)
    if size % 4:
        raise error(kind, f"the '{name}' must be a multiple of 4, but got {size}.")
    return size


__all__ = ["FileWriter"]
__getattr__ = missing_names(__name__)
