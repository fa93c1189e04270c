"""Transforms that scale images and order their axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.dataset._checks import flag, real_number
from sorus.dataset.transforms.transforms import TensorOperation, numeric_dtype


class ImageTensorOperation(TensorOperation):
    """A native transform of an array or a PIL image."""

    def _check_direct_input(self, value: object) -> None:
        if not isinstance(value, np.ndarray) and not hasattr(value, "getbands"):
            raise TypeError(
                f"For '{type(self).__name__}', the image must be a NumPy array or a PIL image, "
                f"but got a {type(value).__name__}."
            )


class Rescale(ImageTensorOperation):
    """Gives `image * rescale + shift`, in float32."""

    def __init__(self, rescale: float, shift: float) -> None:
        self.rescale = real_number(rescale, "rescale")
        self.shift = real_number(shift, "shift")

    def _step(self) -> _core.DataStep:
        return _core.data_rescale(self.rescale, self.shift)


class Normalize(ImageTensorOperation):
    """Gives `(image - mean) / std` for each channel, in float32. It does not divide by 255.

    Channels are the last axis if `is_hwc`, and otherwise the third from last. A single mean serves all channels.
    """

    def __init__(self, mean: Sequence[float], std: Sequence[float], is_hwc: bool = True) -> None:
        self.mean = _channel_values(mean, "mean")
        self.std = _channel_values(std, "std")
        self.is_hwc = flag(is_hwc, "is_hwc")
        if 0 in self.std:
            raise error(ValueError, f"each 'std' must be above 0, but got {self.std}.")
        self._step()  # checks their lengths

    def _step(self) -> _core.DataStep:
        return _core.data_normalize(self.mean, self.std, self.is_hwc)


class HWC2CHW(ImageTensorOperation):
    """Moves the channels from the last axis to the first. An (H, W) image stays as it is."""

    def _step(self) -> _core.DataStep:
        return _core.data_hwc_to_chw()


class ToTensor(ImageTensorOperation):
    """Divides an (H, W, C) or (H, W) image by 255, and gives it as a (C, H, W) array of `output_type`."""

    def __init__(self, output_type: Any = np.float32) -> None:
        self.output_type = numeric_dtype(output_type, "output_type")

    def _step(self) -> _core.DataStep:
        return _core.data_to_unit_chw(self.output_type)


def _channel_values(values: object, name: str) -> list[float]:
    if not isinstance(values, (list, tuple, np.ndarray)):
        raise error(TypeError, f"the '{name}' must be a list with a number for each channel, but got {values!r}.")
    numbers = [real_number(value, name) for value in values]
    if not all(0 <= number <= 255 for number in numbers):
        raise error(ValueError, f"each '{name}' must be in [0, 255], but got {numbers}.")
    return numbers


__all__ = ["HWC2CHW", "Normalize", "Rescale", "ToTensor"]
__getattr__ = missing_names(__name__)
