"""Optimizers."""

from typing import TYPE_CHECKING

from sorus._compat.missing import missing_names
from sorus.nn.optim import adam, adaptive, lars, optimizer, sgd
from sorus.nn.optim.adam import *  # noqa: F403
from sorus.nn.optim.adaptive import *  # noqa: F403
from sorus.nn.optim.lars import *  # noqa: F403
from sorus.nn.optim.optimizer import *  # noqa: F403
from sorus.nn.optim.sgd import *  # noqa: F403

if not TYPE_CHECKING:  # type checkers follow the star imports, but cannot read a computed list
    __all__ = [*adam.__all__, *adaptive.__all__, *lars.__all__, *optimizer.__all__, *sgd.__all__]
__getattr__ = missing_names(__name__)
