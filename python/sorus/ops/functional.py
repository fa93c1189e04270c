"""The op functions, gathered from their families."""

from typing import TYPE_CHECKING

from sorus._compat.missing import gathered_names, missing_names
from sorus.ops.activation import *  # noqa: F403
from sorus.ops.alignment import *  # noqa: F403
from sorus.ops.arithmetic import *  # noqa: F403
from sorus.ops.arranging import *  # noqa: F403
from sorus.ops.attention import *  # noqa: F403
from sorus.ops.boxes import *  # noqa: F403
from sorus.ops.contraction import *  # noqa: F403
from sorus.ops.control import *  # noqa: F403
from sorus.ops.convolution import *  # noqa: F403
from sorus.ops.creation import *  # noqa: F403
from sorus.ops.diagonals import *  # noqa: F403
from sorus.ops.distributions import *  # noqa: F403
from sorus.ops.factorisations import *  # noqa: F403
from sorus.ops.fourier import *  # noqa: F403
from sorus.ops.higher_order import *  # noqa: F403
from sorus.ops.image_layout import *  # noqa: F403
from sorus.ops.indexing import *  # noqa: F403
from sorus.ops.logic import *  # noqa: F403
from sorus.ops.lookup import *  # noqa: F403
from sorus.ops.loss import *  # noqa: F403
from sorus.ops.margin_loss import *  # noqa: F403
from sorus.ops.movement import *  # noqa: F403
from sorus.ops.normalization import *  # noqa: F403
from sorus.ops.norms import *  # noqa: F403
from sorus.ops.numerics import *  # noqa: F403
from sorus.ops.ordering import *  # noqa: F403
from sorus.ops.pooling import *  # noqa: F403
from sorus.ops.products import *  # noqa: F403
from sorus.ops.reduction import *  # noqa: F403
from sorus.ops.resizing import *  # noqa: F403
from sorus.ops.sampling import *  # noqa: F403
from sorus.ops.scattering import *  # noqa: F403
from sorus.ops.searching import *  # noqa: F403
from sorus.ops.segments import *  # noqa: F403
from sorus.ops.sparse import *  # noqa: F403
from sorus.ops.special import *  # noqa: F403
from sorus.ops.summaries import *  # noqa: F403
from sorus.ops.tapers import *  # noqa: F403
from sorus.ops.views import *  # noqa: F403
from sorus.ops.writes import *  # noqa: F403

if not TYPE_CHECKING:  # type checkers follow the star imports, but cannot read a computed list
    __all__ = gathered_names(globals())
__getattr__ = missing_names(__name__)
