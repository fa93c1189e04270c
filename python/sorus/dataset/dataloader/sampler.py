"""The samplers of a `DataLoader`: iterables of indices, or of lists of them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sized
from typing import Any, Generic, TypeVar

import numpy as np

from sorus._errors import describe, error
from sorus.dataset import _seeds
from sorus.dataset._checks import INT64_MAX, flag, whole_number

_Key = TypeVar("_Key")
_CHUNK = 4096


def checked_generator(generator: object) -> np.random.Generator | None:
    if generator is not None and not isinstance(generator, np.random.Generator):
        raise error(TypeError, f"the 'generator' must be a numpy.random.Generator, but got {describe(generator)}.")
    return generator


def worker_seed(generator: np.random.Generator | None) -> int:
    """A seed that leaves the samplers' draws as they are, so that the order does not depend on the workers."""
    if generator is None:
        return _seeds.direct_seed() >> 2
    return int(generator.spawn(1)[0].integers(2**62))


def python_ints(indices: np.ndarray) -> Iterator[int]:
    for start in range(0, len(indices), _CHUNK):
        yield from indices[start : start + _CHUNK].tolist()


class Sampler(Generic[_Key]):
    """The base of samplers. Give `__iter__`, and `__len__` if the loader is to have a length."""

    def __init__(self, data_source: Sized | None = None) -> None:
        pass

    def __iter__(self) -> Iterator[_Key]:
        raise NotImplementedError(f"{type(self).__name__} must implement __iter__ method.")


class SequentialSampler(Sampler[int]):
    """The indices of `data_source`, in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.data_source)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """`num_samples` random indices: independent draws with `replacement`, or else one permutation after another."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: np.random.Generator | None = None,
    ) -> None:
        self.data_source = data_source
        self.replacement = flag(replacement, "replacement")
        self._num_samples = None if num_samples is None else whole_number(num_samples, "num_samples", 1, INT64_MAX)
        self.generator = checked_generator(generator)

    @property
    def num_samples(self) -> int:
        """The indices in each pass."""
        return self._num_samples or len(self.data_source)

    def __iter__(self) -> Iterator[int]:
        size, count = len(self.data_source), self.num_samples
        if count and not size:
            raise error(ValueError, f"{count} samples cannot be drawn from an empty 'data_source'.")
        generator = self.generator or np.random.default_rng(np.random.randint(2**62))
        if self.replacement:
            parts = (generator.integers(size, size=min(_CHUNK, count - done)) for done in range(0, count, _CHUNK))
        else:
            parts = (generator.permutation(size)[: count - done] for done in range(0, count, size or 1))
        return itertools.chain.from_iterable(map(python_ints, parts))

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[Any]]):
    """Groups the indices of `sampler` into lists of `batch_size`."""

    def __init__(self, sampler: Iterable[Any], batch_size: int, drop_last: bool) -> None:
        self.sampler = sampler
        self.batch_size = whole_number(batch_size, "batch_size", 1)
        self.drop_last = flag(drop_last, "drop_last")

    def __iter__(self) -> Iterator[list[Any]]:
        return self._groups(iter(self.sampler))

    def _groups(self, indices: Iterator[Any]) -> Iterator[list[Any]]:
        least = self.batch_size if self.drop_last else 1
        while len(batch := list(itertools.islice(indices, self.batch_size))) >= least:
            yield batch

    def __len__(self) -> int:
        return self._batches_in(len(self.sampler))  # type: ignore[arg-type]

    def _batches_in(self, count: int) -> int:
        return count // self.batch_size if self.drop_last else -(-count // self.batch_size)


__all__ = ["BatchSampler", "RandomSampler", "Sampler", "SequentialSampler"]
