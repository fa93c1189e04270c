"""Distances between the surfaces of a predicted and a true segment of an image."""

from typing import Any

import numpy as np

from sorus._errors import describe
from sorus.nn._checks import choice, flag, real_number
from sorus.train.metrics.metric import Array, Metric, rearrange_inputs

__all__ = ["HausdorffDistance", "MeanSurfaceDistance", "RootMeanSquareDistance"]

# How each distance joins the offsets along two axes, and the power to which it raises them first.
_DISTANCES: dict[str, tuple[np.ufunc, int]] = {
    "euclidean": (np.add, 2),
    "chessboard": (np.maximum, 1),
    "taxicab": (np.add, 1),
}


def _surface(mask: Array) -> Array:
    """The pixels of `mask` that have a face on its outside."""
    padded, middle = np.pad(mask, 1), (slice(1, -1),) * mask.ndim
    inner = mask.copy()
    for axis in range(mask.ndim):
        inner &= np.roll(padded, 1, axis)[middle] & np.roll(padded, -1, axis)[middle]
    return np.asarray(mask & ~inner)


def _distances(sources: Array, targets: Array, kind: str) -> Array:
    """From each pixel of `sources` to the nearest of `targets`. All three distances can be found an axis at a time."""
    join, power = _DISTANCES[kind]
    nearest = np.where(targets, 0.0, np.inf)
    for axis in range(targets.ndim):
        before = np.ascontiguousarray(np.moveaxis(nearest, axis, 0))
        after = before.copy()
        for offset in range(1, len(before)):
            np.minimum(after[offset:], join(before[:-offset], offset**power), out=after[offset:])
            np.minimum(after[:-offset], join(before[offset:], offset**power), out=after[:-offset])
        nearest = np.moveaxis(after, 0, axis)
    return np.asarray(nearest[sources] ** (1 / power))


class _SurfaceMetric(Metric):
    def __init__(self, distance_metric: str) -> None:
        super().__init__()
        if not isinstance(distance_metric, str):
            raise self._refusal(TypeError, f"the 'distance_metric' must be a str, but got {describe(distance_metric)}.")
        self.distance_metric = choice(distance_metric, "distance_metric", _DISTANCES)
        self.clear()

    def clear(self) -> None:
        self._surfaces: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes a predicted and a true image of labels, and the label of the segment. They replace the earlier ones."""
        *images, label = self._counted(inputs, "y_pred", "y", "label_idx")
        y_pred, y = self._pair(images)
        if not isinstance(label, (int, float, np.number)):
            raise self._refusal(TypeError, f"the 'label_idx' must be an int or a float, but got {describe(label)}.")
        if y_pred.shape != y.shape or y.size == 0:
            raise self._shape_error(y_pred, y, "both images must have the same shape, and not be empty")
        masks = [each if each.dtype == bool else each == label for each in (y_pred, y)]
        if label not in y_pred and label not in y:
            raise self._refusal(ValueError, f"the 'label_idx' {label} is in neither 'y_pred' nor 'y'.")
        self._surfaces = [_surface(mask) for mask in self._cropped(masks)]

    def _cropped(self, masks: list[Array]) -> list[Array]:
        places = np.nonzero(masks[0] | masks[1])
        if not places[0].size:
            return masks
        return [mask[tuple(slice(along.min(), along.max() + 1) for along in places)] for mask in masks]

    def _directions(self, both: bool) -> list[Array]:
        """The distances from the predicted surface, and those back. With one surface absent they are infinite."""
        self._require_data(self._surfaces)
        if not all(surface.any() for surface in self._surfaces):
            return [np.array([np.inf])]
        predicted, true = self._surfaces
        pairs = [(predicted, true), (true, predicted)] if both else [(predicted, true)]
        return [_distances(*pair, self.distance_metric) for pair in pairs]


class HausdorffDistance(_SurfaceMetric):
    """The greatest distance, or a `percentile`, from one surface to the other: both ways unless `directed`.

    With `crop`, only the box around both segments is looked at, without its axes of size one.
    """

    def __init__(
        self,
        distance_metric: str = "euclidean",
        percentile: float | None = None,
        directed: bool = False,
        crop: bool = True,
    ) -> None:
        super().__init__(distance_metric)
        self.percentile = None if percentile is None else real_number(percentile, "percentile", "[0, 100]")
        self.directed, self.crop = flag(directed, "directed"), flag(crop, "crop")

    def _cropped(self, masks: list[Array]) -> list[Array]:
        return [np.atleast_1d(mask.squeeze()) for mask in super()._cropped(masks)] if self.crop else masks

    def eval(self) -> Any:
        return max(
            np.percentile(each, self.percentile) if self.percentile and np.isfinite(each[0]) else each.max()
            for each in self._directions(not self.directed)
        )


class _AverageDistance(_SurfaceMetric):
    def __init__(self, symmetric: bool = False, distance_metric: str = "euclidean") -> None:
        super().__init__(distance_metric)
        self.symmetric = flag(symmetric, "symmetric")


class MeanSurfaceDistance(_AverageDistance):
    """The mean distance from the predicted surface to the true one. `symmetric` averages it with the way back."""

    def eval(self) -> Any:
        return np.mean([each.mean() for each in self._directions(self.symmetric)])


class RootMeanSquareDistance(_AverageDistance):
    """Like `MeanSurfaceDistance`, but the root of the mean of squares."""

    def eval(self) -> Any:
        return np.sqrt(np.mean([np.square(each).mean() for each in self._directions(self.symmetric)]))
