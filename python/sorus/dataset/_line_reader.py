"""Random access to the lines of a text file."""

from __future__ import annotations

import os
from collections.abc import Iterator

from sorus._errors import error
from sorus.dataset._checks import INT64_MAX, whole_number
from sorus.dataset.engine._record_files import Scan, scan_lines


class LineReader:
    """Reads any line of a file without holding the file in memory. Threads and forked workers may share one."""

    def __init__(self, filename: str | os.PathLike[str]) -> None:
        if not isinstance(filename, (str, os.PathLike)):
            raise error(TypeError, f"the 'filename' must be a path, but got {filename!r}.")
        self.filename = os.path.realpath(filename)
        if not os.path.isfile(self.filename):
            fault = "is not a regular file" if os.path.exists(self.filename) else "does not exist"
            raise error(RuntimeError, f"the input file '{os.fspath(filename)}' {fault}.")
        self._scan: Scan | None = scan_lines([self.filename], keeps_empty=True)
        self._length = self._scan.table.counts()[0]

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_scan": None}

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, line: int) -> str:
        return self.readline(line)

    def __iter__(self) -> Iterator[str]:
        return map(self.readline, range(1, self._length + 1))

    def len(self) -> int:
        """The number of lines."""
        return self._length

    def readline(self, line: int) -> str:
        """The line with this number, counted from 1, without its ending."""
        if not 1 <= whole_number(line, "line", -INT64_MAX, INT64_MAX) <= self._length:
            raise error(ValueError, f"the line {line} is not within the required interval of [1, {self._length}].")
        scan = self._scan = self._scan or scan_lines([self.filename], keeps_empty=True)
        return str(scan.table.row(scan.decoder, line - 1)[0])

    def close(self) -> None:
        """Frees the table of lines. A later `readline` makes it again."""
        self._scan = None
