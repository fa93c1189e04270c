"""Optimizers with PyTorch's arguments and formulas, and `lr_scheduler`. Each is called with the gradients."""

from typing import TYPE_CHECKING

from sorus._compat.missing import gathered_names, missing_names
from sorus.experimental.optim import lr_scheduler as lr_scheduler
from sorus.experimental.optim.adam import *  # noqa: F403
from sorus.experimental.optim.optimizer import *  # noqa: F403
from sorus.experimental.optim.sgd import *  # noqa: F403

if not TYPE_CHECKING:  # type checkers follow the star imports, but cannot read a computed list
    __all__ = gathered_names(globals())
__getattr__ = missing_names(__name__)
