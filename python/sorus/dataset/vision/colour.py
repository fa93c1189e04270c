"""Transforms that change an image's colours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sorus import _core
from sorus._errors import error
from sorus.dataset import _seeds
from sorus.dataset.transforms._arguments import LARGEST, bounded, bounds, integer, probability
from sorus.dataset.vision._base import ImageTensorOperation

if TYPE_CHECKING:
    from PIL.Image import Image

Bounds = tuple[float, float]

# Each quality's native, and its class in PIL.ImageEnhance.
_QUALITIES = {
    "brightness": (_core.data_brightness, "Brightness"),
    "contrast": (_core.data_contrast, "Contrast"),
    "saturation": (_core.data_saturation, "Color"),
    "sharpness": (_core.data_sharpness, "Sharpness"),
    "hue": (_core.data_hue, ""),
}


def _adjust_pil(image: Image, quality: str, factor: float) -> Image:
    from PIL import Image, ImageEnhance

    if quality != "hue":
        adjusted: Image.Image = getattr(ImageEnhance, _QUALITIES[quality][1])(image).enhance(factor)
        return adjusted
    if image.mode in ("L", "1", "I", "F"):
        return image
    hue, *others = image.convert("HSV").split()
    turned = hue.point([(level + int(factor * 255)) % 256 for level in range(256)])
    return Image.merge("HSV", (turned, *others)).convert(image.mode)


class _Adjustment(ImageTensorOperation):
    """Changes qualities in a random order, each by a factor that is drawn from its bounds."""

    _factors: dict[str, Bounds]

    def _step(self) -> _core.DataStep:
        steps = [_QUALITIES[quality][0](type(self).__name__, span) for quality, span in self._factors.items()]
        return _core.data_some_of(steps, len(steps))

    def _on_pil(self, image: Image, /) -> Any:
        chance = _seeds.generator()
        for quality in chance.sample(list(self._factors), len(self._factors)):
            image = _adjust_pil(image, quality, chance.uniform(*self._factors[quality]))
        return image

    def _fix(self, quality: str, factor: float, least: float = 0, most: float = LARGEST) -> float:
        factor = bounded(factor, f"{quality}_factor", least, most)
        self._factors = {quality: (factor, factor)}
        return factor


class AdjustBrightness(_Adjustment):
    """Multiplies every level by `brightness_factor`."""

    def __init__(self, brightness_factor: float) -> None:
        self.brightness_factor = self._fix("brightness", brightness_factor)


class AdjustContrast(_Adjustment):
    """Scales each level's distance from the image's mean grey."""

    def __init__(self, contrast_factor: float) -> None:
        self.contrast_factor = self._fix("contrast", contrast_factor)


class AdjustSaturation(_Adjustment):
    """Scales each pixel's distance from its own grey."""

    def __init__(self, saturation_factor: float) -> None:
        self.saturation_factor = self._fix("saturation", saturation_factor)


class AdjustSharpness(_Adjustment):
    """Scales the image's distance from a blurred copy: 0 blurs, 1 changes nothing, and 2 sharpens."""

    _on_pil = ImageTensorOperation._on_pil  # a PIL image becomes an array, as in MindSpore

    def __init__(self, sharpness_factor: float) -> None:
        self.sharpness_factor = self._fix("sharpness", sharpness_factor)


class AdjustHue(_Adjustment):
    """Turns each pixel's hue by `hue_factor` of the colour circle, from -0.5 to 0.5."""

    def __init__(self, hue_factor: float) -> None:
        self.hue_factor = self._fix("hue", hue_factor, -0.5, 0.5)


class RandomColor(_Adjustment):
    """`AdjustSaturation`, by a factor that is drawn from `degrees`."""

    def __init__(self, degrees: Sequence[float] = (0.1, 1.9)) -> None:
        self.degrees = bounds(degrees, "degrees")
        self._factors = {"saturation": self.degrees}


class RandomSharpness(_Adjustment):
    """`AdjustSharpness`, by a factor that is drawn from `degrees`."""

    def __init__(self, degrees: Sequence[float] = (0.1, 1.9)) -> None:
        self.degrees = bounds(degrees, "degrees")
        self._factors = {"sharpness": self.degrees}


