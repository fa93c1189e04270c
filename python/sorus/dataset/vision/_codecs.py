"""Between image files and pixels, through Pillow."""

from __future__ import annotations

import io
from os import fsencode
from typing import TYPE_CHECKING

import numpy as np

from sorus import _core

if TYPE_CHECKING:
    from PIL.Image import Image

_PIXELS_IN_A_BYTE = {"JPEG": 512, "PNG": 8 * 1032, "BMP": 1024}  # at the formats' best compression


def open_image(file: bytes | np.ndarray, is_for_grey: bool = False) -> Image:
    """The loaded image. A ValueError says what is wrong with the file."""
    from PIL import Image, UnidentifiedImageError

    content = file if isinstance(file, bytes) else file.tobytes()
    try:
        image = Image.open(io.BytesIO(content))
        if image.width * image.height > len(content) * _PIXELS_IN_A_BYTE.get(image.format or "", 2**31):
            raise OSError(f"its header claims {image.height} by {image.width} pixels")
        if is_for_grey:
            image.draft("L", None)
        image.load()
    except UnidentifiedImageError:
        start = f"start with {content[:12]!r}" if content else "are an empty file"
        raise ValueError(f"the {len(content)} bytes are no image of a known format: they {start}.") from None
    except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError) as cause:
        raise ValueError(f"the image file of {len(content)} bytes is damaged: {str(cause).rstrip('.')}.") from cause
    return image


def converted(image: Image, mode: str) -> Image:
    """With 8 bits a channel: Pillow would clip 16-bit grey, not scale it."""
    from PIL import Image

    if image.mode.startswith("I;16") or (image.mode == "I" and image.format in ("PNG", "PPM")):
        image = Image.frombytes("L", image.size, np.asarray(image, ">u2").tobytes()[::2])
    elif image.mode == "P" and "transparency" in image.info:
        image = image.convert("RGBA")
    return image if image.mode == mode else image.convert(mode)


def _pixels_or_complaint(file: np.ndarray) -> np.ndarray | str:
    try:
        return np.asarray(converted(open_image(file), "RGB"))
    except ValueError as complaint:
        return str(complaint)


def decoding_step(name: str = "Decode") -> _core.DataStep:
    """Ordinary JPEG files go straight to Pillow's own libjpeg-turbo, without the GIL, and the rest through Pillow."""
    from PIL import Image, _imaging

    Image.preinit()
    library = fsencode(getattr(_imaging, "__file__", ""))
    return _core.data_decode(name, library, _core.data_python_function(_pixels_or_complaint))


def to_pil(image: np.ndarray, name: str) -> Image:
    from PIL import Image

    if image.ndim not in (2, 3) or (image.ndim == 3 and not 1 <= image.shape[2] <= 4):
        raise ValueError(
            f"For '{name}', the image must have the shape (H, W) or (H, W, C) with at most 4 channels, "
            f"but got {image.shape}."
        )
    try:
        return Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image)
    except TypeError:
        raise TypeError(
            f"For '{name}', a PIL image cannot hold {image.dtype} of shape {image.shape}. Convert it to uint8."
        ) from None
