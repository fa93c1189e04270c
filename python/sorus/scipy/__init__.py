"""Linear algebra, cosine transforms and optimisation, with SciPy's names."""

from sorus._compat.missing import missing_names
from sorus.scipy import fft as fft
from sorus.scipy import linalg as linalg
from sorus.scipy import optimize as optimize

__all__ = ["fft", "linalg", "optimize"]
__getattr__ = missing_names(__name__)
