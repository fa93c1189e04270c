"""MindSpore 1's transforms for any kind of data. Those that are not here are the present ones."""

from __future__ import annotations

from sorus._compat.missing import missing_names
from sorus.dataset import transforms


class OneHotOp(transforms.OneHot):
    """`OneHot` under its old name."""


__all__ = ["OneHotOp"]
__all__ += transforms.__all__
__getattr__ = missing_names(__name__)
