"""The options of audio transforms, and the matrices of filter banks."""

import math
from enum import Enum
from typing import Annotated

import numpy as np

from sorus import _core
from sorus._compat.missing import missing_names
from sorus.common.dtype import float32
from sorus.common.tensor import Tensor
from sorus.dataset._declared import Count, NonNegative, Size, checked, require
from sorus.dataset.audio._base import counting, evenly


class BorderType(str, Enum):
    """How a signal continues past its ends. SYMMETRIC repeats the last sample, and REFLECT does not."""

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


class DensityFunction(str, Enum):
    """The distribution of dither: triangular, rectangular or Gaussian."""

    TPDF = "TPDF"
    RPDF = "RPDF"
    GPDF = "GPDF"


class FadeShape(str, Enum):
    """The curve of a fade."""

    QUARTER_SINE = "quarter_sine"
    HALF_SINE = "half_sine"
    LINEAR = "linear"
    LOGARITHMIC = "logarithmic"
    EXPONENTIAL = "exponential"


class GainType(str, Enum):
    """The unit of a gain."""

    AMPLITUDE = "amplitude"
    POWER = "power"
    DB = "db"


class Interpolation(str, Enum):
    """How a delay line is read between samples."""

    LINEAR = "linear"
    QUADRATIC = "quadratic"


class MelType(str, Enum):
    """The formula for mels. Slaney's is linear below 1 kHz."""

    HTK = "htk"
    SLANEY = "slaney"


class Modulation(str, Enum):
    """The wave that sweeps a delay."""

    SINUSOIDAL = "sinusoidal"
    TRIANGULAR = "triangular"


class NormMode(str, Enum):
    """Whether a cosine transform is orthonormal."""

    ORTHO = "ortho"
    NONE = "none"


class NormType(str, Enum):
    """Whether mel filters have equal areas (SLANEY) or equal heights."""

    SLANEY = "slaney"
    NONE = "none"


class ResampleMethod(str, Enum):
    """The window of the resampling filter: Hann's or Kaiser's."""

    SINC_INTERPOLATION = "sinc_interpolation"
    KAISER_WINDOW = "kaiser_window"


class ScaleType(str, Enum):
    """What the values of a spectrogram measure."""

    POWER = "power"
    MAGNITUDE = "magnitude"


class WindowType(str, Enum):
    """The taper of each frame."""

    BARTLETT = "bartlett"
    BLACKMAN = "blackman"
    HAMMING = "hamming"
    HANN = "hann"
    KAISER = "kaiser"


# Slaney's scale has 15 mels up to 1 kHz, and then 27 for each factor of 6.4.
_KNEE_HERTZ, _KNEE_MELS, _LOG_STEP = 1000.0, 15.0, math.log(6.4) / 27


def _mel_corners(f_min: float, f_max: float, count: int, scale: MelType) -> Tensor:
    """Frequencies that are evenly spaced in mels."""
    if scale is MelType.HTK:
        return 700 * (_core.exp(evenly(math.log1p(f_min / 700), math.log1p(f_max / 700), count)) - 1)
    low, high = (
        _KNEE_MELS * ratio if ratio < 1 else _KNEE_MELS + math.log(ratio) / _LOG_STEP
        for ratio in (f_min / _KNEE_HERTZ, f_max / _KNEE_HERTZ)
    )
    mels = evenly(low, high, count)
    return _KNEE_HERTZ * _core.select(mels < _KNEE_MELS, mels / _KNEE_MELS, _core.exp((mels - _KNEE_MELS) * _LOG_STEP))


def _triangles(n_freqs: int, sample_rate: int, corners: Tensor) -> Tensor:
    offsets = corners - evenly(0, sample_rate / 2, n_freqs)[:, None]
    widths = corners[1:] - corners[:-1]
    return _core.maximum(_core.minimum(-offsets[:, :-2] / widths[:-1], offsets[:, 2:] / widths[1:]), 0)


def _check_bank(n_freqs: int, f_min: float, f_max: float, sample_rate: int) -> None:
    checked(n_freqs, "n_freqs", Count)
    checked(sample_rate, "sample_rate", Size)
    top_frequency(
        checked(f_min, "f_min", Annotated[float, "(-700, 16777216]"]), checked(f_max, "f_max", NonNegative), sample_rate
    )


def top_frequency(f_min: float, f_max: float | None, sample_rate: int) -> float:
    top = sample_rate // 2 if f_max is None else f_max
    name = "half the 'sample_rate'" if f_max is None else "the 'f_max'"
    require(f_min < top, f"the 'f_min' must be less than {name}, but got {f_min} and {top}.")
    return top


def _as_matrix(x: Tensor) -> np.ndarray:
    return _core.cast(x, float32).asnumpy()


def create_dct(n_mfcc: int, n_mels: int, norm: NormMode = NormMode.NONE) -> np.ndarray:
    """The (n_mels, n_mfcc) matrix of the type-II cosine transform."""
    orders, bands = counting(checked(n_mfcc, "n_mfcc", Size)), counting(checked(n_mels, "n_mels", Size))
    basis = _core.cos((bands[:, None] + 0.5) * orders * (math.pi / n_mels))
    if checked(norm, "norm", NormMode) is NormMode.NONE:
        return _as_matrix(2 * basis)
    return _as_matrix(basis * _core.sqrt(_core.minimum(orders + 1, 2) / n_mels))


def linear_fbanks(n_freqs: int, f_min: float, f_max: float, n_filter: int, sample_rate: int) -> np.ndarray:
    """Triangular filters evenly spaced in hertz, as a (n_freqs, n_filter) matrix."""
    _check_bank(n_freqs, checked(f_min, "f_min", NonNegative), f_max, sample_rate)
    return _as_matrix(_triangles(n_freqs, sample_rate, evenly(f_min, f_max, checked(n_filter, "n_filter", Size) + 2)))


def melscale_fbanks(
    n_freqs: int,
    f_min: float,
    f_max: float,
    n_mels: int,
    sample_rate: int,
    norm: NormType = NormType.NONE,
    mel_type: MelType = MelType.HTK,
) -> np.ndarray:
    """Triangular filters evenly spaced in mels, as a (n_freqs, n_mels) matrix."""
    _check_bank(n_freqs, f_min, f_max, sample_rate)
    corners = _mel_corners(f_min, f_max, checked(n_mels, "n_mels", Size) + 2, checked(mel_type, "mel_type", MelType))
    bank = _triangles(n_freqs, sample_rate, corners)
    if checked(norm, "norm", NormType) is NormType.SLANEY:
        bank = bank * 2 / (corners[2:] - corners[:-2])
    return _as_matrix(bank)


__all__ = [
    "BorderType", "DensityFunction", "FadeShape", "GainType", "Interpolation", "MelType", "Modulation", "NormMode",
    "NormType", "ResampleMethod", "ScaleType", "WindowType", "create_dct", "linear_fbanks", "melscale_fbanks",
]  # fmt: skip
__getattr__ = missing_names(__name__)
