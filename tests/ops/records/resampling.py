"""Resizing beyond that in `windows`, sampling, colours and boxes."""

import colorsys

import numpy as np
from scipy import ndimage

from ..table import Bad, Case, Op, X
from .windows import COORDINATES, keys_weights, resampled, resize

IMAGE, VOLUME, PHOTO = X(2, 3, 4, 5), X(1, 2, 2, 3, 4), X(2, 4, 5, 2)
SINGLE = ("float32",)
COLOURS = X(2, 4, 3, low=0, high=1)


def pixel_weights(coordinate, size, mode, padding_mode, align_corners):
    def inside(at):
        if padding_mode == "reflection":
            low, span = (0, max(size - 1, 1e-9)) if align_corners else (-0.5, size)
            at = span - abs((at - low) % (2 * span) - span) + low
        return at if padding_mode == "zeros" else np.clip(at, 0, size - 1)

    at = (coordinate + 1) / 2 * (size - 1) if align_corners else ((coordinate + 1) * size - 1) / 2
    if mode == "bicubic":
        near = np.floor(at) + np.arange(-1, 3)
        return keys_weights(abs(near - at), -0.75) @ (inside(near)[:, None] == np.arange(size))
    distances = abs(inside(at) - np.arange(size))
    return 1.0 * (distances < 0.5) if mode == "nearest" else np.maximum(1 - distances, 0)


def grid_sample(x, grid, interpolation_mode="bilinear", padding_mode="zeros", align_corners=False):
    result = np.zeros((*grid.shape[:-1], x.shape[1]))
    for at in np.ndindex(grid.shape[:-1]):
        values = x[at[0]]
        for coordinate in grid[at]:
            values = values @ pixel_weights(
                coordinate, values.shape[-1], interpolation_mode, padding_mode, align_corners
            )
        result[at] = values
    return np.moveaxis(result, -1, 1)


def affine_grid(theta, size, align_corners=False):
    axes = [np.linspace(-1, 1, n) * (n > 1) * (1 if align_corners else 1 - 1 / n) for n in size[2:]]
    points = np.stack([*np.meshgrid(*axes, indexing="ij")[::-1], np.ones(size[2:])], -1)
    return np.einsum("nij,...j->n...i", theta, points)


def in_nhwc(function):
    return lambda x, *args, **options: np.moveaxis(function(np.moveaxis(x, 3, 1), *args, **options), 1, 3)


def covered(old, new):
    return np.repeat(np.eye(old), new, 0).reshape(new, old, old).mean(1)


def scale_and_translate(x, size, scale, shift, kernel_type, antialias=True):
    for axis in (0, 1):
        centres = ((np.arange(size[axis]) + 0.5 - shift[axis]) / scale[axis])[:, None]
        d = abs(np.arange(x.shape[axis + 1]) + 0.5 - centres) * (min(scale[axis], 1) if antialias else 1)
        weights = np.sinc(d) * np.sinc(d / 3) * (d < 3) if kernel_type == "lanczos3" else np.maximum(1 - d, 0)
        weights = np.where((centres >= 0) & (centres <= x.shape[axis + 1]), weights / weights.sum(1, keepdims=True), 0)
        x = np.moveaxis(np.moveaxis(x, axis + 1, -1) @ weights.T, -1, axis + 1)
    return x


def crop_and_resize(x, boxes, owners, size, method="bilinear", extrapolation_value=0.0):
    crops = []
    for box, image in zip(boxes, x[owners], strict=True):
        axes = [np.linspace(box[i], box[i + 2], size[i]) * (image.shape[i] - 1) for i in (0, 1)]
        points = np.meshgrid(*axes, range(image.shape[2]), indexing="ij")
        crops.append(ndimage.map_coordinates(image, points, order=int(method == "bilinear"), cval=extrapolation_value))
    return np.float32(crops)


def roi_align(x, rois, pooled_height, pooled_width, spatial_scale, sample_num=2, roi_end_mode=1):
    def weights(start, end, bins, size):
        start = start * spatial_scale
        extent = (end + roi_end_mode) * spatial_scale - start
        extent = extent if roi_end_mode else max(extent, 1)
        count = sample_num or max(int(extent / bins), 1)
        at = (start + (np.arange(bins * count) + 0.5) * extent / (bins * count))[:, None]
        hats = np.maximum(1 - abs(at.clip(0, size - 1) - np.arange(size)), 0) * (at >= -1) * (at <= size)
        return hats.reshape(bins, count, size).mean(1)

    pooled = [
        weights(top, bottom, pooled_height, x.shape[2]) @ x[int(n)] @ weights(left, right, pooled_width, x.shape[3]).T
        for n, left, top, right, bottom in rois.astype(float)
    ]
    return np.reshape(pooled, (len(rois), x.shape[1], pooled_height, pooled_width))


