"""Checks of the numbers and ranges that transforms take."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from sorus._errors import describe, error
from sorus.dataset._checks import INT32_MAX

_Kind = TypeVar("_Kind")
# The last whole number up to which float32 has them all.
LARGEST = 2**24


def instance(value: object, name: str, kind: type[_Kind]) -> _Kind:
    if not isinstance(value, kind):
        raise error(TypeError, f"the '{name}' must be of type {kind.__name__}, but got {describe(value)}.")
    return value


def bounded(value: Any, name: str, least: float = 0, most: float = LARGEST, ends: str = "[]") -> float:
    """A number in an interval, whose `ends` are brackets or parentheses."""
    if isinstance(value, bool) or not isinstance(value, (int, float, np.integer, np.floating)):
        raise error(TypeError, f"the '{name}' must be a number, but got {describe(value)}.")
    if not least <= value <= most or (ends[0] == "(" and value == least) or (ends[1] == ")" and value == most):
        interval = f"{ends[0]}{least}, {most}{ends[1]}"
        raise error(ValueError, f"the '{name}' is not within the required interval of {interval}: got {value}.")
    return float(value)


def integer(value: object, name: str, least: int = 0, most: int = INT32_MAX) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)):
        raise error(TypeError, f"the '{name}' must be an int, but got {value!r}.")
    bounded(value, name, least, most)
    return int(value)


def probability(value: object, name: str = "prob") -> float:
    return bounded(value, name, 0.0, 1.0)


def bounds(value: Any, name: str, least: float = 0, most: float = LARGEST, ends: str = "[]") -> tuple[float, float]:
    """A (min, max) pair."""
    if not isinstance(value, (tuple, list)):
        raise error(TypeError, f"the '{name}' must be a tuple or a list (min, max), but got {describe(value)}.")
    if len(value) != 2:
        raise error(_LengthError, f"the '{name}' must be a sequence of two numbers (min, max), but got {value}.")
    low, high = (bounded(each, name, least, most, ends) for each in value)
    if low > high:
        raise error(ValueError, f"the '{name}' must be in (min,max) order, but got {value}.")
    return low, high


def levels(value: Any, name: str) -> tuple[float, float, float]:
    """A colour, given as one level or three."""
    three = value if isinstance(value, (tuple, list)) else (value,) * 3
    if len(three) != 3:
        raise error(_LengthError, f"the '{name}' must be a single number or a 3-tuple, but got {value}.")
    red, green, blue = (bounded(each, name, 0, 255) for each in three)
    return red, green, blue


class _LengthError(TypeError, ValueError):
    """A sequence of the wrong length. MindSpore raises either base class, depending on the transform."""
