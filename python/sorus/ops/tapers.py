"""Window functions, which taper a stretch of a signal.

A periodic window is the symmetric one that is one longer, without its last element: the form for spectral analysis.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import Type, float32, float64, require_dtype
from sorus.ops._arguments import as_int, as_number

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _window(shape: Callable[[Tensor], Tensor], length: int | Tensor, periodic: bool, dtype: Type | None) -> Tensor:
    """Samples `shape`, whose domain is [-1, 1]."""
    count = as_int(length, "window_length", at_least=0)
    if not isinstance(periodic, bool):
        raise error(TypeError, f"the 'periodic' must be a bool, but got {periodic!r}.")
    result = float32 if dtype is None else require_dtype(dtype)
    if not result.is_floating_point:
        raise error(TypeError, f"the 'dtype' must be a floating-point one, but got {result}.")
    if count <= 1:
        return _core.full((count,), 1, result)
    span = count if periodic else count - 1
    return _core.cast(shape(_core.arange(-span, 2 * count - span, 2, float64) / span), result)


def bartlett_window(window_length: int | Tensor, periodic: bool = True, *, dtype: Type | None = None) -> Tensor:
    """A triangle, in float32 unless told otherwise."""
    return _window(lambda x: 1 - _core.abs(x), window_length, periodic, dtype)


def blackman_window(window_length: int | Tensor, periodic: bool = True, *, dtype: Type | None = None) -> Tensor:
    """Blackman's sum of two cosines and a constant, in float32 unless told otherwise."""

    def shape(x: Tensor) -> Tensor:
        return 0.42 + 0.5 * _core.cos(math.pi * x) + 0.08 * _core.cos(2 * math.pi * x)

    return _window(shape, window_length, periodic, dtype)


def hamming_window(
    window_length: int | Tensor,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: Type | None = None,
) -> Tensor:
    """One period of `alpha - beta * cos`, in float32 unless told otherwise."""
    level, swing = as_number(alpha, "alpha"), as_number(beta, "beta")
    return _window(lambda x: level + swing * _core.cos(math.pi * x), window_length, periodic, dtype)


def hann_window(window_length: int | Tensor, periodic: bool = True, *, dtype: Type | None = None) -> Tensor:
    """One period of a cosine that rises from 0 to 1 and falls again, in float64 unless told otherwise."""
    return hamming_window(window_length, periodic, 0.5, 0.5, dtype=dtype or float64)


def kaiser_window(
    window_length: int | Tensor, periodic: bool = True, beta: float = 12.0, *, dtype: Type | None = None
) -> Tensor:
    """Kaiser's window, which a larger `beta` narrows, in float64 unless told otherwise."""

    def shape(x: Tensor) -> Tensor:
        peak = _core.full((), abs(as_number(beta, "beta")), float64)
        height = peak * _core.sqrt(1 - x * x)
        return _core.bessel_i0e(height) / _core.bessel_i0e(peak) * _core.exp(height - peak)

    return _window(shape, window_length, periodic, dtype or float64)


__all__ = ["bartlett_window", "blackman_window", "hamming_window", "hann_window", "kaiser_window"]
