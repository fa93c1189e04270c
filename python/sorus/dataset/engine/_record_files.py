"""The bases of the datasets whose rows are the lines or records of files."""

from __future__ import annotations

import codecs
import glob
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sorus import _core
from sorus._errors import error
from sorus.dataset import config
from sorus.dataset._text_files import encoding_of, open_text
from sorus.dataset.engine._run import Run
from sorus.dataset.engine._sources import SourceDataset
from sorus.dataset.engine.cache_client import checked_cache
from sorus.dataset.engine.shuffling import Shuffle

PathName = str | os.PathLike[str]
PIECE_SIZE = 1 << 18


def matching_files(dataset_files: PathName | Sequence[PathName]) -> list[str]:
    """The sorted files that some paths or glob patterns name."""
    patterns = [dataset_files] if isinstance(dataset_files, (str, os.PathLike)) else dataset_files
    if not isinstance(patterns, (list, tuple)) or not all(isinstance(each, (str, os.PathLike)) for each in patterns):
        raise error(TypeError, f"the 'dataset_files' must be of type str or a list of str, but got {dataset_files!r}.")
    if not patterns:
        raise error(ValueError, "the 'dataset_files' can not be empty.")
    files, unmatched = [], []
    for pattern in map(os.path.expanduser, patterns):
        found = (
            [pattern] if os.path.isfile(pattern) else list(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
        )
        files += found
        unmatched += [] if found else [pattern]
    if unmatched:
        hint = " For the files in a folder, add '/*'." if any(map(os.path.isdir, unmatched)) else ""
        raise error(
            ValueError, f"files are missing. The following patterns did not match any files: {unmatched}.{hint}"
        )
    return [os.path.abspath(file) for file in sorted(files)]


def _recoded(path: str, encoding: str) -> Iterator[bytes]:
    with open_text(path, encoding) as file:
        while text := file.read(PIECE_SIZE):
            yield text.encode()


def utf8_content(path: str) -> int | Iterator[bytes]:
    """Where the text starts, if the native readers can take the file as it is. Otherwise its pieces in UTF-8."""
    encoding = encoding_of(path)
    with open(path, "rb") as file:
        start = file.read(PIECE_SIZE)
    ends_lines_with_cr = b"\r" in start and b"\n" not in start
    if not encoding.startswith("utf-8") or ends_lines_with_cr:
        return _recoded(path, encoding)
    return len(codecs.BOM_UTF8) if encoding == "utf-8-sig" else 0


@dataclass(frozen=True)
class Scan:
    """What one look through a dataset's files found."""

    table: _core.DataRecordTable
    decoder: _core.DataDecoder
    columns: list[str]


class RecordFilesDataset(SourceDataset):
    """A source that scans its files when first used, and again if they change.

    A kind of it gives `_paths` and `_scan`.
    """

    shard_equal_rows = True

    def __init__(
        self,
        column_names: list[str],
        num_samples: int | None,
        num_parallel_workers: int | None,
        shuffle: bool | Shuffle | None,
        num_shards: int | None,
        shard_id: int | None,
        cache: Any,
    ) -> None:
        if shuffle is None or isinstance(shuffle, bool):
            shuffle = Shuffle.FALSE if shuffle is False else Shuffle.GLOBAL
        if not isinstance(shuffle, Shuffle):
            raise error(TypeError, f"the 'shuffle' must be a bool or a Shuffle, but got {shuffle!r}.")
        super().__init__(
            column_names, num_parallel_workers, num_samples, shuffle != Shuffle.FALSE, num_shards, shard_id
        )
        self.cache = checked_cache(cache)
        self._shuffles_files = shuffle not in (Shuffle.FALSE, Shuffle.INFILE)
        self._shuffles_rows = shuffle not in (Shuffle.FALSE, Shuffle.FILES)
        self._last_scan: tuple[list[tuple[str, int, int]], Scan] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last_scan": None}

    def _paths(self) -> list[str]:
        raise NotImplementedError

    def _scan(self, files: list[str]) -> Scan:
        raise NotImplementedError

    def _row_limit(self) -> int:
        return self.num_samples or 0

    def _scanned(self) -> Scan:
        try:
            files = self._paths()
            stamps = [(file, status.st_size, status.st_mtime_ns) for file in files for status in [os.stat(file)]]
            if self._last_scan is None or self._last_scan[0] != stamps:
                self._last_scan = stamps, self._scan(files)
        except OSError as cause:
            raise RuntimeError(f"For '{type(self).__name__}', a file cannot be read: {cause}.") from cause
        return self._last_scan[1]

    def _size(self) -> int:
        counts, shards = self._scanned().table.counts(), self.num_shards or 1
        size = -(-sum(counts) // shards) if self.shard_equal_rows else sum(counts[self.shard_id or 0 :: shards])
        return min(size, self._row_limit() or size)

    def _build(self, run: Run) -> _core.DataPlan:
        scan = self._scanned()
        reader = scan.table.reader(scan.decoder)
        if reader.size == 0:
            raise RuntimeError(f"For '{type(self).__name__}', there are no rows in {self._paths()!r:.500}.")
        lanes = 1 if self.shuffle_flag else self.num_parallel_workers or config.get_num_parallel_workers()
        row_seed = run.new_seed()
        indices = _core.data_sample_files(
            scan.table.counts(), self._shuffles_files, self._shuffles_rows, lanes, self.num_shards or 1,
            self.shard_id or 0, self.shard_equal_rows, self._row_limit(),
            run.shared_seed if self.is_sharded() else run.new_seed(), row_seed,
        )  # fmt: skip
        return run.map_native(indices, [reader.step], self.num_parallel_workers)


def scan_lines(files: list[str], keeps_empty: bool = False) -> Scan:
    table = _core.DataRecordTable()
    for file in files:
        table.add_file(os.fsencode(file), utf8_content(file), _core.data_split_lines(keeps_empty), False)
    return Scan(table, _core.data_decode_lines(), ["text"])


def scan_parsed(files: list[str], parse: Callable[[str], Iterable[Sequence[Any]]], columns: list[str]) -> Scan:
    """Runs `parse` once over each file, and keeps its rows for the native reader."""
    table = _core.DataRecordTable()
    for file in files:
        table.add_parsed(os.fsencode(file), parse(file))
    return Scan(table, _core.data_decode_parsed(), columns)


def invalid_file(path: str, detail: str) -> RuntimeError:
    return RuntimeError(f"Invalid file '{path}': {detail}.")
