"""Bounding boxes, as rows of [left, top, right, bottom] whose last pixel belongs to the box."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.ops._arguments import as_number, choose, per_axis, require_rank, require_shape
from sorus.ops._precision import floating, widened

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def require_boxes(boxes: Tensor, argument: str, width: int = 4) -> Tensor:
    """Gives back a matrix with `width` numbers for each box."""
    return require_shape(boxes, argument, (require_rank(boxes, argument, 2).shape[0], width))


def _centres_and_sizes(boxes: Tensor, argument: str) -> tuple[Tensor, Tensor]:
    corners = widened(floating(require_boxes(boxes, argument), argument))
    return (corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2] + 1


def _row(numbers: Sequence[float], argument: str, like: Tensor) -> Tensor:
    if not isinstance(numbers, (tuple, list)) or len(numbers) != 4:
        raise error(ValueError, f"the '{argument}' must be 4 numbers, but got {numbers}.")
    return _core.stack([_core.full((), as_number(number, argument), like.dtype) for number in numbers], 0)


def bounding_box_encode(
    anchor_box: Tensor,
    groundtruth_box: Tensor,
    means: Sequence[float] = (0.0, 0.0, 0.0, 0.0),
    stds: Sequence[float] = (1.0, 1.0, 1.0, 1.0),
) -> Tensor:
    """How each box differs from its anchor: the centre's shift in anchor sizes and the log of the sizes' ratio."""
    anchor_centres, anchor_sizes = _centres_and_sizes(anchor_box, "anchor_box")
    require_shape(groundtruth_box, "groundtruth_box", anchor_box.shape)
    centres, sizes = _centres_and_sizes(groundtruth_box, "groundtruth_box")
    deltas = _core.concat([(centres - anchor_centres) / anchor_sizes, _core.log(sizes / anchor_sizes)], 1)
    return _core.cast((deltas - _row(means, "means", deltas)) / _row(stds, "stds", deltas), anchor_box.dtype)


def bounding_box_decode(
    anchor_box: Tensor,
    deltas: Tensor,
    max_shape: Sequence[int],
    means: Sequence[float] = (0.0, 0.0, 0.0, 0.0),
    stds: Sequence[float] = (1.0, 1.0, 1.0, 1.0),
    wh_ratio_clip: float = 0.016,
) -> Tensor:
    """Undoes `bounding_box_encode`, within an image of `max_shape`. `wh_ratio_clip` bounds the change of size."""
    centres, sizes = _centres_and_sizes(anchor_box, "anchor_box")
    require_shape(deltas, "deltas", anchor_box.shape)
    if not as_number(wh_ratio_clip, "wh_ratio_clip") > 0:
        raise error(ValueError, f"the 'wh_ratio_clip' must be positive, but got {wh_ratio_clip}.")
    changes, limit = deltas * _row(stds, "stds", sizes) + _row(means, "means", sizes), abs(math.log(wh_ratio_clip))
    centres = centres + sizes * changes[:, :2]
    reach = (sizes * _core.exp(_core.minimum(_core.maximum(changes[:, 2:], -limit), limit)) - 1) / 2
    height, width = per_axis(max_shape, 2, "max_shape")
    corners = _core.maximum(_core.concat([centres - reach, centres + reach], 1), 0)
    return _core.cast(_core.minimum(corners, _row([width, height] * 2, "max_shape", sizes)), anchor_box.dtype)


def check_valid(bboxes: Tensor, img_metas: Tensor) -> Tensor:
    """Whether each box lies within an image, given as [height, width, scale]."""
    left, top, right, bottom = _core.swap_axes(require_boxes(bboxes, "bboxes"), 0, 1)
    height, width, scale = require_shape(img_metas, "img_metas", (3,)) + 0.0
    return (left >= 0) & (top >= 0) & (right <= width * scale - 1) & (bottom <= height * scale - 1)


def iou(anchor_boxes: Tensor, gt_boxes: Tensor, mode: str = "iou") -> Tensor:
    """The area that each pair shares, as (gt_boxes, anchor_boxes), over their union or, for "iof", the gt box."""
    over_union = choose("mode", mode, {"iou": True, "iof": False})
    floating(require_boxes(anchor_boxes, "anchor_boxes"), "anchor_boxes")
    a = _core.copy(_core.swap_axes(widened(anchor_boxes), 0, 1))
    b = _core.swap_axes(widened(require_boxes(gt_boxes, "gt_boxes")), 0, 1)[..., None]
    width, height = (
        _core.relu(_core.minimum(a[axis + 2] + 1, b[axis + 2] + 1) - _core.maximum(a[axis], b[axis])) for axis in (0, 1)
    )
    area_a, area_b = ((box[2] - box[0] + 1) * (box[3] - box[1] + 1) for box in (a, b))
    shared = width * height
    return _core.cast(
        shared / (area_a + (area_b + 1e-10) - shared if over_union else area_b + 1e-10), anchor_boxes.dtype
    )


def rotated_iou(
    boxes: Tensor,
    query_boxes: Tensor,
    trans: bool = False,
    mode: int = 0,
    is_cross: bool = True,
    v_threshold: float = 0.0,
    e_threshold: float = 0.0,
) -> Tensor:
    """The overlap of each pair of rotated rectangles in (batch, n, 5) and (batch, k, 5), as (batch, n, k).

    A box is [x, y, width, height, degrees], or with `trans` [left, top, right, bottom, degrees]. `mode` 0 divides by
    the union, and 1 by the first box. Without `is_cross`, boxes pair off. The areas are exact, so need no thresholds.
    """

    def rectangles(given: Tensor, argument: str) -> Tensor:
        require_shape(require_rank(given, argument, 3), argument, (boxes.shape[0], given.shape[1], 5))
        rows = widened(floating(given, argument))
        first, second = rows[..., :2], rows[..., 2:4]
        extent = [(first + second) / 2, second - first] if trans else [first, second]
        return _core.concat([*extent, rows[..., 4:] * (math.pi / 180)], 2)

    if mode not in (0, 1):
        raise error(ValueError, f"the 'mode' must be 0 or 1, but got {mode!r}.")
    a, b = rectangles(boxes, "boxes"), rectangles(query_boxes, "query_boxes")
    a, b = (a[:, :, None], b[:, None]) if is_cross else (a, require_shape(b, "query_boxes", a.shape))
    shared, whole = _core.shared_area(a, b), abs(a[..., 2] * a[..., 3])
    if mode == 0:
        whole = whole + abs(b[..., 2] * b[..., 3]) - shared
    return _core.stop_gradient(_core.cast(_core.select(shared == 0, 0, shared / whole), boxes.dtype))


__all__ = ["bounding_box_decode", "bounding_box_encode", "check_valid", "iou", "rotated_iou"]
