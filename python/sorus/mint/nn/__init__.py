"""Networks with PyTorch's signatures."""

from typing import TYPE_CHECKING

from sorus._compat.missing import gathered_names, missing_names
from sorus.mint.nn import functional as functional
from sorus.mint.nn.activation import *  # noqa: F403
from sorus.mint.nn.functional import cross_entropy as cross_entropy
from sorus.mint.nn.loss import *  # noqa: F403
from sorus.mint.nn.normalization import *  # noqa: F403
from sorus.mint.nn.pooling import *  # noqa: F403
from sorus.mint.nn.reshaping import *  # noqa: F403
from sorus.mint.nn.weighted import *  # noqa: F403

if not TYPE_CHECKING:  # type checkers follow the star imports, but cannot read a computed list
    __all__ = [*gathered_names(globals()), "functional"]
__getattr__ = missing_names(__name__)
