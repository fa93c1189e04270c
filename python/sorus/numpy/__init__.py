"""NumPy's functions, on Tensors. They have gradients, and Python's numbers become int32 and float32."""

from typing import TYPE_CHECKING

from sorus._compat.missing import gathered_names, missing_names
from sorus.numpy.calculus import *  # noqa: F403
from sorus.numpy.creation import *  # noqa: F403
from sorus.numpy.dtypes import *  # noqa: F403
from sorus.numpy.elementwise import *  # noqa: F403
from sorus.numpy.histograms import *  # noqa: F403
from sorus.numpy.indexing import *  # noqa: F403
from sorus.numpy.matrices import *  # noqa: F403
from sorus.numpy.padding import *  # noqa: F403
from sorus.numpy.shapes import *  # noqa: F403
from sorus.numpy.statistics import *  # noqa: F403

if not TYPE_CHECKING:  # type checkers follow the star imports, but cannot read a computed list
    __all__ = gathered_names(globals())
__getattr__ = missing_names(__name__)