def per_colour(function):
    return lambda x, *args: np.apply_along_axis(lambda colour: np.array(function(*colour, *args)), -1, x)


def adjusted(red, green, blue, turn=0, scale=1):
    hue, saturation, value = colorsys.rgb_to_hsv(red, green, blue)
    return colorsys.hsv_to_rgb((hue + turn) % 1, min(saturation * scale, 1), value)


def encode(anchors, boxes, means=0, stds=1):
    anchor_sizes, sizes = (each[:, 2:] - each[:, :2] + 1 for each in (anchors, boxes))
    shifts = (boxes[:, :2] + sizes / 2 - anchors[:, :2] - anchor_sizes / 2) / anchor_sizes
    return (np.hstack([shifts, np.log(sizes / anchor_sizes)]) - means) / stds


def decode(anchors, deltas, max_shape, means=0, stds=1, wh_ratio_clip=0.016):
    deltas, sizes = deltas * stds + means, anchors[:, 2:] - anchors[:, :2] + 1
    new_sizes = sizes * np.exp(deltas[:, 2:]).clip(wh_ratio_clip, 1 / wh_ratio_clip)
    first = anchors[:, :2] + sizes * (deltas[:, :2] + 0.5) - new_sizes / 2
    return np.hstack([first, first + new_sizes - 1]).clip(0, max_shape[::-1] * 2)


def overlaps(a, b, mode="iou", pixel=1):
    shared = (np.minimum(a[:, 2:], b[:, None, 2:]) - np.maximum(a[:, :2], b[:, None, :2]) + pixel).clip(0).prod(-1)
    area_a, area_b = ((each[..., 2:] - each[..., :2] + pixel).prod(-1) for each in (a, b[:, None]))
    return shared / (area_a + area_b - shared if mode == "iou" else area_b)


def survivors(matrix, scores, most, threshold, lowest):
    kept = []
    for i in np.argsort(-scores, kind="stable"):
        if scores[i] > lowest and len(kept) < most and all(matrix[i, j] <= threshold for j in kept):
            kept.append(i)
    return np.array(kept, np.int32)


def box_survivors(boxes, *rest):
    return survivors(overlaps(boxes, boxes, pixel=0), *rest)


def nms_with_mask(rows, iou_threshold):
    rows, places = rows[np.argsort(-rows[:, 4])], np.arange(len(rows), dtype=np.int32)
    return rows, places, np.isin(places, box_survivors(rows[:, :4], rows[:, 4], len(rows), iou_threshold, -1))


def combined_nms(boxes, scores, each, total, threshold, lowest):
    result, counts = np.zeros((len(boxes), total, 6), np.float32), []
    for n, image in enumerate(boxes[:, :, 0]):
        rows = [
            (*image[i].clip(0, 1), column[i], kind)
            for kind, column in enumerate(scores[n].T)
            for i in box_survivors(image, column, each, threshold, lowest)
        ]
        counts.append(min(len(rows), total))
        result[n, : len(rows)] = sorted(rows, key=lambda row: -row[4])[:total]
    return result[..., :4], result[..., 4], result[..., 5], np.int32(counts)


def random_boxes(count, seed):
    corners = np.random.default_rng(seed).random((count, 2, 2), np.float32)
    return np.hstack([corners[:, 0] * 4, corners[:, 0] * 4 + corners[:, 1] * 4 + 2])


def valid(boxes, metas):
    return (boxes[:, :2] >= 0).all(1) & (boxes[:, 2:] <= metas[1::-1] * metas[2] - 1).all(1)


