"""Transforms between ways of writing colours, and whitening."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sorus import _core
from sorus._errors import error
from sorus.common.tensor import Tensor
from sorus.dataset import _seeds
from sorus.dataset._checks import flag
from sorus.dataset.transforms._arguments import instance, integer, probability
from sorus.dataset.vision._base import ImageTensorOperation
from sorus.dataset.vision.utils import ConvertMode

if TYPE_CHECKING:
    from PIL.Image import Image


class ConvertColor(ImageTensorOperation):
    """Reorders, adds or drops channels, or makes an (H, W) grey image, as `convert_mode` says."""

    def __init__(self, convert_mode: ConvertMode) -> None:
        self.convert_mode = instance(convert_mode, "convert_mode", ConvertMode)

    def _step(self) -> _core.DataStep:
        given, made = self.convert_mode.name.removeprefix("COLOR_").replace("GRAY", "Y").split("2")
        reverses = given[0] == "B" if made == "Y" else given[0] != made[0]
        return _core.data_convert_colour(len(given), len(made), reverses)


class Grayscale(ImageTensorOperation):
    """Makes a PIL image grey, in one channel or in three equal ones."""

    _python_style = True

    def __init__(self, num_output_channels: int = 1) -> None:
        self.num_output_channels = integer(num_output_channels, "num_output_channels", 1, 3)
        if num_output_channels == 2:
            raise error(ValueError, "the 'num_output_channels' must be 1 or 3, but got 2.")

    def _on_pil(self, image: Image, /) -> Any:
        grey = image.convert("L")
        return grey if self.num_output_channels == 1 else grey.convert("RGB")


class RandomGrayscale(ImageTensorOperation):
    """Makes a PIL image grey with the probability `prob`. It keeps its channels."""

    _python_style = True

    def __init__(self, prob: float = 0.1) -> None:
        self.prob = probability(prob)

    def _on_pil(self, image: Image, /) -> Any:
        if _seeds.generator().random() >= self.prob:
            return image
        return image.convert("LA" if "A" in image.getbands() else "L").convert(image.mode)


class _ArrayOperation(ImageTensorOperation):
    _python_style = True

    def _check_direct_input(self, value: object) -> None:
        if not isinstance(value, np.ndarray):
            raise TypeError(
                f"For '{type(self).__name__}', the image should be a NumPy array, but got {type(value)}. "
                "Put ToTensor() before it."
            )


class _HsvConversion(_ArrayOperation):
    _to_hsv: bool

    def __init__(self, is_hwc: bool = False) -> None:
        self.is_hwc = flag(is_hwc, "is_hwc")

    def _on_array(self, image: np.ndarray, /) -> Any:
        axis = -1 if self.is_hwc else -3
        if image.ndim not in (3, 4) or image.shape[axis] != 3:
            wanted = "H, W, 3" if self.is_hwc else "3, H, W"
            reason = f"with is_hwc={self.is_hwc} the shape must be ({wanted}) or (N, {wanted}), but got {image.shape}."
            raise error(TypeError, reason)
        (converted,) = _core.data_convert_hsv(self._to_hsv).apply((np.moveaxis(image, axis, -1),))
        return np.ascontiguousarray(np.moveaxis(converted, -1, axis))


class RgbToHsv(_HsvConversion):
    """Turns an RGB array with values in [0, 1], or a batch of them, into hue, saturation and value in [0, 1]."""

    _to_hsv = True


class HsvToRgb(_HsvConversion):
    """The inverse of `RgbToHsv`."""

    _to_hsv = False


class LinearTransformation(_ArrayOperation):
    """Gives `(image - mean_vector) @ transformation_matrix` on the flattened array, in the image's shape."""

    def __init__(self, transformation_matrix: np.ndarray, mean_vector: np.ndarray) -> None:
        self.transformation_matrix = instance(transformation_matrix, "transformation_matrix", np.ndarray)
        self.mean_vector = instance(mean_vector, "mean_vector", np.ndarray)
        shape = transformation_matrix.shape
        if len(shape) != 2 or shape[0] != shape[1]:
            raise error(ValueError, f"the 'transformation_matrix' must be a square matrix, but its shape is {shape}.")
        if mean_vector.size != shape[0]:
            raise error(ValueError, f"the 'mean_vector' of {mean_vector.size} should match the matrix of {shape}.")

    def _on_array(self, image: np.ndarray, /) -> Any:
        if image.size != self.mean_vector.size:
            reason = f"the image of shape {image.shape} should match the matrix of {self.transformation_matrix.shape}."
            raise error(ValueError, reason)
        arrays = (image.reshape(1, -1), self.mean_vector.reshape(1, -1), self.transformation_matrix)
        dtype = np.result_type(*arrays)
        flat, mean, matrix = (Tensor.from_numpy(np.require(array, dtype, ["C", "W"])) for array in arrays)
        return ((flat - mean) @ matrix).asnumpy().reshape(image.shape)


__all__ = ["ConvertColor", "Grayscale", "HsvToRgb", "LinearTransformation", "RandomGrayscale", "RgbToHsv"]
