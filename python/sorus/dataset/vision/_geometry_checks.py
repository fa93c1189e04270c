"""Checks of the arguments that geometric transforms share, and their forms for Pillow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sorus._errors import error
from sorus.dataset.transforms._arguments import LARGEST as LARGEST
from sorus.dataset.transforms._arguments import bounded
from sorus.dataset.transforms._arguments import instance as instance
from sorus.dataset.transforms._arguments import integer as integer
from sorus.dataset.vision.utils import Border, Inter

if TYPE_CHECKING:
    from PIL.Image import Image

Size = int | Sequence[int]
Fill = int | tuple[int, int, int]
_PILLOW_FILTERS = {Inter.NEAREST: 0, Inter.ANTIALIAS: 1, Inter.BILINEAR: 2, Inter.BICUBIC: 3}


def number(value: object, name: str, least: float = -LARGEST, most: float = LARGEST) -> float:
    return bounded(value, name, least, most)


def items(value: object, name: str, *lengths: int, wrong_length: type[Exception] = TypeError) -> Sequence[Any]:
    if isinstance(value, (list, tuple)) and len(value) in lengths:
        return value
    kind = wrong_length if isinstance(value, (list, tuple)) else TypeError
    count = " or ".join(map(str, lengths))
    raise error(kind, f"the '{name}' should be a list or tuple of length {count}, but got {value!r}.")


def interval(value: object, name: str, least: float = -LARGEST, most: float = LARGEST) -> tuple[float, float]:
    low, high = (number(each, name, least, most) for each in items(value, name, 2))
    if low > high:
        raise error(ValueError, f"the '{name}' should be in (min,max) format, but got {value!r}.")
    return low, high


def size_pair(size: object, name: str = "size") -> tuple[int, int]:
    """A height and a width. One number is a square."""
    if isinstance(size, (int, np.integer)):
        size = (size, size)
    if not isinstance(size, (list, tuple)) or len(size) != 2:
        raise error(
            TypeError, f"the '{name}' should be a single integer or a list/tuple (h, w) of length 2, but got {size!r}."
        )
    return integer(size[0], name, 1, LARGEST), integer(size[1], name, 1, LARGEST)


def resize_target(size: object) -> int | tuple[int, int]:
    """A height and a width, or the length of the shorter side."""
    pair = size_pair(size)
    return pair if isinstance(size, (list, tuple)) else pair[0]


def fill_colour(value: object) -> tuple[int, int, int]:
    colour = (value,) * 3 if isinstance(value, (int, np.integer)) else value
    if not isinstance(colour, tuple) or len(colour) != 3:
        raise error(TypeError, f"the 'fill_value' should be a single integer or a 3-tuple, but got {value!r}.")
    red, green, blue = (integer(each, "fill_value", 0, 255) for each in colour)
    return red, green, blue


def sides(padding: object) -> tuple[int, int, int, int]:
    """Left, top, right and bottom. Two numbers are for left and right, and for top and bottom."""
    given = (
        [padding]
        if isinstance(padding, (int, float, np.integer))
        else items(padding, "padding", 2, 4, wrong_length=ValueError)
    )
    left, top, right, bottom = [integer(each, "padding") for each in given] * (4 // len(given))
    return left, top, right, bottom


def border_number(mode: Border) -> int:
    return list(Border).index(mode)


def extent(image: np.ndarray | Image, operation: object) -> tuple[int, int]:
    """The height and width of a PIL image, or of an (H, W) or (..., H, W, C) array."""
    if not isinstance(image, np.ndarray):
        return image.height, image.width
    if image.ndim < 2:
        raise RuntimeError(
            f"For '{type(operation).__name__}', the image must have the shape (H, W) or (H, W, C), "
            f"but got {image.shape}."
        )
    height, width = image.shape if image.ndim == 2 else image.shape[-3:-1]
    return height, width


def pillow_filter(mode: Inter, operation: object) -> Any:
    if mode not in _PILLOW_FILTERS:
        raise TypeError(
            f"For '{type(operation).__name__}', the interpolation Inter.{mode.name} is not supported with PIL input."
        )
    return _PILLOW_FILTERS[mode]


def pillow_fill(colour: tuple[int, int, int], image: Image) -> int | tuple[int, ...]:
    return colour if len(image.getbands()) >= 3 or image.mode == "P" else colour[0]
