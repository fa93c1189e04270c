"""Keys for random ops that are given a seed of their own."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

from sorus.common.seed import require_seed, seed_changes

Key: TypeAlias = "tuple[int, int] | None"


@lru_cache(maxsize=4096)
def _streams(_seed: int, _era: int) -> Iterator[int]:
    return itertools.count()


def next_key(seed: int | None) -> Key:
    """Each seed names a sequence of draws, which `set_seed` starts again. None is the process's own generator."""
    if seed is None:
        return None
    seed = require_seed(seed)
    return seed, next(_streams(seed, seed_changes()))
