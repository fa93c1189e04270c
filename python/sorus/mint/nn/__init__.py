"""Networks with PyTorch's signatures."""

from sorus._compat.missing import missing_names
from sorus.mint.nn import functional

__all__ = ["functional"]
__getattr__ = missing_names(__name__)
