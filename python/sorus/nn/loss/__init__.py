"""Losses as Cells. A `reduction` is "mean", "sum" or "none"."""

from typing import TYPE_CHECKING

from sorus._compat.missing import gathered_names, missing_names
from sorus.nn.loss.base import *  # noqa: F403
from sorus.nn.loss.classification import *  # noqa: F403
from sorus.nn.loss.margins import *  # noqa: F403
from sorus.nn.loss.regression import *  # noqa: F403
from sorus.nn.loss.segmentation import *  # noqa: F403

if not TYPE_CHECKING:  # type checkers follow the star imports, but cannot read a computed list
    __all__ = gathered_names(globals())
__getattr__ = missing_names(__name__)
