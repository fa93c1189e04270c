"""The classes of the ops that resize and sample images."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import float32, float64, int64
from sorus.ops import functional as F
from sorus.ops._arguments import (
    Ints,
    Shape,
    choose,
    per_axis,
    require_rank,
    require_shape,
)
from sorus.ops._precision import floating, widened
from sorus.ops.primitive import Primitive, configurable, plain
from sorus.ops.resizing import keys_kernel, require_pixels, resize_cubic

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _coordinates(align_corners: bool, half_pixel_centers: bool) -> str:
    if align_corners and half_pixel_centers:
        raise error(ValueError, "'align_corners' and 'half_pixel_centers' cannot both be True.")
    return "align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"


def _resize(x: Tensor, size: Shape, method: str, settings: _Resize | _ResizeTo) -> Tensor:
    coordinates = _coordinates(settings.align_corners, settings.half_pixel_centers)
    return _core.resize(require_rank(x, "x", 4), per_axis(size, 2, "size"), method, coordinates, ())


@configurable
class _Resize(Primitive):
    align_corners: bool = False
    half_pixel_centers: bool = False


@configurable
class _ResizeTo(Primitive):
    size: Sequence[int]
    align_corners: bool = False
    half_pixel_centers: bool = False


class ResizeNearestNeighborV2(_Resize):
    """Resizes images by copying the nearest pixel."""

    def __call__(self, x: Tensor, size: Shape) -> Tensor:
        return _resize(x, size, "nearest", self)


class ResizeNearestNeighbor(_ResizeTo):
    """`ResizeNearestNeighborV2`, whose size is a setting."""

    def __call__(self, input_x: Tensor) -> Tensor:
        return _resize(input_x, self.size, "nearest", self)


class ResizeBilinearV2(_Resize):
    """Resizes images by linear interpolation along both axes."""

    def __call__(self, x: Tensor, size: Shape) -> Tensor:
        return _resize(x, size, "linear", self)


class ResizeBilinear(_ResizeTo):
    """The older `ResizeBilinearV2`, whose size is a setting."""

    def __call__(self, x: Tensor) -> Tensor:
        return _resize(x, self.size, "linear", self)


class ResizeBicubic(_Resize):
    """Resizes images by cubic interpolation along both axes."""

    def __call__(self, images: Tensor, size: Shape) -> Tensor:
        coordinates = _coordinates(self.align_corners, self.half_pixel_centers)
        floating(require_rank(images, "images", 4), "images")
        return resize_cubic(images, per_axis(size, 2, "size"), coordinates, (), tabulated=True)


@configurable
class ResizeLinear1D(Primitive):
    """Resizes (batch, channels, width) by linear interpolation, in the mode "align_corners" or "half_pixel"."""

    coordinate_transformation_mode: str = "align_corners"

    def __call__(self, x: Tensor, size: Shape) -> Tensor:
        modes = {"align_corners": True, "half_pixel": False}
        aligned = choose("coordinate_transformation_mode", self.coordinate_transformation_mode, modes)
        return F.interpolate(x, per_axis(size, 1, "size"), None, "linear", aligned)


@configurable
class ResizeArea(Primitive):
    """Resizes NHWC images to float32, weighting each pixel by how much of it a new one covers."""

    align_corners: bool = False

    def __call__(self, images: Tensor, size: Shape) -> Tensor:
        sizes, olds = per_axis(size, 2, "size"), require_rank(images, "images", 4).shape[1:3]
        require_pixels(olds, sizes)
        result = _core.cast(images, float32)
        for axis, (old, new) in enumerate(zip(olds, sizes, strict=True), 1):
            step = (old - 1) / (new - 1) if self.align_corners and min(old, new) > 1 else old / new
            starts = _core.arange(0, new, 1, float64)[:, None] * step
            pixels = _core.floor(starts) + _core.arange(0, math.ceil(step) + 1, 1, float64)
            covered = _core.relu(_core.minimum(pixels + 1, starts + step) - _core.maximum(pixels, starts))
            result = _core.blend(result, _core.cast(pixels, int64), covered / step, axis)
        return result


def _upsample_nearest(x: Tensor, output_size: Ints | None = None, scales: Sequence[float] | None = None) -> Tensor:
    """Resizes volumes to `output_size`, or by `scales`, by copying the nearest voxel."""
    return F.interpolate(require_rank(x, "x", 5), output_size, scales)


UpsampleNearest3D = plain("UpsampleNearest3D", _upsample_nearest)


@configurable
class UpsampleTrilinear3D(Primitive):
    """Resizes volumes to `output_size`, or by `scales`, by linear interpolation."""

    align_corners: bool = False

    def __call__(self, x: Tensor, output_size: Ints | None = None, scales: Sequence[float] | None = None) -> Tensor:
        return F.interpolate(x, output_size, scales, "trilinear", self.align_corners)


def _lanczos(radius: int) -> tuple[float, Callable[[Tensor], Tensor]]:
    def kernel(distance: Tensor) -> Tensor:
        angle = math.pi * _core.maximum(distance, 1e-9)
        return radius * _core.sin(angle) * _core.sin(angle / radius) / (angle * angle)

    return radius, kernel


def _mitchell(d: Tensor) -> Tensor:
    return _core.select(d < 1, (7 / 6 * d - 2) * d * d + 8 / 9, ((-7 / 18 * d + 2) * d - 10 / 3) * d + 16 / 9)


# The radius of each filter, and its weight at a distance within that.
_FILTERS: dict[str, tuple[float, Callable[[Tensor], Tensor]]] = {
    **{f"lanczos{radius}": _lanczos(radius) for radius in (1, 3, 5)},
    "gaussian": (1.5, lambda d: _core.exp(-2 * d * d) * (d < 1.5)),
    "box": (0.5, lambda d: _core.select(d == 0.5, d, 1)),
    "triangle": (1, lambda d: 1 - d),
    "keyscubic": (2, lambda d: keys_kernel(d, -0.5)),
    "mitchellcubic": (2, _mitchell),
}


@configurable
class ScaleAndTranslate(Primitive):
    """Scales NHWC images, shifts them and cuts them to `size`, in float32. `antialias` widens the filter to shrink."""

    kernel_type: str = "lanczos3"
    antialias: bool = True

    def __call__(self, images: Tensor, size: Shape, scale: Tensor, translation: Tensor) -> Tensor:
        radius, kernel = choose("kernel_type", self.kernel_type, _FILTERS)
        sizes, olds = per_axis(size, 2, "size"), require_rank(images, "images", 4).shape[1:3]
        scales, shifts = require_shape(scale, "scale", (2,)).tolist(), require_shape(translation, "translation", (2,))
        require_pixels(olds, sizes)
        if not all(0 < each < math.inf for each in scales):
            raise error(ValueError, f"the 'scale' must be positive, but got {scales}.")
        result = _core.cast(images, float32)
        for axis, (old, new) in enumerate(zip(olds, sizes, strict=True)):
            widening = max(1 / scales[axis], 1) if self.antialias else 1
            centres = (_core.arange(0, new, 1, float64)[:, None] + 0.5 - shifts[axis]) / scales[axis]
            first = _core.relu(_core.ceil(centres - radius * widening - 0.5))
            pixels = first + _core.arange(0, min(2 * math.ceil(radius * widening) + 1, old), 1, float64)
            distances = abs(pixels + 0.5 - centres) / widening
            counts = (distances <= radius) & (pixels < old) & (centres >= 0) & (centres <= old)
            weights = _core.select(counts, kernel(distances), 0)
            total = _core.sum(weights, 1, True)
            weights = _core.select(abs(total) > 1e-30, weights / total, 0)
            result = _core.blend(result, _core.cast(pixels, int64), weights, axis + 1)
        return result


@configurable
class _GridSampler(Primitive):
    interpolation_mode: str = "bilinear"
    padding_mode: str = "zeros"
    align_corners: bool = False

    def _sample(self, x: Tensor, grid: Tensor) -> Tensor:
        return F.grid_sample(x, grid, self.interpolation_mode, self.padding_mode, self.align_corners)


class GridSampler2D(_GridSampler):
    """`grid_sample` of images."""

    def __call__(self, input_x: Tensor, grid: Tensor) -> Tensor:
        return self._sample(require_rank(input_x, "input_x", 4), grid)


class GridSampler3D(_GridSampler):
    """`grid_sample` of volumes."""

    def __call__(self, input_x: Tensor, grid: Tensor) -> Tensor:
        return self._sample(require_rank(input_x, "input_x", 5), grid)


@configurable
class AffineGrid(Primitive):
    """The grid with which `GridSampler2D` or `GridSampler3D` applies affine matrices."""

    align_corners: bool = False

    def __call__(self, theta: Tensor, output_size: Shape) -> Tensor:
        return F.affine_grid(theta, output_size, self.align_corners)


@configurable
class CropAndResize(Primitive):
    """Cuts boxes out of NHWC images and resizes them, as `crop_and_resize` does."""

    method: str = "bilinear"
    extrapolation_value: float = 0.0

    def __call__(self, x: Tensor, boxes: Tensor, box_index: Tensor, crop_size: Shape) -> Tensor:
        return F.crop_and_resize(x, boxes, box_index, crop_size, self.method, self.extrapolation_value)


@configurable
class ExtractGlimpse(Primitive):
    """A window of `size` around one [y, x] in each NHWC image. Noise like the image's values fills the outside."""

    centered: bool = True
    normalized: bool = True
    uniform_noise: bool = True
    noise: str = "uniform"

    def _noise(self, x: Tensor, shape: tuple[int, ...]) -> Tensor | int:
        choose("noise", self.noise, dict.fromkeys(("uniform", "gaussian", "zero")))
        if self.uniform_noise and self.noise != "uniform":
            raise error(ValueError, f"with 'uniform_noise' the 'noise' must be 'uniform', but got '{self.noise}'.")
        if self.noise == "zero":
            return 0
        low, high = _core.amin(x, (1, 2), True), _core.amax(x, (1, 2), True)
        if self.noise == "uniform":
            return low + (high - low) * _core.uniform(shape, x.dtype, None)
        spread = _core.sqrt(_core.variance(x, (1, 2), True, 0)) * _core.normal(shape, x.dtype, None)
        return _core.minimum(_core.maximum(_core.mean(x, (1, 2), True) + spread, low), high)

    def __call__(self, x: Tensor, size: Shape, offsets: Tensor) -> Tensor:
        batch, *olds, channels = floating(require_rank(x, "x", 4), "x").shape
        sizes, centres = per_axis(size, 2, "size"), widened(require_shape(offsets, "offsets", (batch, 2)))
        require_pixels(olds, sizes)
        pixels, inside = [], []
        for axis, (old, new) in enumerate(zip(olds, sizes, strict=True)):
            centre = centres[:, axis, None] * (old if self.normalized else 1)
            centre = (centre + old) / 2 if self.centered else centre
            places = _core.expand_dims(_core.cast(centre - new / 2, int64) + _core.arange(0, new, 1, int64), 2 - axis)
            inside.append((places >= 0) & (places < old))
            pixels.append(places * inside[-1])
        glimpses = _core.gather(x, [_core.arange(0, batch, 1, int64)[:, None, None], *pixels], 0)
        noise = self._noise(_core.stop_gradient(x), (batch, *sizes, channels))
        return _core.select((inside[0] & inside[1])[..., None], glimpses, noise)


__all__ = [
    "AffineGrid", "CropAndResize", "ExtractGlimpse", "GridSampler2D", "GridSampler3D", "ResizeArea", "ResizeBicubic",
    "ResizeBilinear", "ResizeBilinearV2", "ResizeLinear1D", "ResizeNearestNeighbor", "ResizeNearestNeighborV2",
    "ScaleAndTranslate", "UpsampleNearest3D", "UpsampleTrilinear3D",
]  # fmt: skip
