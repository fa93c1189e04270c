"""Changes of sample rate, of tempo and of pitch."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np

from sorus import _core, ops
from sorus.common.dtype import Type, float64, int64
from sorus.common.tensor import Tensor
from sorus.dataset._declared import Positive, Real, Size, require
from sorus.dataset.audio._base import Computed, counting, evenly, frames, with_length, zero_padded
from sorus.dataset.audio._spectra import COMPLEX_SPECTROGRAM, Framed, as_complex
from sorus.dataset.audio.utils import ResampleMethod, WindowType


@lru_cache(maxsize=16)
def _sinc_taps(
    old: int, new: int, crossings: int, rolloff: float, beta: float | None, dtype: Type
) -> tuple[Tensor, Tensor, int]:
    """For each of the `new` samples that replace `old` ones: which it reads, and their weights. Then the margin."""
    cutoff = min(old, new) * rolloff / old
    margin = math.ceil(crossings / cutoff)
    moments = counting(new)[:, None] * old / new
    sources = _core.floor(moments) + counting(2 * margin + 1)
    phases = ops.clamp((sources - margin - moments) * cutoff, -crossings, crossings)
    if beta is None:
        window = ops.square(_core.cos(phases * (math.pi / 2 / crossings)))
    else:
        window = ops.i0(beta * _core.sqrt(1 - ops.square(phases / crossings))) / ops.i0(Tensor(beta, float64))
    return _core.cast(sources, int64), _core.cast(ops.sinc(phases) * window * cutoff, dtype), margin


@dataclass(eq=False)
class Resample(Computed):
    """Changes the sample rate through a windowed sinc of `lowpass_filter_width` zero crossings on each side.

    The rates are rounded down to whole numbers. `rolloff` is the share of the Nyquist frequency that is kept.
    """

    orig_freq: Annotated[float, "[1, 16777216]"] = 16000
    new_freq: Annotated[float, "[1, 16777216]"] = 16000
    resample_method: ResampleMethod = ResampleMethod.SINC_INTERPOLATION
    lowpass_filter_width: Size = 6
    rolloff: Annotated[float, "(0, 1]"] = 0.99
    beta: Real | None = None

    def _compute(self, x: Tensor) -> Tensor:
        common = math.gcd(int(self.orig_freq), int(self.new_freq))
        old, new = int(self.orig_freq) // common, int(self.new_freq) // common
        if old == new:
            return _core.copy(x)
        beta = 14.769656459379492 if self.beta is None else self.beta
        is_kaiser = self.resample_method is ResampleMethod.KAISER_WINDOW
        sources, weights, margin = _sinc_taps(
            old, new, self.lowpass_filter_width, self.rolloff, beta if is_kaiser else None, x.dtype
        )
        length = x.shape[-1]
        blocks = frames(zero_padded(x, margin, margin + -length % old), old + 2 * margin, old)
        resampled = _core.blend(blocks, sources, weights, blocks.ndim - 1).reshape(*x.shape[:-1], -1)
        return resampled[..., : -(-length * new // old)]


def _stretched(spectra: Tensor, rate: float, advance: Tensor) -> Tensor:
    """Complex spectra at `rate` times the tempo. `advance` is the phase that each frequency gains in a hop."""
    if rate == 1:
        return spectra
    moments = counting(math.ceil(spectra.shape[-1] / rate)) * rate
    before = _core.cast(moments, int64)
    padded = zero_padded(spectra, 0, 2)
    early, late = (_core.gather(padded, [before + step], spectra.ndim - 1) for step in (0, 1))
    first, second = _core.cast(ops.angle(early), float64), _core.cast(ops.angle(late), float64)
    gains = second - first - advance
    gains = gains - math.tau * _core.round(gains / math.tau) + advance
    phases = _core.cumsum(_core.concat([first[..., :1], gains[..., :-1]], -1), -1) % math.tau
    magnitudes = _core.abs(early)
    magnitudes = magnitudes + _core.cast(moments % 1, magnitudes.dtype) * (_core.abs(late) - magnitudes)
    return ops.polar(magnitudes, _core.cast(phases, magnitudes.dtype))


def _stretched_pairs(x: Tensor, rate: float, advance: Tensor) -> Tensor:
    """At a rate of 1, MindSpore gives exactly one leading axis."""
    return x.reshape(-1, *x.shape[-3:]) if rate == 1 else ops.view_as_real(_stretched(as_complex(x), rate, advance))


@dataclass(eq=False)
class PhaseVocoder(Computed):
    """Speeds a complex spectrogram up by `rate`. `phase_advance`, of shape (freq, 1), is each bin's gain in a hop."""

    _axes = COMPLEX_SPECTROGRAM

    rate: Positive
    phase_advance: np.ndarray

    def _prepare(self) -> None:
        dtype = self.phase_advance.dtype
        require(dtype.kind in "iuf", f"the 'phase_advance' must hold real numbers, but got {dtype}.", RuntimeError)

    def _compute(self, x: Tensor) -> Tensor:
        wanted, given = (x.shape[-3], 1), self.phase_advance.shape
        require(given == wanted, f"the 'phase_advance' must have the shape {wanted}, but got {given}.", RuntimeError)
        return _stretched_pairs(x, self.rate, Tensor(self.phase_advance, float64))


@dataclass(eq=False)
class TimeStretch(Computed):
    """Speeds a complex spectrogram up by `fixed_rate`, at the same pitch. `hop_length` defaults to `n_freq - 1`."""

    _axes = COMPLEX_SPECTROGRAM

    hop_length: Size | None = None
    n_freq: Size = 201
    fixed_rate: Positive | None = None

    def _compute(self, x: Tensor) -> Tensor:
        bins = x.shape[-3]
        require(
            bins <= self.n_freq, f"the 'n_freq' is {self.n_freq}, but the input has {bins} frequencies.", RuntimeError
        )
        advance = evenly(0, math.pi * (self.hop_length or self.n_freq - 1), self.n_freq)[:bins, None]
        return _stretched_pairs(x, self.fixed_rate or 1, advance)


@dataclass(eq=False)
class PitchShift(Framed):
    """Raises the pitch by `n_steps`, of which an octave has `bins_per_octave`, and keeps the length."""

    sample_rate: Size
    n_steps: int
    bins_per_octave: int = 12
    n_fft: Size = 512
    win_length: Size | None = None
    hop_length: Size | None = None
    window: WindowType = WindowType.HANN

    def _prepare(self) -> None:
        require(self.bins_per_octave, "the 'bins_per_octave' must not be 0.")
        octaves = self.n_steps / self.bins_per_octave
        require(abs(octaves) <= 16, f"the shift must be at most 16 octaves, but got {octaves}.")
        self._frame_by(self.window, 4)

    def _compute(self, x: Tensor) -> Tensor:
        framing, rate = self._framing, 2 ** (-self.n_steps / self.bins_per_octave)
        spectra = _stretched(framing.analyse(x), rate, evenly(0, math.pi * framing.hop, framing.bins)[:, None])
        stretched = framing.synthesise(spectra, max(round(x.shape[-1] / rate), 1))
        return with_length(Resample(max(self.sample_rate / rate, 1), self.sample_rate)._compute(stretched), x.shape[-1])
