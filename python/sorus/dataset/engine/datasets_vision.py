"""Datasets of images."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.dataset._checks import unsupported
from sorus.dataset.engine._sources import MappableDataset, given_names

_SPLITS = {"train": ["train"], "test": ["t10k"], "all": ["t10k", "train"]}
_GZIP_MAGIC = b"\x1f\x8b"


def _find_idx(folder: str, stem: str, rank: int) -> str | None:
    for ending in ("", ".gz"):
        for joint in "-.":
            path = os.path.join(folder, f"{stem}{joint}idx{rank}-ubyte{ending}")
            if os.path.isfile(path):
                return path
    return None


def _unpacked(path: str) -> bytes | None:
    """The content of a gzipped file, whatever its name. None for a plain one, which the native reader opens."""
    import gzip
    import zlib

    try:
        with open(path, "rb") as file:
            if file.read(2) != _GZIP_MAGIC:
                return None
        with gzip.open(path) as packed:
            return packed.read()
    except (OSError, EOFError, zlib.error) as cause:
        raise error(RuntimeError, f"the file '{path}' is damaged or unreadable: {cause}.") from cause


class _IdxDataset(MappableDataset):
    """Images and labels in MNIST's four files."""

    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        unsupported(cache=cache)
        super().__init__(["image", "label"], num_parallel_workers, num_samples, shuffle, sampler, num_shards, shard_id)
        if sampler is not None and (others := given_names(shuffle=shuffle or None, num_shards=num_shards)):
            raise error(RuntimeError, f"the 'sampler' chooses the rows, so {others} cannot be given too.")
        if not isinstance(dataset_dir, (str, os.PathLike)):
            raise error(TypeError, f"the 'dataset_dir' must be a path, but got {dataset_dir!r}.")
        self.dataset_dir = os.path.abspath(os.path.expanduser(dataset_dir))
        if not os.path.isdir(self.dataset_dir):
            raise error(ValueError, f"the 'dataset_dir' must be a folder, but there is none at '{self.dataset_dir}'.")
        self.usage = "all" if usage is None else usage
        if self.usage not in list(_SPLITS):
            raise error(ValueError, f"the 'usage' must be 'train', 'test' or 'all', but got {usage!r}.")
        self._loaded: _core.DataReader | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": None}

    def _reader(self) -> _core.DataReader:
        if self._loaded is None:
            parts = [part for split in _SPLITS[self.usage] if (part := self._load(split))]
            if not parts:
                expected = " or ".join(f"{split}-images-idx3-ubyte" for split in _SPLITS[self.usage])
                raise self._lacks(f"{expected}, and the labels that go with it")
            self._loaded = _core.data_read_in_turn(parts)
        return self._loaded

    def _load(self, split: str) -> _core.DataReader | None:
        images = _find_idx(self.dataset_dir, f"{split}-images", 3)
        labels = _find_idx(self.dataset_dir, f"{split}-labels", 1)
        if images and labels:
            return _core.data_read_mnist(os.fsencode(images), _unpacked(images), os.fsencode(labels), _unpacked(labels))
        if images or labels:
            raise self._lacks(f"{split}-labels-idx1-ubyte" if images else f"{split}-images-idx3-ubyte")
        return None

    def _lacks(self, expected: str) -> RuntimeError:
        names = sorted(os.listdir(self.dataset_dir))
        found = ", ".join(names[:8] + ["..."] * (len(names) > 8)) or "nothing"
        return RuntimeError(
            f"For '{type(self).__name__}', the folder '{self.dataset_dir}' must hold {expected}, plain or gzipped, "
            f"but it holds {found}."
        )


class MnistDataset(_IdxDataset):
    """Handwritten digits: a uint8 `image` of shape (28, 28, 1), and a uint32 `label`.

    `usage` is "train", "test", or by default "all" that the folder holds. The files may be gzipped.
    """


class FashionMnistDataset(_IdxDataset):
    """Ten kinds of clothes, with the files, columns and arguments of `MnistDataset`."""


__all__ = ["FashionMnistDataset", "MnistDataset"]
__getattr__ = missing_names(__name__)