class RandomColorAdjust(_Adjustment):
    """Adjusts four qualities in a random order, by factors that are drawn from (min, max) pairs.

    A single number is the most that the factor may stray from 1, or for `hue` from 0.
    """

    def __init__(
        self,
        brightness: float | Sequence[float] = (1, 1),
        contrast: float | Sequence[float] = (1, 1),
        saturation: float | Sequence[float] = (1, 1),
        hue: float | Sequence[float] = (0, 0),
    ) -> None:
        self.brightness = _around(1, brightness, "brightness", 0, LARGEST)
        self.contrast = _around(1, contrast, "contrast", 0, LARGEST)
        self.saturation = _around(1, saturation, "saturation", 0, LARGEST)
        self.hue = _around(0, hue, "hue", -0.5, 0.5)
        neutral = {"brightness": (1, 1), "contrast": (1, 1), "saturation": (1, 1), "hue": (0, 0)}
        self._factors = {name: getattr(self, name) for name in neutral if getattr(self, name) != neutral[name]}


def _around(centre: float, value: object, name: str, least: float, most: float) -> Bounds:
    if isinstance(value, (tuple, list)):
        return bounds(value, name, least, most)
    reach = bounded(value, name, 0, most)
    return max(centre - reach, least), centre + reach


class AdjustGamma(ImageTensorOperation):
    """Gives `255 * gain * (level / 255) ** gamma`. A floating image's levels are taken to lie in [0, 1]."""

    def __init__(self, gamma: float, gain: float = 1) -> None:
        self.gamma = bounded(gamma, "gamma")
        self.gain = bounded(gain, "gain", -LARGEST)

    def _step(self) -> _core.DataStep:
        return _core.data_gamma(self.gamma, self.gain)

    def _on_pil(self, image: Image, /) -> Any:
        table = self._on_array(np.arange(256, dtype=np.uint8)[None])[0].tolist()
        bands = [list(range(256)) if band == "A" else table for band in image.getbands()]
        return image.point([level for band in bands for level in band])


class AutoContrast(ImageTensorOperation):
    """Stretches each channel from 0 to 255, leaving out the levels `ignore` and `cutoff` percent at each end."""

    def __init__(self, cutoff: float = 0.0, ignore: int | Sequence[int] | None = None) -> None:
        self.cutoff, self.ignore = _contrast_limits(cutoff, ignore)

    def _step(self) -> _core.DataStep:
        return _core.data_auto_contrast("AutoContrast", self.cutoff, self.ignore)

    def _on_pil(self, image: Image, /) -> Any:
        from PIL import ImageOps

        return ImageOps.autocontrast(image, self.cutoff, self.ignore)


def _contrast_limits(cutoff: object, ignore: object) -> tuple[float, list[int]]:
    ignored = () if ignore is None else ignore if isinstance(ignore, (tuple, list)) else [ignore]
    return bounded(cutoff, "cutoff", 0, 50, "[)"), [integer(level, "ignore", 0, 255) for level in ignored]


class Equalize(ImageTensorOperation):
    """Spreads each channel's levels so that its histogram is about flat."""

    def _step(self) -> _core.DataStep:
        return _core.data_equalize("Equalize")

    def _on_pil(self, image: Image, /) -> Any:
        from PIL import ImageOps

        return ImageOps.equalize(image)


class Invert(ImageTensorOperation):
    """Gives `255 - level`."""

    def _step(self) -> _core.DataStep:
        return _core.data_invert("Invert")

    def _on_pil(self, image: Image, /) -> Any:
        from PIL import ImageOps

        return ImageOps.invert(image)


class Posterize(ImageTensorOperation):
    """Keeps the highest `bits` of each byte."""

    def __init__(self, bits: int) -> None:
        self.bits = integer(bits, "bits", 0, 8)

    def _step(self) -> _core.DataStep:
        return _core.data_posterize("Posterize", self.bits, self.bits)


class Solarize(ImageTensorOperation):
    """Inverts the levels from `threshold` up, or those within a (min, max) pair."""

    def __init__(self, threshold: float | Sequence[float]) -> None:
        self.threshold = bounds(
            threshold if isinstance(threshold, (tuple, list)) else (threshold, 255), "threshold", 0, 255
        )

    def _step(self) -> _core.DataStep:
        return _core.data_solarize("Solarize", self.threshold, False)


class RandomAdjustSharpness(ImageTensorOperation):
    """`AdjustSharpness(degree)`, with the probability `prob`."""

    def __init__(self, degree: float, prob: float = 0.5) -> None:
        self.degree = bounded(degree, "degree")
        self.prob = probability(prob)

    def _step(self) -> _core.DataStep:
        return _core.data_by_chance(
            _core.data_sharpness("RandomAdjustSharpness", (self.degree, self.degree)), self.prob
        )


