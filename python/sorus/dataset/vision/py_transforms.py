"""MindSpore 1's transforms of PIL images and of (C, H, W) arrays. Those that are not here are the present ones."""

from __future__ import annotations

from collections.abc import Sequence

from sorus._compat.missing import missing_names
from sorus.dataset import vision


class Decode(vision.Decode):
    """Decodes to an RGB PIL image."""

    def __init__(self) -> None:
        super().__init__(to_pil=True)


class Normalize(vision.Normalize):
    """Normalises a (C, H, W) array."""

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__(mean, std, is_hwc=False)


class NormalizePad(vision.NormalizePad):
    """Normalises a (C, H, W) array, and adds a channel of zeros."""

    def __init__(self, mean: Sequence[float], std: Sequence[float], dtype: str = "float32") -> None:
        super().__init__(mean, std, dtype, is_hwc=False)


class Cutout(vision.CutOut):
    """Blanks random squares of a (C, H, W) array."""

    def __init__(self, length: int, num_patches: int = 1) -> None:
        super().__init__(length, num_patches, is_hwc=False)


__all__ = ["Cutout"]
__all__ += vision.__all__
__getattr__ = missing_names(__name__)
