"""Transforms that resize an image, or a part of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.dataset import _seeds
from sorus.dataset.vision import _codecs
from sorus.dataset.vision import _geometry_checks as check
from sorus.dataset.vision._base import ImageTensorOperation
from sorus.dataset.vision._geometry_checks import Size
from sorus.dataset.vision.conversions import FileOperation
from sorus.dataset.vision.utils import Inter

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["RandomCropDecodeResize", "RandomResize", "RandomResizedCrop", "Resize", "ResizedCrop"]


def resizing_step(operation: object, size: int | tuple[int, int], mode: Inter | None) -> _core.DataStep:
    target = (size, 0) if isinstance(size, int) else size
    return _core.data_resize(type(operation).__name__, target, -1 if mode is None else int(mode))


def _resized(image: Image, size: int | tuple[int, int], resample: int) -> Image:
    if isinstance(size, int):
        shorter = min(image.size)
        size = (size * image.height // shorter, size * image.width // shorter)
    return image.resize((size[1], size[0]), resample)


class Resize(ImageTensorOperation):
    """Resizes to a (height, width), or so that the shorter side is `size` long.

    An array is (H, W) or (..., H, W, C). It is not smoothed before it shrinks, except by AREA, PILCUBIC and ANTIALIAS.
    """

    def __init__(self, size: Size, interpolation: Inter = Inter.LINEAR) -> None:
        self.size = check.resize_target(size)
        if interpolation is None:
            raise error(KeyError, "the 'interpolation' should not be None.")
        self.interpolation = check.instance(interpolation, "interpolation", Inter)

    def _step(self) -> _core.DataStep:
        return resizing_step(self, self.size, self.interpolation)

    def _on_pil(self, image: Image, /) -> Image:
        return _resized(image, self.size, check.pillow_filter(self.interpolation, self))


class RandomResize(ImageTensorOperation):
    """`Resize` with an interpolation drawn from nearest, linear, cubic and area."""

    def __init__(self, size: Size) -> None:
        self.size = check.resize_target(size)

    def _step(self) -> _core.DataStep:
        return resizing_step(self, self.size, None)


class ResizedCrop(ImageTensorOperation):
    """Cuts out a box, and resizes it as `Resize` does."""

    def __init__(
        self, top: int, left: int, height: int, width: int, size: Size, interpolation: Inter = Inter.BILINEAR
    ) -> None:
        self.top, self.left = check.integer(top, "top"), check.integer(left, "left")
        self.height, self.width = check.integer(height, "height", 1), check.integer(width, "width", 1)
        self.size = check.size_pair(size)
        self.interpolation = check.instance(interpolation, "interpolation", Inter)

    def _step(self) -> _core.DataStep:
        box = (self.top, self.left, self.height, self.width)
        return _core.data_crop("ResizedCrop", box, self.size, int(self.interpolation))


class RandomBox:
    """The arguments of the transforms that resize a random box."""

    def __init__(
        self,
        size: Size,
        scale: tuple[float, float] = (0.08, 1.0),
        ratio: tuple[float, float] = (3.0 / 4.0, 4.0 / 3.0),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: int = 10,
    ) -> None:
        self.size = check.size_pair(size)
        self.scale = check.interval(scale, "scale", 0)
        self.ratio = check.interval(ratio, "ratio", 0)
        if self.scale[1] == 0 or self.ratio[0] == 0:
            raise error(ValueError, f"the 'scale' and 'ratio' must be greater than 0, but got {scale} and {ratio}.")
        self.interpolation = check.instance(interpolation, "interpolation", Inter)
        self.max_attempts = check.integer(max_attempts, "max_attempts", 1)

    def _draw_box(self, height: int, width: int) -> tuple[int, int, int, int]:
        """Its top, left, height and width."""
        return _core.data_draw_box((height, width), self.scale, self.ratio, self.max_attempts, _seeds.next_seed())

    def _box_step(self) -> _core.DataStep:
        return _core.data_random_resized_crop(
            type(self).__name__, self.size, self.scale, self.ratio, self.max_attempts, int(self.interpolation)
        )


class RandomResizedCrop(RandomBox, ImageTensorOperation):
    """Resizes a random box to `size`. Its share of the area lies in `scale`, and its width over its height in `ratio`.

    If `max_attempts` draws do not fit in the image, the box is the largest central one with such a ratio.
    """

    def _step(self) -> _core.DataStep:
        return self._box_step()

    def _on_pil(self, image: Image, /) -> Image:
        top, left, height, width = self._draw_box(image.height, image.width)
        part = image.crop((left, top, left + width, top + height))
        return _resized(part, self.size, check.pillow_filter(self.interpolation, self))


class RandomCropDecodeResize(RandomBox, FileOperation):
    """`Decode` and then `RandomResizedCrop`. Of a JPEG file, only the box is decoded, as it is for those two."""

    def _step(self) -> _core.DataStep:
        return _core.data_chain([_codecs.decoding_step("RandomCropDecodeResize"), self._box_step()])
