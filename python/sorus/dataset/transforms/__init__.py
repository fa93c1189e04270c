"""Transforms for any kind of data."""

from sorus._compat.missing import missing_names
from sorus.dataset.transforms.transforms import Compose, TensorOperation, TypeCast

__all__ = ["Compose", "TensorOperation", "TypeCast"]
__getattr__ = missing_names(__name__)
