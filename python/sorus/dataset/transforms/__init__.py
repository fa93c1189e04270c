"""Transforms for any kind of data."""

from sorus._compat.missing import gathered_names, missing_names
from sorus.dataset.transforms.transforms import *  # noqa: F403

__all__ = gathered_names(globals())
__getattr__ = missing_names(__name__)