BOXES, OTHERS = random_boxes(12, 0), random_boxes(12, 1)
SCORES = np.random.default_rng(2).random((12, 12), np.float32)
SMALL_BOXES = X(3, 4, low=1, high=1.6)
CODING = {"means": (0.1, 0.2, 0.3, 0.4), "stds": (1.0, 2.0, 3.0, 0.5)}
CROPS = np.float32([[0.1, 0.2, 0.8, 0.9], [0.9, 0.7, -0.2, 0.1]]), np.int32([1, 0])
ROIS = np.float32([[0, 1, 1, 9, 6], [1, 2.25, 3, 2.5, 3.5], [1, -5, -4, 20, 23]])
BINS = {"pooled_height": 2, "pooled_width": 3, "spatial_scale": 0.5}
GRID = X(2, 2, 3, 2, low=-2.5, high=2.5)
SQUARE = np.float32([[[0, 0, 2, 2, 0]]])
# Against SQUARE: itself, an octagon, a half, a diamond within it, and nothing.
ROTATED = np.float32([[[0, 0, 2, 2, 90], [0, 0, 2, 2, 45], [1, 0, 2, 2, 0], [0, 0, 1, 1, 30], [3, 3, 2, 2, 10]]])
SHARED, AREAS = np.float32([[[4, 8 * (2**0.5 - 1), 2, 1, 0]]]), np.float32([4, 4, 4, 1, 4])

