"""Which parts of an image a classifier depends on."""

from collections.abc import Sequence
from itertools import islice, product
from typing import Any

import numpy as np

from sorus._errors import describe
from sorus.common.tensor import Tensor
from sorus.nn._checks import real_number, whole_number
from sorus.nn.cell import Cell
from sorus.train.metrics.metric import Array, Metric, rearrange_inputs

__all__ = ["OcclusionSensitivity"]


class OcclusionSensitivity(Metric):
    """For each pixel, how much a label's score falls when the `margin` around that pixel is set to `pad_val`.

    `b_box` limits the pixels: `[first, last, first, last, ...]` along each axis after the batch's, where a negative
    entry is no limit. The model sees `n_batch` images at once.
    """

    def __init__(
        self,
        pad_val: float = 0.0,
        margin: int | Sequence[int] = 2,
        n_batch: int = 128,
        b_box: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        self.pad_val = real_number(pad_val, "pad_val")
        self.margin: int | list[int] = (
            [whole_number(each, "margin", 0) for each in margin]
            if isinstance(margin, (list, tuple))
            else whole_number(margin, "margin", 0)
        )
        self.n_batch = whole_number(n_batch, "n_batch")
        if not isinstance(b_box, (list, tuple, type(None))):
            raise self._refusal(TypeError, f"the 'b_box' must be a list of ints, but got {describe(b_box)}.")
        self.b_box = b_box and [whole_number(each, "b_box", None) for each in b_box]
        self.clear()

    def clear(self) -> None:
        self._falls: Array | None = None

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes a Cell, a batch of one image, and its label. They replace the earlier ones."""
        model, *data = self._counted(inputs, "model", "y_pred", "label")
        if not isinstance(model, Cell):
            raise self._refusal(TypeError, f"the 'model' must be a Cell, but got {describe(model)}.")
        image, label = self._pair(data)
        if image.shape[:1] != (1,) or label.size != 1:
            detail = f"it takes one image and one label, but got the shapes {image.shape} and {label.shape}."
            raise self._refusal(RuntimeError, detail)
        ranges, margins = self._ranges(image.shape[1:]), self._margins(image.ndim - 1)
        whole = self._convert_data(model(Tensor(image)))
        column = self._as_classes(label, whole.shape[1]).item()
        places, scores = product(*ranges), []
        while chunk := list(islice(places, self.n_batch)):
            batch = np.repeat(image, len(chunk), axis=0)
            for copy, place in zip(batch, chunk, strict=True):
                copy[tuple(slice(max(at - by, 0), at + by) for at, by in zip(place, margins, strict=True))] = (
                    self.pad_val
                )
            scores.append(self._convert_data(model(Tensor(batch)))[:, column])
        self._falls = whole[0, column] - np.concatenate(scores).reshape([len(each) for each in ranges])

    def eval(self) -> Any:
        self._require_data(self._falls is not None)
        return np.squeeze(np.array(self._falls))

    def _margins(self, rank: int) -> list[int]:
        if isinstance(self.margin, list) and len(self.margin) != rank:
            raise self._refusal(
                ValueError, f"the 'margin' needs an entry for each of {rank} axes, but got {self.margin}."
            )
        return self.margin if isinstance(self.margin, list) else [self.margin] * rank

    def _ranges(self, shape: tuple[int, ...]) -> list[range]:
        box = self.b_box or [-1, -1] * len(shape)
        bounds = zip(box[::2], box[1::2], shape, strict=False)
        ranges = [range(size)[max(first, 0) : last + 1 if last >= 0 else None] for first, last, size in bounds]
        if len(box) != 2 * len(shape) or not all(ranges) or any(map(int.__ge__, box[1::2], shape)):
            raise self._refusal(ValueError, f"the 'b_box' {box} is no box within an image of the shape {shape}.")
        return ranges
