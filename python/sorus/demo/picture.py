"""The labelled grid of samples."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

CLASS_NAMES = ("T-shirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot")
_CELL, _GAP, _CAPTION = 84, 6, 110


def save_grid(images: np.ndarray, path: Path) -> None:
    """Draws images of shape (class, sample, 28, 28), in [-1, 1], one class to a row."""
    pitch = _CELL + _GAP
    sheet = Image.new("L", (_CAPTION + images.shape[1] * pitch, _GAP + len(images) * pitch), 255)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(17)
    pixels = np.rint((np.nan_to_num(images).clip(-1, 1) + 1) * 127.5).astype(np.uint8)
    for row, (name, samples) in enumerate(zip(CLASS_NAMES, pixels, strict=True)):
        top = _GAP + row * pitch
        pen.text((10, top + _CELL // 2 - 10), name, fill=0, font=font)
        for column, sample in enumerate(samples):
            cell = Image.fromarray(sample).resize((_CELL, _CELL), Image.Resampling.NEAREST)
            sheet.paste(cell, (_CAPTION + column * pitch, top))
    sheet.save(path)
