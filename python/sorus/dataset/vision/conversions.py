"""Transforms that decode images, scale their values and change their form."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sorus import _core
from sorus._errors import error
from sorus.dataset._checks import flag, real_number
from sorus.dataset.transforms.transforms import TypeCast, numeric_dtype
from sorus.dataset.vision import _codecs
from sorus.dataset.vision._base import ImageTensorOperation, is_pil

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["HWC2CHW", "Decode", "Normalize", "NormalizePad", "Rescale", "ToNumpy", "ToPIL", "ToTensor", "ToType"]


class FileOperation(ImageTensorOperation):
    """A transform of an image file's bytes."""

    def _check_direct_input(self, value: object) -> None:
        if not isinstance(value, np.ndarray) or value.ndim != 1:
            got = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else type(value)
            raise TypeError(
                f"For '{type(self).__name__}', the input should be an encoded image, as bytes or a 1-D NumPy array, "
                f"but got {got}."
            )

    def _is_native(self) -> bool:
        return self._overrides("_step") and type(self).__call__ is FileOperation.__call__ and not self._gives_pil(False)

    def __call__(self, *files: Any) -> Any:
        return super().__call__(*map(_as_byte_array, files))


class Decode(FileOperation):
    """Turns an image file's bytes into an (H, W, 3) uint8 RGB array, or into a PIL image if `to_pil`.

    Grey, palette, CMYK and 16-bit images are converted, and alpha is dropped.
    """

    def __init__(self, to_pil: bool = False) -> None:
        self.to_pil = flag(to_pil, "to_pil")

    def _step(self) -> _core.DataStep:
        return _codecs.decoding_step()

    def _gives_pil(self, given_pil: bool) -> bool:
        return self.to_pil

    def _on_array(self, image: np.ndarray, /) -> Any:
        if not self.to_pil:
            return super()._on_array(image)
        try:
            return _codecs.converted(_codecs.open_image(image), "RGB")
        except ValueError as complaint:
            raise ValueError(f"For 'Decode', {complaint}") from complaint.__cause__


class ToPIL(ImageTensorOperation):
    """Turns an (H, W) or (H, W, C) array into a PIL image."""

    def _gives_pil(self, given_pil: bool) -> bool:
        return True

    def _on_array(self, image: np.ndarray, /) -> Image:
        return _codecs.to_pil(image, "ToPIL")

    def _on_pil(self, image: Image, /) -> Image:
        return image


class ToNumpy(ImageTensorOperation):
    """Turns a PIL image, or whatever else NumPy takes, into an array."""

    _python_style = True

    def __call__(self, *images: Any) -> Any:
        arrays = tuple(np.array(image) if is_pil(image) else np.asarray(image) for image in images)
        return arrays[0] if len(arrays) == 1 else arrays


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


class NormalizePad(ImageTensorOperation):
    """`Normalize`, and then one more channel, of zeros. `dtype` is "float32" or "float16"."""

    def __init__(
        self, mean: Sequence[float], std: Sequence[float], dtype: str = "float32", is_hwc: bool = True
    ) -> None:
        self.normalize = Normalize(mean, std, is_hwc)
        if dtype not in ("float32", "float16"):
            kind = ValueError if isinstance(dtype, str) else TypeError
            raise error(kind, f"the 'dtype' must be the string 'float32' or 'float16', but got {dtype!r}.")
        self.dtype = dtype

    def _on_array(self, image: np.ndarray, /) -> Any:
        if image.ndim not in (2, 3):
            raise error(RuntimeError, f"the image must have 2 or 3 axes, but got the shape {image.shape}.")
        axis = 2 if self.normalize.is_hwc else 0
        values = TypeCast(self.dtype)(self.normalize(np.expand_dims(image, axis) if image.ndim == 2 else image))
        return np.insert(values, values.shape[axis], 0, axis)


class ToType(TypeCast):
    """`TypeCast` under another name."""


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


def _as_byte_array(file: Any) -> Any:
    is_text = isinstance(file, np.ndarray) and file.dtype.kind == "S" and file.size == 1
    return np.frombuffer(file.tobytes() if is_text else file, np.uint8) if is_text or isinstance(file, bytes) else file
