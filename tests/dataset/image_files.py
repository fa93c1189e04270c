"""Writes folders of images, and reads datasets back."""

import io

import numpy as np
from PIL import Image

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)


def encoded(pixels=PIXELS, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def write(root, files):
    """A list of names makes files that hold their own names."""
    for name, content in (files if isinstance(files, dict) else {name: name for name in files}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def arrays(data):
    return list(data.create_tuple_iterator(num_epochs=1, output_numpy=True))


def rows(data):
    """As lists, with the bytes of a file as its text."""
    return [
        [value.tobytes().decode() if (value.dtype, value.ndim) == (np.uint8, 1) else value.tolist() for value in row]
        for row in arrays(data)
    ]
