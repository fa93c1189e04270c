"""The classes of the ops that code, compare, choose and pool bounding boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import float32, float64, int32, int64
from sorus.ops import functional as F
from sorus.ops._arguments import (
    as_fraction,
    as_int,
    as_number,
    require_rank,
    require_shape,
)
from sorus.ops._precision import widened
from sorus.ops.boxes import require_boxes
from sorus.ops.operations.random_ops import _Seeded
from sorus.ops.primitive import Primitive, configurable, plain

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


CheckValid = plain("CheckValid", F.check_valid)


@configurable
class BoundingBoxEncode(Primitive):
    """How each box differs from its anchor, as `bounding_box_encode` gives it."""

    means: Sequence[float] = (0.0, 0.0, 0.0, 0.0)
    stds: Sequence[float] = (1.0, 1.0, 1.0, 1.0)

    def __call__(self, anchor_box: Tensor, groundtruth_box: Tensor) -> Tensor:
        return F.bounding_box_encode(anchor_box, groundtruth_box, self.means, self.stds)


@configurable
class BoundingBoxDecode(Primitive):
    """Undoes `BoundingBoxEncode`, within an image of `max_shape`."""

    max_shape: Sequence[int]
    means: Sequence[float] = (0.0, 0.0, 0.0, 0.0)
    stds: Sequence[float] = (1.0, 1.0, 1.0, 1.0)
    wh_ratio_clip: float = 0.016

    def __call__(self, anchor_box: Tensor, deltas: Tensor) -> Tensor:
        return F.bounding_box_decode(anchor_box, deltas, self.max_shape, self.means, self.stds, self.wh_ratio_clip)


@configurable
class IOU(Primitive):
    """The overlap of each pair of boxes, as `iou` gives it."""

    mode: str = "iou"

    def __call__(self, anchor_boxes: Tensor, gt_boxes: Tensor) -> Tensor:
        return F.iou(anchor_boxes, gt_boxes, self.mode)


@configurable
class ROIAlign(Primitive):
    """Averages bilinear samples over a grid of bins in each row of [image, left, top, right, bottom].

    A `sample_num` of 0 takes about one sample a pixel. `roi_end_mode` 1 includes a box's last pixel.
    """

    pooled_height: int
    pooled_width: int
    spatial_scale: float
    sample_num: int = 2
    roi_end_mode: int = 1

    def __call__(self, features: Tensor, rois: Tensor) -> Tensor:
        if self.roi_end_mode not in (0, 1):
            raise error(ValueError, f"the 'roi_end_mode' must be 0 or 1, but got {self.roi_end_mode!r}.")
        rows = widened(require_boxes(rois, "rois", 5))
        starts, ends = rows[:, 1:3] * self.spatial_scale, (rows[:, 3:] + self.roi_end_mode) * self.spatial_scale
        if self.roi_end_mode == 0:
            ends = _core.maximum(ends, starts + 1)
        boxes, samples = _core.concat([rows[:, :1], starts, ends], 1), max(as_int(self.sample_num, "sample_num"), 0)
        return _core.roi_align(features, boxes, (self.pooled_height, self.pooled_width), samples)


@configurable
class NMSWithMask(Primitive):
    """Sorts rows of [left, top, right, bottom, score] by score, and masks those that overlap a better one too much.

    Gives the sorted rows, their numbers from 0 up, and the mask of those that stay.
    """

    iou_threshold: float = 0.5

    def __call__(self, bboxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        order = _core.sort(require_boxes(bboxes, "bboxes", 5)[:, 4], 0, True)[1]
        rows = _core.gather(bboxes, [order], 0)
        stays = _core.suppress(rows[None, :, :4], self.iou_threshold, False)[0]
        return rows, _core.arange(0, len(rows), 1, int32), stays


def _best_first(scores: Tensor, count: int, threshold: Tensor | float) -> Tensor:
    """The positions of the scores above the threshold."""
    ranked, order = _core.sort(require_shape(scores, "scores", (count,)), 0, True)
    return order[ranked > as_number(threshold, "score_threshold")]


def _suppress_boxes(
    boxes: Tensor,
    scores: Tensor,
    max_output_size: Tensor | int,
    iou_threshold: Tensor | float,
    score_threshold: Tensor | float,
) -> Tensor:
    """The int32 positions of the best boxes, without those that overlap a better one by more than `iou_threshold`."""
    order = _best_first(scores, len(require_boxes(boxes, "boxes")), score_threshold)
    stays = _core.suppress(boxes[order][None], as_fraction(iou_threshold, "iou_threshold"), False)[0]
    return _core.cast(order[stays][: max(as_int(max_output_size, "max_output_size"), 0)], int32)


def _suppress_overlaps(
    overlaps: Tensor,
    scores: Tensor,
    max_output_size: Tensor | int,
    overlap_threshold: Tensor | float,
    score_threshold: Tensor | float,
) -> Tensor:
    """`NonMaxSuppressionV3` for a square matrix of overlaps."""
    count = len(require_rank(overlaps, "overlaps", 2))
    order = _best_first(scores, count, score_threshold)
    ranked = _core.gather(require_shape(overlaps, "overlaps", (count, count)), [order[None], order[:, None]], 0)
    stays = _core.suppress(ranked[None], as_number(overlap_threshold, "overlap_threshold"), True)[0]
    return _core.cast(order[stays][: as_int(max_output_size, "max_output_size", at_least=0)], int32)


NonMaxSuppressionV3 = plain("NonMaxSuppressionV3", _suppress_boxes)
NonMaxSuppressionWithOverlaps = plain("NonMaxSuppressionWithOverlaps", _suppress_overlaps)


@configurable
class CombinedNonMaxSuppression(Primitive):
    """`NonMaxSuppressionV3` for each image and class, of (batch, boxes, 1 or classes, 4) and (batch, boxes, classes).

    Gives each image's best boxes, scores and classes, padded with zeros, and how many of them there are.
    """

    pad_per_class: bool = False
    clip_boxes: bool = True

    def __call__(
        self,
        boxes: Tensor,
        scores: Tensor,
        max_output_size_per_class: Tensor | int,
        max_total_size: Tensor | int,
        iou_threshold: Tensor | float,
        score_threshold: Tensor | float,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        batch, count, classes = require_rank(scores, "scores", 3).shape
        require_shape(
            boxes, "boxes", (batch, count, 1 if require_rank(boxes, "boxes", 4).shape[2] == 1 else classes, 4)
        )
        each = as_int(max_output_size_per_class, "max_output_size_per_class", at_least=1)
        total = as_int(max_total_size, "max_total_size", at_least=1)
        total = min(total, each * classes) if self.pad_per_class else total

        ranked, order = _core.sort(_core.swap_axes(scores, 1, 2), 2, True)
        image = _core.arange(0, batch, 1, int64)[:, None]
        kind = _core.arange(0, classes, 1, int64)[:, None] % boxes.shape[2]
        corners = _core.gather(boxes, [image[..., None], order, kind], 0)
        stays = _core.suppress(_core.flatten(corners, 0, 1), as_fraction(iou_threshold, "iou_threshold"), False)
        stays = _core.reshape(stays, ranked.shape) & (ranked > as_number(score_threshold, "score_threshold"))
        stays = stays & (_core.cumsum(_core.cast(stays, int64), 2) <= each)

        candidates = _core.flatten(_core.select(stays, ranked, -math.inf), 1, 2)
        best, places = _core.top_k(candidates, min(total, classes * count), 1, True)
        found, chosen = best > -math.inf, _core.gather(_core.flatten(corners, 1, 2), [image, places], 0)
        if self.clip_boxes:
            chosen = _core.minimum(_core.relu(chosen), 1)
        columns = _core.concat([chosen, best[..., None], _core.cast(places // max(count, 1), best.dtype)[..., None]], 2)
        rows = _core.pad(_core.select(found[..., None], columns, 0), (0, 0, 0), (0, total - best.shape[1], 0), 0)
        return rows[..., :4], rows[..., 4], rows[..., 5], _core.sum(_core.cast(found, int32), 1, False)


@configurable
class SampleDistortedBoundingBoxV2(_Seeded):
    """A random crop that covers `min_object_covered` of some box, or the whole image if no attempt does.

    Gives its start and its size, for `Slice`, and its [top, left, bottom, right] in [0, 1], as the boxes are.
    """

    seed: int = 0
    seed2: int = 0
    aspect_ratio_range: Sequence[float] = (0.75, 1.33)
    area_range: Sequence[float] = (0.05, 1.0)
    max_attempts: int = 100
    use_image_if_no_bounding_boxes: bool = False

    def _attempts(self, height: int, width: int) -> tuple[Tensor, Tensor]:
        """Rows of [top, left, bottom, right] in pixels, and which of them keep to the ranges."""
        for name, most in (("aspect_ratio_range", math.inf), ("area_range", 1)):
            bounds = getattr(self, name)
            if len(bounds) != 2 or not 0 < bounds[0] <= bounds[1] <= most:
                raise error(ValueError, f"the '{name}' must be two rising numbers in (0, {most}], but got {bounds}.")
        shape = (4, as_int(self.max_attempts, "max_attempts", at_least=1))
        a, b, c, d = _core.uniform(shape, float64, self._key(self.seed, self.seed2))
        (flat, wide), (least, most) = self.aspect_ratio_range, (each * height * width for each in self.area_range)
        aspect = flat + (wide - flat) * a
        tallest = _core.floor(_core.minimum(_core.minimum(_core.sqrt(most / aspect), width / aspect), height))
        shortest = _core.minimum(_core.ceil(_core.sqrt(least / aspect)), tallest)
        rows = shortest + _core.floor(b * (tallest - shortest + 1))
        columns = _core.round(rows * aspect)
        top, left = _core.floor(c * (height - rows + 1)), _core.floor(d * (width - columns + 1))
        fits = (rows * columns >= least) & (rows * columns <= most)
        return _core.stack([top, left, top + rows, left + columns], 1), fits

    def __call__(
        self, image_size: Tensor, bounding_boxes: Tensor, min_object_covered: Tensor | float
    ) -> tuple[Tensor, Tensor, Tensor]:
        height, width, _ = require_shape(image_size, "image_size", (3,)).tolist()
        if min(height, width) < 1:
            raise error(ValueError, f"the 'image_size' must be positive, but got {height} by {width}.")
        boxes = require_boxes(_core.flatten(require_rank(bounding_boxes, "bounding_boxes", 3), 0, 1), "bounding_boxes")
        if len(boxes) == 0 and not self.use_image_if_no_bounding_boxes:
            raise error(ValueError, "there are no boxes, and 'use_image_if_no_bounding_boxes' is False.")
        extent = _core.tile(_core.cast(image_size[:2], float64), (2,))
        whole = _core.concat([extent[:2] * 0, extent[2:]], 0)
        objects = _core.floor(boxes * extent) if len(boxes) else whole[None]

        crops, fits = self._attempts(height, width)
        sides = _core.minimum(crops[:, None, 2:], objects[:, 2:]) - _core.maximum(crops[:, None, :2], objects[:, :2])
        covered = _core.prod(_core.relu(sides), 2, False) / _core.prod(objects[:, 2:] - objects[:, :2], 1, False)
        good = fits & _core.any(covered >= as_fraction(min_object_covered, "min_object_covered"), 1, False)
        crop = _core.select(_core.any(good, None, False), crops[_core.argmax(_core.cast(good, int32), 0, False)], whole)
        begin, size = _core.pad(crop[:2], (0,), (1,), 0), _core.pad(crop[2:] - crop[:2], (0,), (1,), -1)
        dtype = image_size.dtype
        return _core.cast(begin, dtype), _core.cast(size, dtype), _core.cast(crop / extent, float32)[None, None]


__all__ = [
    "IOU",
    "BoundingBoxDecode",
    "BoundingBoxEncode",
    "CheckValid",
    "CombinedNonMaxSuppression",
    "NMSWithMask",
    "NonMaxSuppressionV3",
    "NonMaxSuppressionWithOverlaps",
    "ROIAlign",
    "SampleDistortedBoundingBoxV2",
]  # fmt: skip
