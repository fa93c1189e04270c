"""Rotations, and affine and perspective transforms. Python finds the matrix; the core or Pillow moves the pixels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sorus import _core
from sorus._errors import error
from sorus.dataset import _seeds
from sorus.dataset._checks import flag
from sorus.dataset.vision import _geometry_checks as check
from sorus.dataset.vision._base import ImageTensorOperation
from sorus.dataset.vision._geometry_checks import Fill
from sorus.dataset.vision.utils import Inter

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["Affine", "Perspective", "RandomAffine", "RandomPerspective", "RandomRotation", "Rotate"]

_Points = Sequence[Sequence[int]]


def _inverse(matrix: Sequence[float]) -> list[float]:
    a, b, x, c, d, y = matrix
    factor = 1 / determinant if (determinant := a * d - b * c) else 0
    a, b, c, d = d * factor, -b * factor, -c * factor, a * factor
    return [a, b, -a * x - b * y, c, d, -c * x - d * y]


def _about(centre: Sequence[float], linear: Sequence[float], shift: Sequence[float] = (0, 0)) -> list[float]:
    """The matrix that applies `linear` around `centre`, and then shifts."""
    (x, y), (a, b, c, d) = centre, linear
    return [a, b, (1 - a) * x - b * y + shift[0], c, d, (1 - d) * y - c * x + shift[1]]


def _single(*values: float) -> list[float]:
    """Rounded to float32, as MindSpore's are: it decides on which side of a pixel's edge a position falls."""
    return [float(np.float32(value)) for value in values]


def _warped(
    operation: object, image: Any, inverse: Sequence[float], mode: Inter, fill: tuple[int, int, int],
    size: tuple[int, int] | None = None,
) -> Any:  # fmt: skip
    if isinstance(image, np.ndarray):
        size = size or check.extent(image, operation)
        return _core.data_warp(type(operation).__name__, inverse, size, int(mode), fill).apply((image,))[0]
    from PIL.Image import Transform

    method = Transform.AFFINE if len(inverse) == 6 else Transform.PERSPECTIVE
    colour = check.pillow_fill(fill, image)
    return image.transform(image.size, method, inverse[:8], check.pillow_filter(mode, operation), fillcolor=colour)


def _warping_mode(mode: object, name: str) -> Inter:
    if mode is Inter.ANTIALIAS:
        raise error(ValueError, f"the '{name}' cannot be Inter.ANTIALIAS, which is for resizing alone.")
    return check.instance(mode, name, Inter)


def _angles(value: object, name: str) -> tuple[float, float]:
    """A range, or one number for that far to both sides."""
    if isinstance(value, (list, tuple)):
        return check.interval(value, name)
    most = check.number(value, name, 0)
    return -most, most


class _Rotation(ImageTensorOperation):
    def _set_up(self, resample: Inter, expand: bool, center: tuple[float, float] | None, fill_value: Fill) -> None:
        self.resample = _warping_mode(resample, "resample")
        self.expand = flag(expand, "expand")
        if center is not None and not (isinstance(center, tuple) and len(center) == 2):
            raise error(ValueError, f"the 'center' needs to be a 2-tuple, (x, y), but got {center!r}.")
        self.center = center and (check.number(center[0], "center"), check.number(center[1], "center"))
        self.fill_value = check.fill_colour(fill_value)

    def _angle(self) -> float:
        raise NotImplementedError

    def _on_array(self, image: np.ndarray, /) -> Any:
        height, width = size = check.extent(image, self)
        angle = math.radians(*_single(self._angle()))
        cos, sin, shift = math.cos(angle), math.sin(angle), (0.0, 0.0)
        if self.expand:
            down, across = _single(abs(width * sin) + abs(height * cos), abs(width * cos) + abs(height * sin))
            size, shift = (round(down), round(across)), ((across - width) / 2, (down - height) / 2)
        matrix = _about(self.center or ((width - 1) / 2, (height - 1) / 2), (cos, sin, -sin, cos), shift)
        return _warped(self, image, _inverse(matrix), self.resample, self.fill_value, size)


class Rotate(_Rotation):
    """Turns anticlockwise by `degrees` around `center`, which is (x, y). With `expand`, no corner is cut off."""

    def __init__(
        self,
        degrees: float,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: tuple[float, float] | None = None,
        fill_value: Fill = 0,
    ) -> None:
        self.degrees = check.number(degrees, "degrees")
        self._set_up(resample, expand, center, fill_value)

    def _angle(self) -> float:
        return self.degrees


class RandomRotation(_Rotation):
    """`Rotate` by an angle drawn from a (min, max), or from (-degrees, degrees)."""

    def __init__(
        self,
        degrees: float | Sequence[float],
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: tuple[float, float] | None = None,
        fill_value: Fill = 0,
    ) -> None:
        low, high = self.degrees = _angles(degrees, "degrees")
        if resample is Inter.ANTIALIAS and center is None and low == high and low % 90 == 0:
            resample = Inter.NEAREST  # whole pixels move, so no filter is needed
        self._set_up(resample, expand, center, fill_value)

    def _angle(self) -> float:
        return _seeds.generator().uniform(*self.degrees)

    def _on_pil(self, image: Image, /) -> Image:
        resample, colour = check.pillow_filter(self.resample, self), check.pillow_fill(self.fill_value, image)
        return image.rotate(self._angle(), resample, self.expand, self.center, fillcolor=colour)


def _affine(
    operation: Affine | RandomAffine, image: Any, degrees: float, shift: Sequence[float], scale: float,
    shear: Sequence[float],
) -> Any:  # fmt: skip
    """`shift` is a share of the width and of the height."""
    height, width = check.extent(image, operation)
    turn, along_x, along_y = map(math.radians, (degrees, *shear))
    shift = (shift[0] * width, shift[1] * height)
    if isinstance(image, np.ndarray):
        cos, sin = math.cos(turn - along_y) / math.cos(along_y), math.sin(turn - along_y) / math.cos(along_y)
        linear = (cos, -cos * math.tan(along_x) - math.sin(turn), sin, -sin * math.tan(along_x) + math.cos(turn))
        centre = ((width - 1) / 2, (height - 1) / 2)
        matrix = _single(*_about(centre, _single(*(scale * each for each in linear)), shift))
    else:  # MindSpore shears a PIL image by turning each axis
        x_turn, y_turn = turn + along_y, turn + along_x
        linear = (math.cos(x_turn), -math.sin(y_turn), math.sin(x_turn), math.cos(y_turn))
        centre = ((width + 1) / 2, (height + 1) / 2)
        matrix = _about(centre, [scale * each for each in linear], [round(each) for each in shift])
    return _warped(operation, image, _inverse(matrix), operation.resample, operation.fill_value)


class Affine(ImageTensorOperation):
    """Shears, scales and turns clockwise around the centre, and shifts by `translate`, a share of (width, height).

    `shear` is an angle along x, or one along each of x and y.
    """

    def __init__(
        self,
        degrees: float,
        translate: Sequence[float],
        scale: float,
        shear: float | Sequence[float],
        resample: Inter = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        self.degrees = check.number(degrees, "degrees", -180, 180)
        self.translate = [check.number(n, "translate", -1.0, 1.0) for n in check.items(translate, "translate", 2)]
        self.scale = check.number(scale, "scale", 0)
        if self.scale == 0:
            raise error(ValueError, "the 'scale' must be greater than 0, but got 0.")
        angles = check.items(shear, "shear", 2) if isinstance(shear, (list, tuple)) else (shear, 0)
        self.shear = [check.number(angle, "shear", -180, 180) for angle in angles]
        self.resample = _warping_mode(resample, "resample")
        self.fill_value = check.fill_colour(fill_value)

    def _on_array(self, image: np.ndarray, /) -> Any:
        return _affine(self, image, self.degrees, self.translate, self.scale, self.shear)


class RandomAffine(ImageTensorOperation):
    """`Affine` with each of its numbers drawn from a (min, max).

    One number for `degrees` or `shear` reaches that far to both sides. `translate` and `shear` are a range for x, or
    one for x followed by one for y. For a PIL image, two numbers in `translate` are the most along x and along y.
    """

    def __init__(
        self,
        degrees: float | Sequence[float],
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: float | Sequence[float] | None = None,
        resample: Inter = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        self.degrees = _angles(degrees, "degrees")
        shifts = (0, 0) if translate is None else check.items(translate, "translate", 2, 4)
        self.translate = [check.number(each, "translate", -1.0, 1.0) for each in shifts]
        self.scale = (1.0, 1.0) if scale is None else check.interval(scale, "scale", 0)
        if self.scale[1] == 0:
            raise error(ValueError, f"the 'scale' must be greater than 0, but got {scale}.")
        if isinstance(shear, (list, tuple)):
            both = (*check.items(shear, "shear", 2, 4), 0, 0)
            self.shear = (check.interval(both[:2], "shear"), check.interval(both[2:4], "shear"))
        else:
            self.shear = (_angles(0 if shear is None else shear, "shear"), (0, 0))
        self.resample = _warping_mode(resample, "resample")
        self.fill_value = check.fill_colour(fill_value)

    def _apply(self, image: Any, shifts: Sequence[float]) -> Any:
        uniform = _seeds.generator().uniform
        shift, shear = (uniform(*shifts[:2]), uniform(*shifts[2:4])), [uniform(*each) for each in self.shear]
        return _affine(self, image, uniform(*self.degrees), shift, uniform(*self.scale), shear)

    def _on_array(self, image: np.ndarray, /) -> Any:
        return self._apply(image, [*self.translate, 0, 0])

    def _on_pil(self, image: Image, /) -> Any:
        x, y = self.translate[:2]
        return self._apply(image, self.translate if len(self.translate) == 4 else [-x, x, -y, y])


def _perspective(operation: Perspective | RandomPerspective, image: Any, start: _Points, end: _Points) -> Any:
    equations = [
        row
        for (u, v), (x, y) in zip(start, end, strict=True)
        for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])
    ]
    try:
        inverse = np.linalg.solve(np.array(equations, float), np.ravel(start))
    except np.linalg.LinAlgError:
        inverse = np.linalg.lstsq(np.array(equations, float), np.ravel(start), rcond=None)[0]
    return _warped(operation, image, [*inverse.tolist(), 1.0], operation.interpolation, (0, 0, 0))


def _corners(points: object, name: str) -> list[list[int]]:
    return [
        [check.integer(each, name, -(2**31)) for each in check.items(point, f"{name}[{number}]", 2)]
        for number, point in enumerate(check.items(points, name, 4))
    ]


class Perspective(ImageTensorOperation):
    """Moves four (x, y) points to four others, and the rest of the image with them."""

    def __init__(self, start_points: _Points, end_points: _Points, interpolation: Inter = Inter.BILINEAR) -> None:
        self.start_points = _corners(start_points, "start_points")
        self.end_points = _corners(end_points, "end_points")
        self.interpolation = _warping_mode(interpolation, "interpolation")

    def _on_array(self, image: np.ndarray, /) -> Any:
        return _perspective(self, image, self.start_points, self.end_points)

    def _on_pil(self, image: Image, /) -> Any:
        return _perspective(self, image, self.start_points, self.end_points)


class RandomPerspective(ImageTensorOperation):
    """With probability `prob`, moves a PIL image's corners inwards by up to `distortion_scale` of half its size."""

    _python_style = True

    def __init__(self, distortion_scale: float = 0.5, prob: float = 0.5, interpolation: Inter = Inter.BICUBIC) -> None:
        self.distortion_scale = check.number(distortion_scale, "distortion_scale", 0.0, 1.0)
        self.prob = check.number(prob, "prob", 0.0, 1.0)
        self.interpolation = _warping_mode(interpolation, "interpolation")

    def _on_pil(self, image: Image, /) -> Any:
        random = _seeds.generator()
        if random.random() >= self.prob:
            return image

        def inwards(edge: int, length: int) -> int:
            return abs(edge - random.randint(0, int(self.distortion_scale * length / 2)))

        right, bottom = image.width - 1, image.height - 1
        start = [(0, 0), (right, 0), (right, bottom), (0, bottom)]
        return _perspective(self, image, start, [(inwards(x, image.width), inwards(y, image.height)) for x, y in start])
