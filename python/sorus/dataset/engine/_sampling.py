"""What all samplers share: chains, seeds, levels of shuffling, and running one that the user wrote."""

from __future__ import annotations

import copy
import itertools
import operator
from collections.abc import Iterable, Iterator, Sized
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sorus import _core
from sorus._errors import describe, error
from sorus.dataset._checks import INT64_MAX, whole_number
from sorus.dataset.engine._replay import repeatable
from sorus.dataset.engine.shuffling import Shuffle

if TYPE_CHECKING:
    from sorus.dataset.engine._run import Run
    from sorus.dataset.engine._sources import MappableDataset

_PARTIAL_ROWS = 1_000_000
_ADAPTIVE_LIMIT = 100_000_000


class Choice:
    """What a sampler chooses among: a source's rows, or the `size` indices that its child gives."""

    def __init__(self, source: MappableDataset, size: int, is_whole: bool) -> None:
        self.source = source
        self.size = size
        self.is_whole = is_whole

    def in_order(self) -> _core.DataIndices:
        return _core.data_strided(self.size, 0, 1, self.size)

    def shuffled(self, level: Shuffle, seed: int) -> _core.DataIndices:
        if level is Shuffle.FALSE:
            return self.in_order()
        files = self.source._file_sizes()
        if level is not Shuffle.GLOBAL and files is None:
            name = type(self.source).__name__
            raise RuntimeError(f"The shuffle mode: {level!s} is not supported by {name}, which takes Shuffle.GLOBAL.")
        if level in (Shuffle.FILES, Shuffle.INFILE) and files is not None:
            blocks = list(files) if self.is_whole else [self.size]
            blocks.append(self.size - sum(blocks))  # padding, which belongs to no file
            return _core.data_permuted(blocks, level is Shuffle.FILES, level is Shuffle.INFILE, seed)
        if level is Shuffle.PARTIAL or (level is Shuffle.ADAPTIVE and self.size > _ADAPTIVE_LIMIT):
            whole, rest = divmod(self.size, _PARTIAL_ROWS)
            return _core.data_permuted([_PARTIAL_ROWS] * whole + [rest], False, True, seed)
        return _core.data_permuted([self.size], False, True, seed)


class Seeds:
    """A seed for each sampler of a chain. Shards must agree on the order that they split, even without a seed."""

    def __init__(self, seed: int, shared: int) -> None:
        self.own = seed
        self.shared = shared

    def for_child(self, parent_shards: bool) -> Seeds:
        return Seeds((self.shared if parent_shards else self.own) + (1 << 33), self.shared + (1 << 33))


class BuiltinSampler:
    """The base of all samplers. `num_samples` limits the indices of each pass; None or 0 is no limit."""

    # For subclasses that do not call `__init__`.
    child_sampler: BuiltinSampler | None = None
    num_samples: int | None = None

    def __init__(self, num_samples: int | None = None) -> None:
        self.child_sampler = None
        self.num_samples = sample_limit(num_samples)

    def add_child(self, sampler: BuiltinSampler) -> None:
        """Makes this sampler choose among the indices that `sampler` gives, rather than among all rows."""
        require_sampler(sampler, "sampler")
        if self.child_sampler is not None:
            raise error(RuntimeError, "Cannot add child sampler, this sampler already has a child. Add to that one.")
        if any(link is self for link in sampler._chain()):
            raise error(RuntimeError, "a sampler cannot be its own descendant.")
        if sampler._level() is Shuffle.PARTIAL:
            detail = "a child cannot use Shuffle.PARTIAL: ensure that the shuffle of the input sampler is another."
            raise error(RuntimeError, detail)
        if (level := self._level()) not in (Shuffle.GLOBAL, Shuffle.FALSE):
            raise error(
                RuntimeError, f"got {level!s}: ensure that the shuffle of the current sampler is Shuffle.GLOBAL."
            )
        self.child_sampler = sampler

    def get_child(self) -> BuiltinSampler | None:
        """The sampler given to `add_child`, or None."""
        return self.child_sampler

    def get_num_samples(self) -> int | None:
        """The least `num_samples` of this sampler and its descendants, or None if none has one."""
        return min((link.num_samples for link in self._chain() if link.num_samples is not None), default=None)

    def get_shuffle_mode(self) -> Shuffle:
        """How this sampler itself shuffles."""
        return self._level()

    def is_shuffled(self) -> bool:
        """Whether this sampler or a descendant draws at random."""
        return any(link._level() is not Shuffle.FALSE for link in self._chain())

    def is_sharded(self) -> bool:
        """Whether this sampler or a descendant gives one shard of several."""
        return any(link._shards() > 1 for link in self._chain())

    def parse(self) -> BuiltinSampler:
        """Checks the values of the arguments, as reading does, and gives the sampler."""
        for link in self._chain():
            link._check()
        return self

    def _check(self) -> None:
        """Raises for values that are wrong whatever the source."""

    def _level(self) -> Shuffle:
        return Shuffle.FALSE

    def _shards(self) -> int:
        return 1

    def _chain(self) -> Iterator[BuiltinSampler]:
        link: BuiltinSampler | None = self
        while link is not None:
            yield link
            link = link.child_sampler

    def _own_indices(self, choice: Choice, seeds: Seeds) -> _core.DataIndices:
        """Positions within `choice`, before `num_samples` cuts them short."""
        raise NotImplementedError

    def _capped(self, count: int) -> int:
        return min(count, self.num_samples or count)

    def _choices(self, source: MappableDataset, seeds: Seeds) -> tuple[_core.DataIndices, Choice]:
        if self.child_sampler is None:
            choice = Choice(source, source._source_size(), True)
            return choice.in_order(), choice
        rows = self.child_sampler._indices(source, seeds.for_child(self._shards() > 1))
        return rows, Choice(source, rows.size, False)

    def _indices(self, source: MappableDataset, seeds: Seeds) -> _core.DataIndices:
        self._check()
        rows, choice = self._choices(source, seeds)
        own = self._own_indices(choice, seeds)
        return rows.at(own).at(_core.data_strided(self._capped(own.size), 0, 1, own.size))

    def _count(self, source: MappableDataset) -> int:
        return self._indices(source, Seeds(0, 0)).size

    def _rows(self, source: MappableDataset, run: Run) -> _core.DataPlan:
        return self._indices(source, Seeds(run.seed, run.shared_seed)).rows()

    def _may_be_endless(self) -> bool:
        return False


