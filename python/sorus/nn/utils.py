"""Helpers for building networks."""

from collections.abc import Iterator
from contextlib import contextmanager

from sorus._compat.missing import missing_names

__all__ = ["no_init_parameters"]


@contextmanager
def no_init_parameters() -> Iterator[None]:
    """Marks the building of a network whose weights will be loaded.

    The built-in initializers draw only on first use, with or without it, so a loaded weight is never drawn.
    """
    yield


__getattr__ = missing_names(__name__)
