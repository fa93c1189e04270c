"""Reads MindRecord files in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus.mindrecord._arguments import Path, count_of, names_of, paths_of
from sorus.mindrecord._files import FileSet


class FileReader:
    """Reads the rows of a list of files, or of all the shards that were written with one file.

    `columns` chooses fields. `num_consumer` is a hint, and `operator` has no meaning.
    """

    def __init__(
        self,
        file_name: Path | Sequence[Path],
        num_consumer: int = 4,
        columns: list[str] | None = None,
        operator: object = None,
    ) -> None:
        names = paths_of(file_name, "file_name")
        count_of(num_consumer, "num_consumer", 1)
        chosen = names_of(columns, "columns") if columns is not None else []
        self._files = FileSet(names)
        self._files.require_columns(chosen)
        self._columns = [field.name for field in self._files.schema.fields if not chosen or field.name in chosen]
        self._rows: _core.MindRecordRows | None = self._files.rows(self._columns)
        self._position = 0

    def get_next(self) -> Iterator[dict[str, Any]]:
        """Yields the rows that have not been read yet, as dicts."""
        while self._rows is not None and self._position < self._files.size:
            values = self._rows.read(self._position)
            self._position += 1
            yield self._files.as_dict(self._columns, values)

    def close(self) -> None:
        """Closes the files. No more rows come."""
        self._rows = None

    def schema(self) -> dict[str, dict[str, Any]]:
        """The type and shape of each field."""
        return self._files.schema.content()

    def len(self) -> int:
        """The number of rows."""
        return self._files.size


__all__ = ["FileReader"]
__getattr__ = missing_names(__name__)
