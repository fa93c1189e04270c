"""The messages of TensorBoard's event files. The numbers are those of the fields in its schema."""

import io
import struct
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from PIL import Image

from sorus import _core

_BUCKETS = 30
_IMAGES_IN_A_ROW = 8
_STRING = 7
_TYPE_NUMBERS = {
    "float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int16": 5, "int8": 6, "complex64": 8, "int64": 9, "bool": 10,
    "uint16": 17, "complex128": 18, "float16": 19, "uint32": 22, "uint64": 23,
}  # fmt: skip

_Fields = list[tuple[int, Any]]


def _message(*fields: tuple[int, Any]) -> bytes:
    return _core.encode_message(list(fields))


def _framed_event(*fields: tuple[int, Any]) -> bytes:
    event = _message((1, time.time()), *fields)
    return b"".join(
        part + struct.pack("<I", _core.masked_crc32c(part)) for part in (struct.pack("<Q", len(event)), event)
    )


def first_event() -> bytes:
    return _framed_event((3, b"brain.Event:2"))


def summary_event(step: int, values: Iterable[tuple[str, str, Any]]) -> bytes:
    """Each value is a plugin, a tag, and an array or, for any other plugin, a text."""
    encoded = [_message((1, tag.encode()), *_ENCODERS.get(plugin, _text)(value)) for plugin, tag, value in values]
    return _framed_event((2, step), (5, _message(*((1, value) for value in encoded))))


def _scalar(value: np.ndarray) -> _Fields:
    return [(2, np.float32(value.item()))]


def _histogram(array: np.ndarray) -> _Fields:
    values = array[np.isfinite(array)].astype(np.float64)
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    limits = np.unique(np.linspace(low, high, _BUCKETS + 1)[1:])
    counts = np.bincount(np.searchsorted(limits, values), minlength=limits.size).astype(np.float64)
    totals = map(float, (low, high, values.size, values.sum(), np.square(values).sum()))
    return [(5, _message(*enumerate(totals, 1), (6, limits.tobytes()), (7, counts.tobytes())))]


def _pixels(images: np.ndarray) -> np.ndarray:
    """0 is black and 1 is white, unless there are values beyond them: then the least and the greatest are."""
    values = np.nan_to_num(images.astype(np.float64), posinf=0, neginf=0)
    low, high = values.min(), values.max()
    if low < 0 or high > 1:
        values = (values - low) / ((high - low) or 1)
    return np.round(values * 255).astype(np.uint8)


def _image(images: np.ndarray) -> _Fields:
    count, channels, height, width = images.shape
    columns = min(count, _IMAGES_IN_A_ROW)
    grid = np.pad(_pixels(images), [(0, -count % columns), (0, 0), (0, 0), (0, 0)])
    grid = grid.reshape(-1, columns, channels, height, width).transpose(0, 3, 1, 4, 2)
    picture = np.repeat(grid.reshape(-1, columns * width, channels), 3 // channels, axis=2)
    png = io.BytesIO()
    Image.fromarray(picture).save(png, format="PNG")
    return [(4, _message((1, picture.shape[0]), (2, picture.shape[1]), (3, 3), (4, png.getvalue())))]


def _with_plugin(plugin: bytes, tensor: bytes) -> _Fields:
    tensor_class = 2
    return [(8, tensor), (9, _message((1, _message((1, plugin))), (4, tensor_class)))]


def _tensor(array: np.ndarray) -> _Fields:
    shape = _message(*((2, _message((1, size))) for size in array.shape))
    return _with_plugin(b"tensor", _message((1, _TYPE_NUMBERS[array.dtype.name]), (2, shape), (4, array.tobytes())))


def _text(text: str) -> _Fields:
    code_block = "\n".join(f"    {line}" for line in text.splitlines())  # TensorBoard reads Markdown
    return _with_plugin(b"text", _message((1, _STRING), (2, b""), (8, code_block.encode(errors="replace"))))


_ENCODERS: dict[str, Callable[[Any], _Fields]] = {
    "scalar": _scalar,
    "histogram": _histogram,
    "image": _image,
    "tensor": _tensor,
}
