"""Where random transforms get their draws, so that these do not depend on the number of workers."""

from __future__ import annotations

import random

from sorus import _core
from sorus.dataset import config

_direct = random.Random()
_seen_changes: tuple[int, int] | None = None


def restart(seed: int | None) -> None:
    """Seeds the draws made outside any row, as a forked worker must."""
    global _seen_changes
    _seen_changes = config._seed_changes()
    _direct.seed(seed)


def direct_seed() -> int:
    """The next of one sequence, which starts again whenever the dataset seed is set."""
    if _seen_changes != config._seed_changes():
        restart(config._chosen_seed())
    return _direct.getrandbits(64)


def next_seed() -> int:
    """64 new bits, from the row that this thread is transforming, or else from the dataset seed."""
    return _core.data_next_seed()


def generator() -> random.Random:
    """A new generator from `next_seed`. Take one for each call of a transform."""
    return random.Random(next_seed())
