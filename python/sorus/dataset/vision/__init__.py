"""Transforms for images."""

from sorus._compat.missing import missing_names
from sorus.dataset.vision.transforms import HWC2CHW, Normalize, Rescale, ToTensor

__all__ = ["HWC2CHW", "Normalize", "Rescale", "ToTensor"]
__getattr__ = missing_names(__name__)
