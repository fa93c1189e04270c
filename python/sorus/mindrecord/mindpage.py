"""Reads the rows of MindRecord files that share a value, a page at a time."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.mindrecord._arguments import Path, count_of, paths_of
from sorus.mindrecord._files import FileSet
from sorus.mindrecord.common.exceptions import MRMDefineCategoryError, ParamValueError


class MindPage:
    """Groups rows by the indexed field `category_field`. The arguments are those of `FileReader`."""

    def __init__(self, file_name: Path | Sequence[Path], num_consumer: int = 4) -> None:
        names = paths_of(file_name, "file_name")
        count_of(num_consumer, "num_consumer", 1)
        self._files = FileSet(names)
        self._columns = [field.name for field in self._files.schema.fields]
        self._rows = self._files.rows(self._columns)
        self._field: str | None = None
        self._members: dict[str, list[int]] = {}

    @property
    def candidate_fields(self) -> list[str]:
        """The indexed fields."""
        return list(self._files.shards[0].indexed)

    @property
    def category_field(self) -> str | None:
        """The field whose values are the categories. Set it before reading."""
        return self._field

    @category_field.setter
    def category_field(self, category_field: str) -> None:
        if not isinstance(category_field, str) or not category_field:
            raise error(ParamValueError, f"the field must be a name, but got {describe(category_field)}.")
        if category_field not in self.candidate_fields:
            raise error(
                MRMDefineCategoryError, f"the indexed fields are {self.candidate_fields}, but got '{category_field}'."
            )
        members: dict[str, list[int]] = {}
        for row, value in enumerate(self._files.values_of(category_field)):
            members.setdefault(str(value), []).append(row)
        self._field, self._members = category_field, dict(sorted(members.items()))

    def _categories(self) -> dict[str, list[int]]:
        if self._field is None:
            raise error(RuntimeError, f"first set the 'category_field' to one of {self.candidate_fields}.")
        return self._members

    def read_category_info(self) -> str:
        """JSON with the id, name and row count of each category. The ids follow the names' order as text."""
        categories = [
            {"count": len(rows), "id": number, "name": name}
            for number, (name, rows) in enumerate(self._categories().items())
        ]
        info = {"categories": categories, "key": f"{self._field}_0"}
        return json.dumps(info, separators=(",", ":"), ensure_ascii=False)

    def read_at_page_by_id(self, category_id: int, page: int, num_row: int) -> list[dict[str, Any]]:
        """Page number `page`, from 0, of a category that is cut into pages of `num_row` rows."""
        number, span = count_of(category_id, "category_id", 0), _span(page, num_row)
        categories = list(self._categories().values())
        if number >= len(categories):
            raise error(RuntimeError, f"the category_id: {number} must be in the range [0, {len(categories)}).")
        return self._read(categories[number], span)

    def read_at_page_by_name(self, category_name: str, page: int, num_row: int) -> list[dict[str, Any]]:
        """Like `read_at_page_by_id`, with the field's value as text."""
        if not isinstance(category_name, str):
            raise error(ParamValueError, f"the 'category_name' must be a str, but got {describe(category_name)}.")
        span = _span(page, num_row)
        if category_name not in self._categories():
            raise error(RuntimeError, f"no row has '{category_name}' as its '{self._field}'.")
        return self._read(self._members[category_name], span)

    def _read(self, rows: list[int], span: slice) -> list[dict[str, Any]]:
        if span.start >= len(rows):
            raise error(RuntimeError, f"the page starts at row {span.start}, but the category has {len(rows)} rows.")
        return [self._files.as_dict(self._columns, self._rows.read(row)) for row in rows[span]]


def _span(page: int, num_row: int) -> slice:
    start = count_of(page, "page", 0) * count_of(num_row, "num_row", 1)
    return slice(start, start + num_row)


__all__ = ["MindPage"]
__getattr__ = missing_names(__name__)
