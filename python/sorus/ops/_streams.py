"""Keys for random ops that are given a seed of their own."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

from sorus._errors import describe, error
from sorus.common.generator import Generator
from sorus.common.seed import require_seed, seed_changes
from sorus.ops._arguments import as_int

Key: TypeAlias = "tuple[int, int] | None"
Seed: TypeAlias = "int | Generator | None"


@lru_cache(maxsize=4096)
def _streams(_seed: int, _era: int) -> Iterator[int]:
    return itertools.count()


def next_key(seed: Seed) -> Key:
    """Each seed names a sequence of draws, which `set_seed` starts again. None is the process's own generator."""
    if seed is None or isinstance(seed, Generator):
        return generator_key(seed)
    seed = require_seed(seed)
    return seed, next(_streams(seed, seed_changes()))


def generator_key(generator: Generator | None) -> Key:
    """The key of a generator's next draw. None is the process's own generator."""
    if generator is not None and not isinstance(generator, Generator):
        raise error(TypeError, f"the 'generator' must be a Generator or None, but got {describe(generator)}.")
    return None if generator is None else generator._next_key()


def fixed_key(seed: int, offset: int = 0) -> Key:
    """For the ops where a positive `seed` or `offset` gives the same draws on every call."""
    first, second = as_int(seed, "seed", at_least=-1), as_int(offset, "offset", at_least=0)
    return (max(first, 0), second) if first > 0 or second > 0 else None


def starting_at(key: Key) -> Generator | None:
    """A generator whose next draw has that key, to serve as a function's `seed`."""
    if key is None:
        return None
    generator = Generator()
    generator._key = key
    return generator
