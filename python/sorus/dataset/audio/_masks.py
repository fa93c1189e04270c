"""Masks over bands of a (..., freq, time) spectrogram."""

from dataclasses import dataclass
from typing import Annotated

from sorus import _core
from sorus.common.dtype import float64
from sorus.common.tensor import Tensor
from sorus.dataset._declared import Count, NonNegative, Real, Size, require
from sorus.dataset.audio._base import Computed, counting, random_key

Axis = Annotated[int, "[1, 2]"]


class _Mask(Computed):
    _axes = ("freq", "time")


def _masked(x: Tensor, axis: int, start: int | None, width: int, value: float) -> Tensor:
    """`axis` is 1 for frequency and 2 for time. Without a `start`, each spectrogram draws a band up to `width` wide."""
    length = x.shape[axis - 3]
    band = f"a mask of width {width}" + (f" from {start}" if start else "")
    message = f"{band} does not fit the {length} {'frequencies' if axis == 1 else 'frames'} of the input."
    require((start or 0) + width <= length, message, RuntimeError)
    positions = counting(length)[:, None] if axis == 1 else counting(length)
    if start is not None:
        return _core.select((positions >= start) & (positions < start + width), value, x)
    draws = _core.uniform((2, *x.shape[:-2], 1, 1), float64, random_key())
    widths = _core.floor(draws[0] * (width + 1))
    starts = _core.floor(draws[1] * (length - widths + 1))
    return _core.select((positions >= starts) & (positions < starts + widths), value, x)


@dataclass(eq=False)
class FrequencyMasking(_Mask):
    """Fills `freq_mask_param` frequencies from `mask_start`, or with `iid_masks` a random band up to that wide."""

    iid_masks: bool = False
    freq_mask_param: Count = 0
    mask_start: Count = 0
    mask_value: NonNegative = 0.0

    def _compute(self, x: Tensor) -> Tensor:
        return _masked(x, 1, None if self.iid_masks else self.mask_start, self.freq_mask_param, self.mask_value)


@dataclass(eq=False)
class TimeMasking(_Mask):
    """Fills `time_mask_param` frames from `mask_start`, or with `iid_masks` a random stretch up to that long."""

    iid_masks: bool = False
    time_mask_param: Count = 0
    mask_start: Count = 0
    mask_value: NonNegative = 0.0

    def _compute(self, x: Tensor) -> Tensor:
        return _masked(x, 2, None if self.iid_masks else self.mask_start, self.time_mask_param, self.mask_value)


@dataclass(eq=False)
class MaskAlongAxis(_Mask):
    """Fills `mask_width` frequencies (`axis` 1) or frames (`axis` 2), from `mask_start`."""

    mask_start: Count
    mask_width: Size
    mask_value: Real
    axis: Axis

    def _compute(self, x: Tensor) -> Tensor:
        return _masked(x, self.axis, self.mask_start, self.mask_width, self.mask_value)


@dataclass(eq=False)
class MaskAlongAxisIID(_Mask):
    """Fills, in each spectrogram, a random band of up to `mask_param` frequencies (`axis` 1) or frames (`axis` 2)."""

    mask_param: Count
    mask_value: Real
    axis: Axis

    def _compute(self, x: Tensor) -> Tensor:
        return _masked(x, self.axis, None, self.mask_param, self.mask_value)
