"""Linear algebra, cosine transforms and optimisation, with SciPy's names."""

from sorus._compat.missing import missing_names
from sorus.scipy import fft, linalg, optimize

__all__ = ["fft", "linalg", "optimize"]
__getattr__ = missing_names(__name__)
