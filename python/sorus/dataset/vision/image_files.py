"""Functions that read, write, encode and measure images."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sorus._errors import describe, error
from sorus.common.tensor import Tensor
from sorus.dataset.vision import _codecs
from sorus.dataset.vision import _geometry_checks as check
from sorus.dataset.vision._base import is_pil
from sorus.dataset.vision.utils import ImageReadMode

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = [
    "encode_jpeg", "encode_png", "get_image_num_channels", "get_image_size", "read_file", "read_image", "write_file",
    "write_jpeg", "write_png",
]  # fmt: skip

FileName = str | os.PathLike[str]


def checked_path(filename: object) -> Path:
    if not isinstance(filename, (str, os.PathLike)):
        raise error(TypeError, f"the 'filename' must be a str or a path, but got {describe(filename)}.")
    return Path(filename)


def _as_array(value: object, name: str) -> np.ndarray:
    if isinstance(value, Tensor):
        return value.asnumpy()
    if not isinstance(value, np.ndarray) and not is_pil(value):
        raise error(
            TypeError, f"the '{name}' must be a NumPy array, a Tensor or a PIL image, but got {describe(value)}."
        )
    return np.asarray(value)


def _image_shape(image: Any) -> tuple[int, int, int]:
    if is_pil(image):
        return image.height, image.width, len(image.getbands())
    if not isinstance(image, np.ndarray):
        raise error(TypeError, f"the 'image' must be a NumPy array or a PIL image, but got {describe(image)}.")
    if image.ndim < 2:
        raise error(RuntimeError, f"the 'image' should have at least two dimensions, but got the shape {image.shape}.")
    return *check.extent(image, None), image.shape[-1] if image.ndim > 2 else 1


def get_image_size(image: np.ndarray | Image) -> list[int]:
    """Gives [height, width]."""
    return list(_image_shape(image)[:2])


def get_image_num_channels(image: np.ndarray | Image) -> int:
    """Gives the length of the last axis, or 1 for an (H, W) image."""
    return _image_shape(image)[2]


def read_file(filename: FileName) -> np.ndarray:
    """Gives a file's bytes as a uint8 array."""
    path = checked_path(filename)
    try:
        return np.frombuffer(bytearray(path.read_bytes()), np.uint8)
    except OSError as cause:
        raise error(RuntimeError, f"invalid file path: {path} cannot be read ({cause.strerror}).") from cause


def write_file(filename: FileName, data: np.ndarray | Tensor) -> None:
    """Writes a 1-D uint8 array as a file's bytes."""
    path, content = checked_path(filename), _as_array(data, "data")
    if content.dtype != np.uint8 or content.ndim != 1:
        raise error(RuntimeError, f"the 'data' must be uint8 and have one dimension, but got {describe(content)}.")
    try:
        path.write_bytes(content.tobytes())
    except OSError as cause:
        raise error(RuntimeError, f"invalid file path: {path} cannot be written ({cause.strerror}).") from cause


def read_image(filename: FileName, mode: ImageReadMode = ImageReadMode.UNCHANGED) -> np.ndarray:
    """Decodes a file to an (H, W, C) array with 1 channel or 3.

    GRAYSCALE and COLOR give uint8, turned as the file's EXIF says. UNCHANGED does not turn it, and keeps 16-bit grey.
    """
    from PIL import ImageOps

    check.instance(mode, "mode", ImageReadMode)
    try:
        image = _codecs.open_image(read_file(filename), mode is ImageReadMode.GRAYSCALE)
    except ValueError as complaint:
        raise error(RuntimeError, f"{filename} cannot be decoded: {complaint}") from complaint.__cause__
    if mode is not ImageReadMode.UNCHANGED:
        ImageOps.exif_transpose(image, in_place=True)
        image = _codecs.converted(image, "L" if mode is ImageReadMode.GRAYSCALE else "RGB")
    elif image.mode not in ("I;16", "I", "F"):
        image = _codecs.converted(image, "L" if image.mode in ("1", "L") else "RGB")
    return np.atleast_3d(np.array(image))


def _encoded(image: object, kind: str, name: str, value: object, least: int, most: int, **options: Any) -> np.ndarray:
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)):
        raise error(TypeError, f"the '{name}' must be an int, but got {describe(value)}.")
    pixels = _as_array(image, "image")
    if not least <= value <= most:
        raise error(RuntimeError, f"the '{name}' should be in [{least}, {most}], but got {value}.")
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,)) or not pixels.size:
        raise error(
            RuntimeError,
            f"the 'image' must be uint8, and (H, W) or (H, W, C) with 1 or 3 channels: got {describe(pixels)}.",
        )
    file = io.BytesIO()
    _codecs.to_pil(pixels, kind).save(file, kind, **options)
    return np.frombuffer(bytearray(file.getvalue()), np.uint8)


def encode_jpeg(image: np.ndarray | Tensor | Image, quality: int = 75) -> np.ndarray:
    """Gives the bytes of a JPEG file. `quality` is from 1 to 100."""
    return _encoded(image, "JPEG", "quality", quality, 1, 100, quality=quality)


def encode_png(image: np.ndarray | Tensor | Image, compression_level: int = 6) -> np.ndarray:
    """Gives the bytes of a PNG file. `compression_level` is from 0 to 9."""
    return _encoded(image, "PNG", "compression_level", compression_level, 0, 9, compress_level=compression_level)


def write_jpeg(filename: FileName, image: np.ndarray | Tensor | Image, quality: int = 75) -> None:
    """Writes what `encode_jpeg` gives."""
    write_file(checked_path(filename), encode_jpeg(image, quality))


def write_png(filename: FileName, image: np.ndarray | Tensor | Image, compression_level: int = 6) -> None:
    """Writes what `encode_png` gives."""
    write_file(checked_path(filename), encode_png(image, compression_level))
