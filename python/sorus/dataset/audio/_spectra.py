"""Short-time Fourier transforms, and the way back from them. Spectrograms are (..., freq, time)."""

import math
from dataclasses import dataclass
from functools import lru_cache

from sorus import _core, ops
from sorus.common.dtype import Type, float64
from sorus.common.tensor import Tensor
from sorus.dataset._declared import Count, NonNegative, Positive, Size, require
from sorus.dataset.audio._base import Computed, evenly, frames, places, random_key, with_length, zero_padded
from sorus.dataset.audio.utils import BorderType, WindowType

COMPLEX_SPECTROGRAM = ("freq", "time", "complex=2")


@lru_cache(maxsize=32)
def taper(window: WindowType, length: int, size: int, dtype: Type) -> Tensor:
    """A periodic window of `length` values in the middle of `size`."""
    values = getattr(ops, f"{window.value}_window")(length, dtype=float64)
    return _core.cast(zero_padded(values, (size - length) // 2, (size - length + 1) // 2), dtype)


def bordered(x: Tensor, margin: int, mode: BorderType) -> Tensor:
    """The last axis, continued by `margin` on both sides."""
    if mode is BorderType.CONSTANT:
        return zero_padded(x, margin, margin)
    length = x.shape[-1]
    outside = _core.stack([places(margin) - margin, places(margin) + length], 0)
    if mode is BorderType.EDGE or length == 1:
        inside = ops.clamp(outside, 0, length - 1)
    else:
        repeats_end = int(mode is BorderType.SYMMETRIC)
        period = 2 * (length - 1 + repeats_end)
        inside = _core.minimum(outside % period, period - repeats_end - outside % period)
    ends = _core.gather(x, [inside], x.ndim - 1)
    return _core.concat([ends[..., 0, :], x, ends[..., 1, :]], -1)


def as_complex(pairs: Tensor) -> Tensor:
    return _core.make_complex(pairs[..., 0], pairs[..., 1])


class Framed(Computed):
    """A transform that cuts a signal into tapered frames."""

    def _prepare(self) -> None:
        self._frame_by(getattr(self, "window_type", None) or self.window, 2)  # type: ignore[attr-defined]

    def _frame_by(self, window: WindowType, hops_per_window: int) -> None:
        arguments = vars(self)
        size: int = arguments["n_fft"]
        length = arguments["win_length"] = arguments["win_length"] or size
        require(length <= size, f"the 'win_length' must not exceed the 'n_fft', but got {length} and {size}.")
        hop = arguments["hop_length"] = arguments["hop_length"] or max(length // hops_per_window, 1)
        border = arguments.get("pad_mode", BorderType.REFLECT) if arguments.get("center", True) else None
        self._framing = Framing(size, length, hop, window, border, arguments.get("onesided", True))


@dataclass(frozen=True)
class Framing:
    size: int
    window_length: int
    hop: int
    window: WindowType
    border: BorderType | None
    onesided: bool

    @property
    def bins(self) -> int:
        return self.size // 2 + 1 if self.onesided else self.size

    def taper(self, dtype: Type) -> Tensor:
        return taper(self.window, self.window_length, self.size, dtype)

    def norm(self) -> float:
        return float(_core.sqrt(ops.square(self.taper(float64)).sum()))

    def analyse(self, x: Tensor, scale: float = 1.0) -> Tensor:
        """Complex spectra, as (..., freq, time)."""
        length = x.shape[-1]
        x = x if self.border is None else bordered(x, self.size // 2, self.border)
        require(self.size <= x.shape[-1], f"the 'n_fft' of {self.size} exceeds the {length} samples.", RuntimeError)
        tapered = frames(x, self.size, self.hop) * self.taper(x.dtype)
        return _core.swap_axes(_core.fourier(tapered, -1, self.size, self.bins, scale, False, False), -1, -2)

    def synthesise(self, spectra: Tensor, length: int | None) -> Tensor:
        """The signal whose spectra are nearest to these, by overlapping and adding."""
        *leading, bins, count = spectra.shape
        message = f"an 'n_fft' of {self.size} needs {self.bins} frequencies, but the input has {bins}."
        require(bins == self.bins, message, RuntimeError)
        pieces = ops.irfft(_core.swap_axes(spectra[..., : self.size // 2 + 1, :], -1, -2), self.size)
        window, total = self.taper(pieces.dtype), self.size + self.hop * (count - 1)
        targets = (places(count)[:, None] * self.hop + places(self.size)).reshape(-1)

        def overlapped(parts: Tensor) -> Tensor:
            rows = parts.reshape(-1, count * self.size)
            sums = _core.scatter(_core.full((rows.shape[0], total), 0, rows.dtype), [targets], rows, 1, "add")
            margin = 0 if self.border is None else self.size // 2
            return sums[:, margin : margin + length if length else total - margin]

        weights = overlapped(_core.broadcast_to(window * window, (count, self.size)))
        signal = _core.select(weights > 1e-11, overlapped(pieces * window) / weights, 0)
        signal = with_length(signal, length) if length else signal
        return signal.reshape(*leading, signal.shape[-1])


def raised(magnitudes: Tensor, power: float) -> Tensor:
    return magnitudes if power == 1 else magnitudes**power


@dataclass(eq=False)
class Spectrogram(Framed):
    """The magnitudes of each frame's spectrum, raised to `power`. With a `power` of 0, (real, imaginary) pairs.

    `win_length` defaults to `n_fft`, and `hop_length` to half of that. `pad` adds zeros at both ends.
    """

    n_fft: Size = 400
    win_length: Size | None = None
    hop_length: Size | None = None
    pad: Count = 0
    window: WindowType = WindowType.HANN
    power: NonNegative = 2.0
    normalized: bool = False
    center: bool = True
    pad_mode: BorderType = BorderType.REFLECT
    onesided: bool = True

    def _compute(self, x: Tensor) -> Tensor:
        scale = 1 / self._framing.norm() if self.normalized else 1.0
        spectra = self._framing.analyse(zero_padded(x, self.pad, self.pad), scale)
        if self.power == 0:
            return ops.view_as_real(spectra)
        return raised(ops.square(_core.real(spectra)) + ops.square(_core.imag(spectra)), self.power / 2)


@dataclass(eq=False)
class InverseSpectrogram(Framed):
    """The waveform behind a `Spectrogram` that had these arguments and a `power` of 0."""

    _axes = COMPLEX_SPECTROGRAM

    length: Count | None = None
    n_fft: Size = 400
    win_length: Size | None = None
    hop_length: Size | None = None
    pad: Count = 0
    window: WindowType = WindowType.HANN
    normalized: bool = False
    center: bool = True
    pad_mode: BorderType = BorderType.REFLECT
    onesided: bool = True

    def _compute(self, x: Tensor) -> Tensor:
        spectra = as_complex(x * self._framing.norm() if self.normalized else x)
        if not self.length:
            return self._framing.synthesise(spectra, None)
        return self._framing.synthesise(spectra, self.length + 2 * self.pad)[..., self.pad : self.pad + self.length]


@dataclass(eq=False)
class GriffinLim(Framed):
    """A waveform for a spectrogram of magnitudes raised to `power`, whose phases it finds in `n_iter` rounds."""

    _axes = ("freq", "time")

    n_fft: Size = 400
    n_iter: Size = 32
    win_length: Count | None = None
    hop_length: Count | None = None
    window_type: WindowType = WindowType.HANN
    power: Positive = 2.0
    momentum: NonNegative = 0.99
    length: Count | None = None
    rand_init: bool = True

    def _compute(self, x: Tensor) -> Tensor:
        framing, magnitudes, count = self._framing, raised(x, 1 / self.power), x.shape[-1]
        require(count > 1 or self.length, "the input needs two frames or more, but has one.", RuntimeError)
        message = f"the 'n_fft' must be less than the 'length', but got {self.n_fft} and {self.length}."
        require(not self.length or self.n_fft < self.length, message, RuntimeError)
        turns = _core.uniform(x.shape, x.dtype, random_key()) if self.rand_init else ops.zeros_like(x)
        spectra = ops.polar(magnitudes, turns * math.tau)
        previous = ops.zeros_like(spectra)
        push = self.momentum / (1 + 2 * self.momentum)  # as in MindSpore: the paper's would be m / (1 + m)
        for _ in range(self.n_iter):
            rebuilt = with_length(framing.analyse(framing.synthesise(spectra, self.length)), count)
            heading, previous = rebuilt - previous * push, rebuilt
            spectra = heading * (magnitudes / (_core.abs(heading) + 1e-16))
        return framing.synthesise(spectra, self.length)


@dataclass(eq=False)
class SpectralCentroid(Framed):
    """The mean frequency of each frame in hertz, weighted by magnitude, as (..., 1, time)."""

    sample_rate: Count
    n_fft: Size = 400
    win_length: Size | None = None
    hop_length: Size | None = None
    pad: Count = 0
    window: WindowType = WindowType.HANN

    def _compute(self, x: Tensor) -> Tensor:
        magnitudes = _core.abs(self._framing.analyse(zero_padded(x, self.pad, self.pad)))
        hertz = _core.cast(evenly(0, self.sample_rate // 2, self._framing.bins), x.dtype)
        return (hertz[:, None] * magnitudes).sum(-2, keepdims=True) / magnitudes.sum(-2, keepdims=True)


@dataclass(eq=False)
class Angle(Computed):
    """The phases of (real, imaginary) pairs."""

    _axes = ("complex=2",)

    def _compute(self, x: Tensor) -> Tensor:
        return ops.angle(as_complex(x))


@dataclass(eq=False)
class ComplexNorm(Computed):
    """The magnitudes of (real, imaginary) pairs, raised to `power`."""

    _axes = ("complex=2",)

    power: NonNegative = 1.0

    def _compute(self, x: Tensor) -> Tensor:
        return raised(ops.square(x).sum(-1), self.power / 2)


@dataclass(eq=False)
class Magphase(Computed):
    """Two columns: what `ComplexNorm` and `Angle` give."""

    _axes = ("complex=2",)

    power: NonNegative = 1.0

    def _compute(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return ComplexNorm(self.power)._compute(x), Angle()._compute(x)
