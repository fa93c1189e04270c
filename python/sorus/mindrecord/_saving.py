"""Writes a whole stream of rows, for `Dataset.save` and the converters."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from sorus._errors import describe, error
from sorus.dataset import Dataset
from sorus.mindrecord._arguments import MOST_SHARDS, Path, count_of, new_path
from sorus.mindrecord._schema import Misfit
from sorus.mindrecord.filewriter import FileWriter

Row = Mapping[str, Any]
Content = dict[str, dict[str, Any]]

_RUN_BYTES = 1 << 24
_RUN_ROWS = 1000
_STORED_TYPES = {
    **dict.fromkeys(("bool", "int8", "uint8", "int16", "uint16", "int32"), "int32"),
    **dict.fromkeys(("uint32", "int64", "uint64"), "int64"),
    **dict.fromkeys(("float16", "bfloat16", "float32"), "float32"),
    "float64": "float64",
}


def write_all(writer: FileWriter, rows: Iterable[Row]) -> None:
    """Writes every row and commits, or else leaves nothing behind."""
    try:
        writer._start()
        run, size = [], 0
        for number, row in enumerate(rows):
            try:
                run.append(writer._encode(row))
            except Misfit as misfit:
                raise error(RuntimeError, f"row {number} cannot be written: {misfit}.") from None
            size += len(run[-1][0]) + len(run[-1][1])
            if size > _RUN_BYTES or len(run) == _RUN_ROWS:
                writer._deal(run)
                run, size = [], 0
        writer._deal(run)
        writer.commit()
    except BaseException:
        writer._abandon()
        raise


def field_name(column: str) -> str:
    return re.sub(r"\W", "_", column, flags=re.ASCII)


def _entry(column: str, value: object) -> dict[str, Any]:
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "US" and value.size == 1 and value.ndim <= 1:
            return {"type": "string" if value.dtype.kind == "U" else "bytes"}
        if kind := _STORED_TYPES.get(value.dtype.name):
            return {"type": kind, "shape": [-1, *value.shape[1:]]} if value.ndim else {"type": kind}
    raise error(
        RuntimeError,
        f"a MindRecord field holds real numbers, one string or one run of bytes, but '{column}' is {describe(value)}.",
    )


def _as_fields(rows: Iterable[Row], columns: list[str], content: Content) -> Iterator[Row]:
    for number, row in enumerate(rows):
        fields: dict[str, Any] = {}
        for column, (name, entry) in zip(columns, content.items(), strict=True):
            value = row[column]
            if _entry(column, value) != entry:
                raise error(
                    RuntimeError,
                    f"only the first axis of a column may change from row to row, but '{column}' is stored as {entry}, "
                    f"and in row {number} is {describe(value)}. Pad or reshape it to a fixed shape before saving.",
                )
            if entry["type"] == "string":
                fields[name] = value.item()
            elif entry["type"] == "bytes":  # item() drops trailing zeros, and NumPy gives empty bytes one
                fields[name] = value.tobytes() if value.itemsize > 1 else value.item()
            else:
                fields[name] = value.astype(np.float32) if value.dtype.name == "bfloat16" else value
        yield fields


def save(dataset: Dataset, file_name: Path, num_files: int, file_type: str) -> None:
    """The first row settles the schema."""
    path = new_path(file_name, "file_name", ValueError)
    count = count_of(num_files, "num_files", 1, MOST_SHARDS, ValueError)
    if file_type != "mindrecord":
        raise error(ValueError, f"the 'file_type' must be 'mindrecord': {file_type} dataset format is not supported.")
    writer = FileWriter(path, count)
    writer._require_free_names()
    rows = dataset.create_dict_iterator(num_epochs=1, output_numpy=True)
    first = next(rows, None)
    if first is None:
        raise error(RuntimeError, "the dataset has no rows, so there is no schema to save.")
    content = {field_name(column): _entry(column, value) for column, value in first.items()}
    if len(content) < len(first):
        raise error(RuntimeError, f"the columns {list(first)} must differ in ASCII letters or digits: rename them.")
    writer.add_schema(content)
    write_all(writer, _as_fields(itertools.chain([first], rows), list(first), content))
