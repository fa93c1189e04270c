"""The columns of CSV files: their names, from the header, and their types."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from sorus import _core
from sorus.common.dtype import float32, int32
from sorus.dataset.engine._record_files import Scan, invalid_file, utf8_content


def _header_names(file: str, header: bytes, delimiter: str) -> list[str]:
    try:
        names = _core.data_csv_fields(header, delimiter)
    except ValueError as cause:
        raise invalid_file(file, "its header is not text in UTF-8, UTF-16 or GBK. Save the file as UTF-8") from cause
    line = delimiter.join(names)
    other = next((other for other in ";\t|," if other != delimiter and other in line), None)
    if len(names) == 1 and other:
        raise invalid_file(
            file,
            f"its header {line!r:.200} holds no {delimiter!r}. Pass field_delim={other!r}, or remove that line if it "
            "is a title, or give 'column_names' to read it as one column",
        )
    if len(set(names)) < len(names) or names[1:] == [""]:
        raise invalid_file(
            file,
            f"its header {line!r:.200} has duplicate or empty column names. Remove any title above the header, or "
            "give 'column_names' if there is no header",
        )
    return names


def scan_csv(files: list[str], delimiter: str, names: list[str] | None, defaults: Sequence[Any] = ()) -> Scan:
    """Without `names`, each file opens with the same header. The types of `defaults` are those of the columns."""
    table, has_header = _core.DataRecordTable(), not names
    for file in files:
        header = table.add_file(os.fsencode(file), utf8_content(file), _core.data_split_csv(delimiter), has_header)
        if header is not None:
            found = _header_names(file, header, delimiter)
            if names and found != names:
                raise invalid_file(file, f"its column names are {found}, but those of the files before it are {names}")
            names = found
    if not names:
        raise invalid_file(files[0], "it is empty, so it has no header")
    if len(defaults) > len(names):
        raise invalid_file(
            files[0],
            f"there are {len(defaults)} 'column_defaults', but {len(names)} column names, {names}. Check the "
            "'field_delim', and remove any title above the header",
        )
    types = [None if isinstance(each, str) else float32 if isinstance(each, float) else int32 for each in defaults]
    return Scan(table, _core.data_decode_csv(delimiter, names, types), names)
