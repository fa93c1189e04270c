"""The classes of the ops on colours, whose three components lie along the last axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus.common.dtype import Type
from sorus.ops._arguments import (
    require_shape,
)
from sorus.ops._precision import floating, widened
from sorus.ops.primitive import plain

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _components(x: Tensor, argument: str) -> tuple[Tensor, Tensor, Tensor]:
    require_shape(x, argument, (*floating(x, argument).shape[:-1], 3))
    values = widened(x)
    return values[..., 0], values[..., 1], values[..., 2]


def _to_hsv(red: Tensor, green: Tensor, blue: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    value = _core.maximum(_core.maximum(red, green), blue)
    chroma = value - _core.minimum(_core.minimum(red, green), blue)
    turn = _core.select(green == value, blue - red + 2 * chroma, red - green + 4 * chroma)
    hue = _core.select(red == value, green - blue, turn) / (6 * _core.select(chroma == 0, 1, chroma))
    saturation = _core.select(value <= 0, 0, chroma / _core.select(value <= 0, 1, value))
    return _core.select(hue < 0, hue + 1, hue), saturation, value


def _to_rgb(hue: Tensor, chroma: Tensor, value: Tensor, dtype: Type) -> Tensor:
    sixths = 6 * (hue - _core.floor(hue))
    lacks = (2 - abs(sixths - 3), abs(sixths - 2) - 1, abs(sixths - 4) - 1)
    return _core.cast(_core.stack([value - chroma * _core.minimum(_core.relu(each), 1) for each in lacks], -1), dtype)


def _rgb_to_hsv(images: Tensor) -> Tensor:
    """Hue, saturation and value, each in [0, 1] if the colours are."""
    return _core.cast(_core.stack(_to_hsv(*_components(images, "images")), -1), images.dtype)


def _hsv_to_rgb(x: Tensor) -> Tensor:
    """Undoes `RGBToHSV`."""
    hue, saturation, value = _components(x, "x")
    return _to_rgb(hue, saturation * value, value, x.dtype)


def _adjust_hue(image: Tensor, delta: Tensor) -> Tensor:
    """Adds `delta` turns to the hue of RGB colours."""
    red, green, blue = _components(image, "image")
    hue, _, value = _to_hsv(red, green, blue)
    return _to_rgb(_core.add(hue, delta), value - _core.minimum(_core.minimum(red, green), blue), value, image.dtype)


def _adjust_saturation(image: Tensor, scale: Tensor) -> Tensor:
    """Multiplies the saturation of RGB colours by `scale`, keeping it in [0, 1]."""
    hue, saturation, value = _to_hsv(*_components(image, "image"))
    return _to_rgb(hue, _core.minimum(_core.relu(_core.mul(saturation, scale)), 1) * value, value, image.dtype)


RGBToHSV = plain("RGBToHSV", _rgb_to_hsv)
HSVToRGB = plain("HSVToRGB", _hsv_to_rgb)
AdjustHue = plain("AdjustHue", _adjust_hue)
AdjustSaturation = plain("AdjustSaturation", _adjust_saturation)


__all__ = [
    "AdjustHue", "AdjustSaturation", "HSVToRGB", "RGBToHSV",
]  # fmt: skip
