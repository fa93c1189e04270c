"""Lays rows out in the pages of one shard, under a hidden name until the whole set is complete."""

from __future__ import annotations

import json
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sorus._errors import error
from sorus.mindrecord import _encryption
from sorus.mindrecord._files import Shard
from sorus.mindrecord._schema import Schema

_PLACE_COLUMNS = (
    "ROW_ID", "PAGE_ID_RAW", "PAGE_OFFSET_RAW", "PAGE_OFFSET_RAW_END", "ROW_GROUP_ID", "PAGE_ID_BLOB",
    "PAGE_OFFSET_BLOB", "PAGE_OFFSET_BLOB_END",
)  # fmt: skip
_SQL_TYPES = {"int32": "INTEGER", "int64": "INTEGER", "float32": "REAL", "float64": "REAL", "string": "TEXT"}
_COPY_BYTES = 1 << 22

Page = dict[str, Any]


@dataclass
class Layout:
    """What the headers of a set's shards have in common."""

    names: list[str]
    schema: Schema
    description: str
    indexed: list[str]
    header_size: int
    page_size: int
    saved_bytes: int = 0


class Draft:
    """A file that is to replace `target`. It follows a symbolic link, and keeps the permissions of an old file."""

    def __init__(self, target: str, private: bool = False) -> None:
        self.target = os.path.realpath(target)
        self.path = os.path.join(os.path.dirname(self.target), f".sorus-{secrets.token_hex(8)}.tmp")
        self._private = private

    def create(self) -> None:
        private = self._private or os.path.exists(self.target)
        os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666))

    def seal(self, cipher: _encryption.Cipher | None) -> None:
        if cipher is not None:
            sealed = Draft(self.target, private=True)
            try:
                sealed.create()
                cipher.encrypt(self.path, sealed.path)
                os.replace(sealed.path, self.path)
            finally:
                sealed.discard()
        with open(self.path, "r+b") as file:
            os.fsync(file.fileno())
        with suppress(OSError):
            os.chmod(self.path, os.stat(self.target).st_mode & 0o777)

    def discard(self) -> None:
        with suppress(OSError):
            os.remove(self.path)