TESTED_ELSEWHERE = {"SampleDistortedBoundingBoxV2"}
OPS = [
    Op(
        "grid_sample",
        grid_sample,
        [
            *(
                Case(IMAGE, GRID, mode, padding, aligned)
                for mode in ("bilinear", "bicubic", "nearest")
                for padding, aligned in (
                    ("zeros", False),
                    ("border", True),
                    ("reflection", False),
                    ("reflection", True),
                )
            ),
            Case(VOLUME, X(1, 2, 1, 2, 3, low=-1.2, high=1.2)),
            *(Case(X(1, channels, 3, 4), X(1, 2, 3, 2, low=-1, high=1)) for channels in (1, 3, 11)),
            Case(X(1, 2, 2, 1), X(1, 2, 2, 2, low=-1, high=1)),
            Case(X(0, 2, 2, 2), X(0, 1, 1, 2)),
            Case(IMAGE, X(2, 0, 1, 2)),
        ],
        errors=[
            Bad(ValueError, Case(IMAGE, X(1, 2, 2, 2)), "(1, 2, 2, 2)"),
            Bad(ValueError, Case(IMAGE, GRID, "area"), "area"),
            Bad(ValueError, Case(VOLUME, X(1, 1, 1, 1, 3), "bicubic"), "cubic"),
        ],
    ),
    Op("GridSampler2D", grid_sample, [Case(IMAGE, GRID, padding_mode="border")]),
    Op(
        "GridSampler3D",
        grid_sample,
        [Case(VOLUME, X(1, 2, 1, 2, 3), interpolation_mode="nearest", padding_mode="reflection")],
    ),
    Op(
        "affine_grid",
        affine_grid,
        [Case(X(2, 2, 3), (2, 1, 3, 4)), Case(X(1, 3, 4), (1, 1, 2, 1, 3), align_corners=True)],
        also=["AffineGrid"],
        errors=[Bad(ValueError, Case(X(2, 3, 3), (2, 1, 3, 4)), "(2, 3, 3)")],
    ),
    Op(
        "ResizeNearestNeighborV2",
        lambda x, size, **options: resize(x, size, "nearest", **options),
        [Case(IMAGE, (7, 3), **options) for options in COORDINATES],
    ),
    Op(
        "ResizeBicubic",
        lambda x, size, **options: resize(x, size, "bicubic", **options),
        [Case(IMAGE, (7, 3), **options) for options in COORDINATES],
    ),
    Op(
        "ResizeLinear1D",
        lambda x, size, **mode: resize(x, size, "linear", not mode, bool(mode)),
        [Case(X(2, 2, 4), (7,)), Case(X(2, 2, 4), (3,), coordinate_transformation_mode="half_pixel")],
    ),
    Op(
        "UpsampleNearest3D",
        lambda x, *_: resize(x, (4, 6, 2), "nearest"),
        [Case(VOLUME, (4, 6, 2)), Case(VOLUME, None, (2.0, 2.0, 0.5))],
    ),
    Op(
        "UpsampleTrilinear3D",
        lambda x, size, align_corners: resize(x, size, "linear", align_corners),
        [Case(VOLUME, (3, 2, 5), align_corners=True)],
    ),
    Op(
        "ResizeArea",
        in_nhwc(lambda x, size: resampled(x, size, covered).astype(np.float32)),
        [Case(PHOTO, (3, 7))],
        ("float32", "uint8"),
        differentiable=False,
    ),
    Op(
        "ScaleAndTranslate",
        scale_and_translate,
        [
            Case(PHOTO, (3, 9), np.float32([0.6, 1.7]), np.float32([0.3, -1]), kernel_type=kernel, antialias=antialias)
            for kernel, antialias in (("lanczos3", True), ("triangle", False))
        ],
        SINGLE,
        differentiable=False,
    ),
    Op(
        "crop_and_resize",
        crop_and_resize,
        [Case(PHOTO, *CROPS, (3, 4), method=method, extrapolation_value=0.5) for method in ("bilinear", "nearest")],
        SINGLE,
        also=["CropAndResize"],
        differentiable=False,
        errors=[Bad(IndexError, Case(PHOTO, CROPS[0], np.int32([0, 2]), (2, 2)), "2")],
    ),
    Op(
        "ExtractGlimpse",
        lambda x, *_, **__: np.stack([x[0, 1:3, 1:4], np.pad(x[1, 3:, 3:], [(0, 1), (0, 1), (0, 0)])]),
        [Case(PHOTO, (2, 3), np.float32([[0, 0], [1, 1]]), uniform_noise=False, noise="zero")],
    ),
    Op(
        "ROIAlign",
        roi_align,
        [
            Case(IMAGE, ROIS, **BINS),
            Case(X(2, 33, 3, 2), ROIS, **BINS, sample_num=0, roi_end_mode=0),
            Case(IMAGE, ROIS[:0], **BINS),
        ],
        errors=[
            Bad(IndexError, Case(X(1, 1, 2, 2), ROIS, **BINS), "image 1"),
            Bad(ValueError, Case(IMAGE, np.float32([[0, 0, 0, np.inf, 1]]), **BINS), "inf"),
        ],
    ),
    Op(
        "RGBToHSV",
        per_colour(colorsys.rgb_to_hsv),
        [Case(COLOURS), Case(np.float32([[0, 0, 0], [0.5, 0.5, 0.5]]))],
        errors=[Bad(ValueError, Case(X(2, 4)), "(2, 4)")],
    ),
    Op("HSVToRGB", per_colour(colorsys.hsv_to_rgb), [Case(COLOURS)]),
    Op("AdjustHue", per_colour(adjusted), [Case(COLOURS, -0.3)]),
    Op(
        "AdjustSaturation",
        per_colour(lambda red, green, blue, scale: adjusted(red, green, blue, 0, scale)),
        [Case(COLOURS, 1.5)],
    ),
    Op(
        "bounding_box_encode",
        encode,
        [Case(SMALL_BOXES, SMALL_BOXES, **CODING)],
        also=["BoundingBoxEncode"],
        errors=[Bad(ValueError, Case(SMALL_BOXES, X(2, 4)), "(2, 4)")],
    ),
    Op(
        "bounding_box_decode",
        decode,
        [Case(SMALL_BOXES, X(3, 4), max_shape=(3, 4), wh_ratio_clip=0.2, **CODING)],
        also=["BoundingBoxDecode"],
    ),
    Op(
        "iou",
        overlaps,
        [Case(SMALL_BOXES, X(2, 4, low=1, high=1.6)), Case(BOXES, OTHERS[:5], mode="iof")],
        also=["IOU"],
        errors=[Bad(ValueError, Case(X(2, 5), SMALL_BOXES), "(2, 5)")],
    ),
    Op("check_valid", valid, [Case(BOXES - 1, np.float32([3, 4, 2]))], also=["CheckValid"], differentiable=False),
    Op(
        "rotated_iou",
        lambda *_, mode=0, **__: SHARED / (4 if mode else 4 + AREAS - SHARED),
        [Case(SQUARE, ROTATED), Case(SQUARE, ROTATED, mode=1)],
        differentiable=False,
    ),
    Op(
        "NMSWithMask",
        nms_with_mask,
        [Case(np.hstack([BOXES, SCORES[:, :1]])[:count], iou_threshold=0.3) for count in (12, 0)],
        differentiable=False,
    ),
    Op(
        "NonMaxSuppressionV3",
        box_survivors,
        [Case(BOXES, SCORES[0], most, 0.3, 0.1) for most in (2, 12)],
        differentiable=False,
    ),
    Op("NonMaxSuppressionWithOverlaps", survivors, [Case(SCORES, SCORES[0], 12, 0.7, 0.1)], differentiable=False),
    Op(
        "CombinedNonMaxSuppression",
        combined_nms,
        [
            Case(np.stack([BOXES, OTHERS])[:, :, None] / 8, SCORES[:, :6].reshape(2, 12, 3), 2, total, 0.3, 0.5)
            for total in (4, 40)
        ],
        differentiable=False,
    ),
]
