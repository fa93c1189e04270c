"""Interfaces in PyTorch's style. `experimental.optim` loads on first use."""

from sorus._compat.missing import missing_names

__getattr__ = missing_names(__name__)