class RandomAutoContrast(ImageTensorOperation):
    """`AutoContrast`, with the probability `prob`."""

    def __init__(self, cutoff: float = 0.0, ignore: int | Sequence[int] | None = None, prob: float = 0.5) -> None:
        self.cutoff, self.ignore = _contrast_limits(cutoff, ignore)
        self.prob = probability(prob)

    def _step(self) -> _core.DataStep:
        return _core.data_by_chance(_core.data_auto_contrast("RandomAutoContrast", self.cutoff, self.ignore), self.prob)


class RandomEqualize(ImageTensorOperation):
    """`Equalize`, with the probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = probability(prob)

    def _step(self) -> _core.DataStep:
        return _core.data_by_chance(_core.data_equalize("RandomEqualize"), self.prob)


class RandomInvert(ImageTensorOperation):
    """`Invert`, with the probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = probability(prob)

    def _step(self) -> _core.DataStep:
        return _core.data_by_chance(_core.data_invert("RandomInvert"), self.prob)


class RandomPosterize(ImageTensorOperation):
    """`Posterize`, with a number of bits that is drawn from a (min, max) pair. One number fixes it."""

    def __init__(self, bits: int | Sequence[int] | None = (8, 8)) -> None:
        pair = bits if isinstance(bits, (tuple, list)) else (8, 8) if bits is None else (bits, bits)
        self.bits = _whole_bounds(pair, "bits", 1, 8)

    def _step(self) -> _core.DataStep:
        return _core.data_posterize("RandomPosterize", *self.bits)


class RandomSolarize(ImageTensorOperation):
    """Inverts the levels between two that are drawn from `threshold`."""

    def __init__(self, threshold: Sequence[int] = (0, 255)) -> None:
        self.threshold = _whole_bounds(threshold, "threshold", 0, 255)

    def _step(self) -> _core.DataStep:
        return _core.data_solarize("RandomSolarize", self.threshold, True)


def _whole_bounds(pair: Any, name: str, least: int, most: int) -> tuple[int, int]:
    bounds(pair, name, least, most)
    return integer(pair[0], name, least), integer(pair[1], name, least)


class RandomLighting(ImageTensorOperation):
    """Adds AlexNet's noise: one colour along the principal components of ImageNet, with the deviation `alpha`."""

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = bounded(alpha, "alpha")

    def _step(self) -> _core.DataStep:
        return _core.data_lighting(self.alpha)

    def _on_pil(self, image: Image, /) -> Any:
        from PIL import Image

        return Image.fromarray(self._on_array(np.asarray(image.convert("RGB"))))


class GaussianBlur(ImageTensorOperation):
    """Blurs with a kernel of odd (width, height), mirroring the image at its edges.

    A `sigma` that is None or 0 follows from the kernel's size, as `0.15 * size + 0.35`.
    """

    def __init__(self, kernel_size: int | Sequence[int], sigma: float | Sequence[float] | None = None) -> None:
        self.kernel_size = [integer(size, "kernel_size", 1, LARGEST) for size in _two(kernel_size, "kernel_size")]
        if any(size % 2 == 0 for size in self.kernel_size):
            raise error(ValueError, f"the 'kernel_size' is not an odd value: got {kernel_size}.")
        self.sigma = [bounded(each, "sigma") for each in _two(0 if sigma is None else sigma, "sigma")]

    def _step(self) -> _core.DataStep:
        width, height = self.kernel_size
        return _core.data_gaussian_blur(
            width, height, self.sigma[0] or 0.15 * width + 0.35, self.sigma[1] or 0.15 * height + 0.35
        )


def _two(value: object, name: str) -> Sequence[object]:
    pair = value if isinstance(value, (tuple, list)) else (value, value)
    if len(pair) != 2:
        raise error(TypeError, f"the '{name}' should be a single number or a list/tuple of length 2, but got {value}.")
    return pair


__all__ = [
    "AdjustBrightness", "AdjustContrast", "AdjustGamma", "AdjustHue", "AdjustSaturation", "AdjustSharpness",
    "AutoContrast", "Equalize", "GaussianBlur", "Invert", "Posterize", "RandomAdjustSharpness", "RandomAutoContrast",
    "RandomColor", "RandomColorAdjust", "RandomEqualize", "RandomInvert", "RandomLighting", "RandomPosterize",
    "RandomSharpness", "RandomSolarize", "Solarize",
]  # fmt: skip
