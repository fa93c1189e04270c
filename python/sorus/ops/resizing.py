"""Resizing images, and reading them between their pixels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import float32, float64, int64
from sorus.ops._arguments import Ints, Shape, as_ints, as_number, choose, per_axis, require_rank, require_shape
from sorus.ops._precision import floating, widened
from sorus.ops._windows import channels_last, not_from_the_end

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def scaled_sizes(
    sizes: tuple[int, ...], scale_factor: Any, argument: str = "scale_factor"
) -> tuple[list[int], list[float]]:
    """The sizes after scaling, rounded down, and the scale of each axis."""
    given = scale_factor.tolist() if hasattr(scale_factor, "tolist") else scale_factor
    scales = given if isinstance(given, (tuple, list)) else [given] * len(sizes)
    if len(scales) != len(sizes) or not all(0 < as_number(scale, argument) < math.inf for scale in scales):
        raise error(ValueError, f"the '{argument}' must be 1 or {len(sizes)} positive numbers, but got {scale_factor}.")
    scales = [float(scale) for scale in scales]
    return [math.floor(size * scale) for size, scale in zip(sizes, scales, strict=True)], scales


def require_pixels(old: Sequence[int], new: Sequence[int]) -> None:
    """Refuses to resize from or to nothing."""
    if min(*old, *new) < 1:
        raise error(ValueError, f"an image of size {tuple(old)} cannot be resized to {tuple(new)}.")


def keys_kernel(distance: Tensor, a: float) -> Tensor:
    """The weight in cubic interpolation of a pixel that is not more than 2 away."""
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    return _core.select(distance <= 1, near, a * (distance - 1) * _core.square(distance - 2))


def resize_cubic(
    x: Tensor, sizes: Sequence[int], coordinates: str, scales: Sequence[float], *, tabulated: bool
) -> Tensor:
    """PyTorch's cubic interpolation, or if `tabulated` that of MindSpore's own kernel.

    The latter places pixels to 1/1024, and with half-pixel coordinates has a softer filter that stops at the border.
    """
    drop_outside = tabulated and coordinates == "half_pixel"
    require_pixels(x.shape[2:], sizes)
    image = widened(x)
    # The last axis is the slowest to work along, so its turn comes when the image is smallest.
    for axis in (3, 2) if sizes[0] > x.shape[2] else (2, 3):
        old, new = x.shape[axis], sizes[axis - 2]
        step = 1 / scales[axis - 2] if scales else old / new
        if coordinates == "align_corners":
            step = (old - 1) / max(new - 1, 1)
        half = 0.5 if coordinates == "half_pixel" else 0
        centres = (_core.arange(0, new, 1, float64)[:, None] + half) * step - half
        pixels = _core.floor(centres) + _core.arange(-1, 3, 1, float64)
        if tabulated:
            centres = _core.round(centres * 1024) / 1024
        weights = keys_kernel(abs(pixels - centres), -0.5 if drop_outside else -0.75)
        if drop_outside:
            weights = weights * ((pixels >= 0) & (pixels < old))
            weights = weights / _core.sum(weights, 1, True)
        image = _core.blend(image, _core.cast(pixels, int64), weights, axis)
    return _core.cast(image, x.dtype)


_RANKS_OF_MODES = {
    "nearest": (3, 4, 5),
    "nearest-exact": (3, 4, 5),
    "area": (3, 4, 5),
    "linear": (3,),
    "bilinear": (4,),
    "bicubic": (4,),
    "trilinear": (5,),
}


def resample(
    x: Tensor,
    size: Ints | None,
    scale_factor: Any,
    mode: str,
    align_corners: bool | None,
    recompute: bool | None,
    *,
    like_mint: bool,
) -> Tensor:
    """`interpolate`. That of `mint` differs in its cubic filter, and in where a single linear sample lies."""
    old = require_rank(x, "input", *choose("mode", mode, _RANKS_OF_MODES)).shape[2:]
    if (size is None) == (scale_factor is None):
        raise error(
            ValueError, f"exactly one of 'size' and 'scale_factor' is needed, but got {size} and {scale_factor}."
        )
    sizes, scales = scaled_sizes(old, scale_factor) if size is None else (per_axis(size, len(old), "size"), [])
    if recompute:
        scales = []
    coordinates = "align_corners" if align_corners else "half_pixel"
    if mode == "bicubic":
        return resize_cubic(floating(x, "input"), sizes, coordinates, scales, tabulated=not like_mint)
    if mode == "linear" and sizes[0] == 1 and not like_mint:
        coordinates = "align_corners"
    if mode.endswith("linear"):
        return _core.resize(x, sizes, "linear", coordinates, scales)
    if align_corners is not None:
        raise error(ValueError, f"the mode '{mode}' takes no 'align_corners', but got {align_corners}.")
    if mode == "area":
        return _core.adaptive_avg_pool(x, sizes)
    return _core.resize(x, sizes, "nearest", "asymmetric" if mode == "nearest" else "half_pixel", scales)


def interpolate(
    input: Tensor,
    size: Ints | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """Resizes the spatial axes to `size`, or by `scale_factor`, rounding down.

    `mode` is "nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic" or "trilinear". The scale itself
    places the pixels, unless `recompute_scale_factor` asks for the ratio of the sizes.
    """
    return resample(input, size, scale_factor, mode, align_corners, recompute_scale_factor, like_mint=False)


upsample = interpolate


def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = None
) -> Tensor:
    """Reads images or volumes at the points of a `grid` of (batch, *sizes, [x, y] or [x, y, z]).

    -1 and 1 are the image's edges, or with `align_corners` the centres of its outermost pixels. `mode` is "bilinear",
    "nearest" or, for images, "bicubic". `padding_mode` is "zeros", "border" or "reflection".
    """
    require_rank(grid, "grid", require_rank(input, "input", 4, 5).ndim)
    return _core.sample(input, grid, mode, padding_mode, "centres" if align_corners else "edges")


def affine_grid(theta: Tensor, size: Shape, align_corners: bool = False) -> Tensor:
    """The grid with which `grid_sample` applies a batch of (2, 3) or (3, 4) matrices, for a result of shape `size`."""
    shape = as_ints(size, "size")
    if len(shape) not in (4, 5) or min(shape) < 0:
        raise error(ValueError, f"the 'size' must be the shape of a batch of images or volumes, but got {shape}.")
    count = len(shape) - 2
    matrices = widened(floating(require_shape(theta, "theta", (shape[0], count, count + 1)), "theta"))
    # A sum of one term an axis, in which the coordinates lead, so that the large additions run along rows.
    columns = _core.reshape(matrices, (*matrices.shape, *[1] * count))
    grid = columns[:, :, count]
    for coordinate, length in enumerate(reversed(shape[2:])):
        places = _core.arange(1 - length, length, 2, matrices.dtype) / max(length - bool(align_corners), 1)
        grid = grid + _core.reshape(places, (length, *[1] * coordinate)) * columns[:, :, coordinate]
    return _core.cast(channels_last(grid), theta.dtype)


def crop_and_resize(
    image: Tensor,
    boxes: Tensor,
    box_indices: Tensor,
    crop_size: Shape,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
) -> Tensor:
    """Cuts boxes of [top, left, bottom, right], in [0, 1], out of NHWC images, and resizes them to `crop_size`.

    `box_indices` names each box's image. `method` is "bilinear", "nearest", or "bilinear_v2", which rounds the boxes to
    whole pixels and samples the centres of the cells. The result is float32.
    """
    choose("method", method, dict.fromkeys(("bilinear", "nearest", "bilinear_v2")))
    sizes, olds = per_axis(crop_size, 2, "crop_size"), require_rank(image, "image", 4).shape[1:3]
    require_pixels(olds, sizes)
    count = require_rank(boxes, "boxes", 2).shape[0]
    corners = _core.cast(floating(require_shape(boxes, "boxes", (count, 4)), "boxes"), float32)
    owners = require_shape(box_indices, "box_indices", (count,))[:, None, None]
    owners = not_from_the_end(owners, len(image))

    taps, inside = [], []
    for axis, (old, new) in enumerate(zip(olds, sizes, strict=True)):
        first, last, steps = corners[:, axis, None], corners[:, axis + 2, None], _core.arange(0, new, 1, float32)
        if method == "bilinear_v2":
            first = _core.trunc(first * old)
            extent = _core.maximum(_core.trunc(last * old) - first + 1, 1)
            at = _core.minimum(_core.maximum((steps + 0.5) * (extent / new) - 0.5, 0), extent - 1) + first
            at = _core.minimum(_core.maximum(at, 0), old - 1)
        elif new > 1:
            at = first * (old - 1) + steps * ((last - first) * (old - 1) / (new - 1))
        else:
            at = 0.5 * (first + last) * (old - 1)
        at = _core.expand_dims(at, 2 - axis)
        inside.append((at >= 0) & (at <= old - 1))
        at = _core.select(inside[-1], at, 0)
        lower = _core.cast(_core.stop_gradient(at + 0.5 if method == "nearest" else at), int64)
        taps.append((lower, _core.minimum(lower + 1, old - 1), (at - lower)[..., None]))
    (top, bottom, down), (left, right, across) = taps

    def pixels(rows: Tensor, columns: Tensor) -> Tensor:
        return _core.cast(_core.gather(image, [owners, rows, columns], 0), float32)

    def between(start: Tensor, end: Tensor, fraction: Tensor) -> Tensor:
        return start + (end - start) * fraction

    crops = pixels(top, left)
    if method != "nearest":
        below = between(pixels(bottom, left), pixels(bottom, right), across)
        crops = between(between(crops, pixels(top, right), across), below, down)
    return _core.select((inside[0] & inside[1])[..., None], crops, extrapolation_value)


__all__ = [
    "affine_grid", "crop_and_resize", "grid_sample", "interpolate", "upsample",
]  # fmt: skip