class Sampler(BuiltinSampler):
    """The base of your own samplers, which give `__iter__`.

    Each iterator works on a copy. It sets the copy's `dataset_size`, and calls `reset` after each pass.
    """

    dataset_size = 0

    def __init__(self, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.dataset_size = 0

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__, which gives the indices of rows")

    def reset(self) -> None:
        """Called after each pass."""

    def get_indices(self) -> list[int]:
        """The indices of one pass, drawn from a copy."""
        return list(self._private_copy(self.dataset_size)._limited())

    def get_num_samples(self) -> int | None:
        """`num_samples`, or else the length, or else the indices in one pass."""
        return self.num_samples or self._own_count(self.dataset_size)

    def _private_copy(self, size: int, source: MappableDataset | None = None) -> Sampler:
        shared = (source, getattr(source, "source", None), self.child_sampler)
        try:
            own = copy.deepcopy(self, {id(each): each for each in shared})
        except Exception:  # such as one that holds a lock or a file
            own = copy.copy(self)
        own.dataset_size = size
        return own

    def _iterable(self) -> Iterable[Any]:
        return self

    def _limited(self) -> Iterator[Any]:
        items = self._iterable()
        return itertools.islice(
            iter(items), self._capped(len(items)) if isinstance(items, Sized) else self.num_samples or None
        )

    def _one_pass(self, size: int) -> Iterator[int]:
        for item in self._limited():
            try:
                index = operator.index(item)
            except TypeError:
                raise TypeError(f"A sampler must give whole numbers, but gave {describe(item)}") from None
            if not 0 <= index < size:
                raise IndexError(describe_outside(index, size))
            yield index
        self.reset()

    def _positions(self, choice: Choice, passes_left_out: int = 0) -> _core.DataPlan:
        own = self._private_copy(choice.size, choice.source)
        for _ in range(passes_left_out):
            list(own._one_pass(choice.size))
        return _core.data_python_iterable(partial(own._one_pass, choice.size), [])

    def _own_count(self, size: int, source: MappableDataset | None = None) -> int:
        own = self._private_copy(size, source)
        items = own._iterable()
        return self._capped(len(items)) if isinstance(items, Sized) else sum(1 for _ in own._limited())

    def _own_indices(self, choice: Choice, seeds: Seeds) -> _core.DataIndices:
        return _core.data_collected(self._positions(choice), self._own_count(choice.size, choice.source))

    def _count(self, source: MappableDataset) -> int:
        return self._own_count(self._choices(source, Seeds(0, 0))[1].size, source)

    def _rows(self, source: MappableDataset, run: Run) -> _core.DataPlan:
        rows, choice = self._choices(source, Seeds(run.seed, run.shared_seed))
        return rows.at_rows(self._positions(choice, run.epochs_left_out))

    def _may_be_endless(self) -> bool:
        return not self.num_samples and not isinstance(self._iterable(), Sized)


class IterSampler(Sampler):
    """Gives the indices of any iterable."""

    def __init__(self, sampler: Iterable[int], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.sampler: Iterable[int] = repeatable(sampler)

    def __iter__(self) -> Iterator[int]:
        return iter(self.sampler)

    def _iterable(self) -> Iterable[Any]:
        return self.sampler


class PartSampler(BuiltinSampler):
    """One part of a `split`. All parts, in every epoch and process, cut up the same draw of `whole`."""

    def __init__(self, whole: BuiltinSampler, start: int, stop: int, seed: int | None, whole_seed: int) -> None:
        super().__init__()
        self.whole, self.start, self.stop, self.seed, self.whole_seed = whole, start, stop, seed, whole_seed

    def _indices(self, source: MappableDataset, seeds: Seeds) -> _core.DataIndices:
        fixed = Seeds(self.whole_seed, self.whole_seed).for_child(True)
        rows = self.whole._indices(source, fixed)
        if self.seed is not None:
            rows = rows.at(_core.data_permuted([rows.size], False, True, self.seed))
        return rows.at(_core.data_strided(self.stop - self.start, self.start, 1, rows.size)).frozen()


def shuffle_level(shuffle: bool | Shuffle) -> Shuffle:
    return shuffle if isinstance(shuffle, Shuffle) else Shuffle.GLOBAL if shuffle else Shuffle.FALSE


def sample_limit(value: object) -> int | None:
    if isinstance(value, (int, np.integer)) and not 0 <= value <= INT64_MAX:
        detail = f"num_samples exceeds the boundary between 0 and {INT64_MAX}(INT64_MAX): got {value}."
        raise error(ValueError, detail)
    return None if value is None else whole_number(value, "num_samples", 0, INT64_MAX)


def require_sampler(value: object, name: str) -> None:
    if not isinstance(value, BuiltinSampler):
        raise error(TypeError, f"the '{name}' is not an instance of a sampler: got {describe(value)}.")


def describe_outside(index: int, size: int) -> str:
    return (
        f"Sample ID ({index}) is out of bound, expected range [0, {size - 1}]: "
        f"the sampler gave the index {index}, but the source has {size} rows"
    )