class ShardDraft:
    """Each group of rows has one blob page, and a stretch of one raw page. It ends when either page is full."""

    def __init__(self, target: str, number: int, layout: Layout, private: bool) -> None:
        self.files = self._data, self._index = Draft(target, private), Draft(target + ".db", private)
        self._number, self._layout = number, layout
        self._pages: list[Page] = []
        self._last: dict[str, Page] = {}
        self._header_bytes = 0
        self._rows = 0
        self._records: dict[int, tuple[int, list[bytes]]] = {}
        self._entries: list[list[Any]] = []

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._index.path)) as connection, connection:
            connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            yield connection

    def start(self, old: Shard | None) -> None:
        """Creates the files, with the rows of `old`."""
        for file in self.files:
            file.create()
        with self._database() as index:
            if old is None:
                self._create_tables(index)
            else:
                with old.index() as source:
                    source.backup(index)
        if old is not None:
            self._copy_pages(old)
        self._header_bytes = len(self._header())

    def _create_tables(self, index: sqlite3.Connection) -> None:
        columns, keys = [f"{name} INT NOT NULL" for name in _PLACE_COLUMNS], ["ROW_ID"]
        for number, name in enumerate(self._layout.indexed):
            columns += [f"INC_{number} INT", f"[{name}_0] {_SQL_TYPES[self._layout.schema.by_name[name].type]}"]
            keys.append(f"INC_{number}")
        index.execute(f"CREATE TABLE INDEXES({', '.join(columns)}, PRIMARY KEY({', '.join(keys)}))")
        index.execute("CREATE TABLE SHARD_NAME(NAME TEXT NOT NULL)")
        index.execute("INSERT INTO SHARD_NAME VALUES(?)", [self._layout.names[self._number]])

    def _copy_pages(self, old: Shard) -> None:
        self._pages, self._rows = old.pages, old.size
        self._last = {page["page_type"]: page for page in old.pages}
        with open(old.path, "rb") as source, open(self._data.path, "r+b") as file:
            for page in old.pages:
                file.seek(source.seek(self._start_of(page)))
                for left in range(page["page_size"], 0, -_COPY_BYTES):
                    file.write(source.read(min(left, _COPY_BYTES)))

    def _start_of(self, page: Page) -> int:
        return int(self._layout.header_size + page["page_id"] * self._layout.page_size)

    def _has_room(self, kind: str, record: bytes) -> bool:
        return kind in self._last and self._last[kind]["page_size"] + len(record) <= self._layout.page_size

    def _new_page(self, kind: str, row: int, groups: list[dict[str, int]]) -> Page:
        page = {
            "end_row_id": row, "page_id": len(self._pages), "page_size": 0, "page_type": kind,
            "page_type_id": self._last[kind]["page_type_id"] + 1 if kind in self._last else 0,
            "row_group_ids": groups, "shard_id": self._number, "start_row_id": row,
        }  # fmt: skip
        self._pages.append(page)
        self._last[kind] = page
        self._header_bytes += len(_compact(page))
        return page

    def _new_group(self, raw: bytes) -> None:
        group = self._new_page("BLOB_DATA", self._rows, [{"id": 0, "offset": 0}])["page_type_id"]
        page = self._last["RAW_DATA"] if self._has_room("RAW_DATA", raw) else self._new_page("RAW_DATA", 0, [])
        page["row_group_ids"].append({"id": group, "offset": page["page_size"]})
        self._require_header(self._header_bytes)  # an estimate from below, so as to fail early

    def _require_header(self, size: int) -> None:
        if size > self._layout.header_size:
            raise error(
                RuntimeError,
                f"the schema and {len(self._pages)} pages need more than the {self._layout.header_size} bytes of the "
                "header. Call set_header_size or set_page_size with a larger size.",
            )

    def _put(self, page: Page, record: bytes) -> tuple[int, int, int]:
        offset = page["page_size"]
        if page["page_id"] not in self._records:
            self._records[page["page_id"]] = self._start_of(page) + offset, []
        self._records[page["page_id"]][1].append(record)
        page["page_size"] += len(record)
        return page["page_id"], offset, page["page_size"]

    def add(self, raw: bytes, blob: bytes, keys: list[Any]) -> None:
        """`keys` are the values of the indexed fields."""
        if not (self._has_room("RAW_DATA", raw) and self._has_room("BLOB_DATA", blob)):
            self._new_group(raw)
        group = self._last["BLOB_DATA"]
        raw_place, blob_place = self._put(self._last["RAW_DATA"], raw), self._put(group, blob)
        self._entries.append([self._rows, *raw_place, group["page_type_id"], *blob_place, *keys])
        self._rows = group["end_row_id"] = self._rows + 1

    def flush(self) -> None:
        if not self._entries:
            return
        with open(self._data.path, "r+b") as file:
            for offset, records in self._records.values():
                file.seek(offset)
                file.writelines(records)
        types = [self._layout.schema.by_name[name].type for name in self._layout.indexed]
        slots = ["?"] * len(_PLACE_COLUMNS) + ["0, CAST(? AS TEXT)" if kind == "string" else "0, ?" for kind in types]
        with self._database() as index:
            index.executemany(f"INSERT INTO INDEXES VALUES({', '.join(slots)})", self._entries)
        self._records, self._entries = {}, []

    def _header(self) -> bytes:
        layout = self._layout
        schema = {"blob_fields": layout.schema.blobs, "desc": layout.description, "schema": layout.schema.content()}
        header = {
            "header_size": layout.header_size,
            "index_fields": [{"index_field": name, "schema_id": 0} for name in layout.indexed] or None,
            "page": self._pages or None,
            "page_size": layout.page_size,
            "compression_size": layout.saved_bytes,
            "schema": [schema],
            "shard_addresses": layout.names,
            "shard_id": self._number,
            "statistics": None,
            "version": "3.0",
        }
        text = _compact(header).encode()
        return len(text).to_bytes(8, "little") + text

    def finish(self, cipher: _encryption.Cipher | None) -> None:
        self.flush()
        header = self._header()
        self._require_header(len(header))
        with open(self._data.path, "r+b") as file:
            file.write(header)
        for draft in self.files:
            draft.seal(cipher)


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def publish(drafts: list[Draft]) -> None:
    """Moves sealed drafts into place. If one cannot move, the files that the others replaced come back."""
    backups = [Draft(draft.target) for draft in drafts]
    existed = [os.path.exists(draft.target) for draft in drafts]
    try:
        for backup in backups:
            with suppress(OSError):  # there is no old file, or the file system has no hard links
                os.link(backup.target, backup.path)
        try:
            for draft in drafts:
                os.replace(draft.path, draft.target)
        except BaseException:
            for draft, backup, was_there in zip(drafts, backups, existed, strict=True):
                with suppress(OSError):
                    if was_there:
                        os.replace(backup.path, draft.target)
                    elif not os.path.exists(draft.path):
                        os.remove(draft.target)
            raise
    finally:
        for backup in backups:
            backup.discard()
    with suppress(OSError):
        folder = os.open(os.path.dirname(drafts[0].target), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def discard(drafts: list[Draft], owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's drafts alone
        for draft in drafts:
            draft.discard()
