"""Recursive filters. The biquads follow Bristow-Johnson's Audio EQ Cookbook, and clamp their results to [-1, 1]."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from sorus import _core
from sorus.common.tensor import Tensor
from sorus.dataset._declared import Real, checked, require
from sorus.dataset.audio._base import AudioTensorOperation, Computed, run_step

Quality = Annotated[float, "(0, 1]"]
_Polynomials: TypeAlias = tuple[Sequence[float], Sequence[float]]


class _Biquad(AudioTensorOperation):
    def _design(self) -> _Polynomials:
        """The numerator and the denominator."""
        raise NotImplementedError

    def _prepare(self) -> None:
        require(getattr(self, "sample_rate", 1), "the 'sample_rate' must not be 0.")
        self._design()

    def _step(self) -> _core.DataStep:
        b, a = self._design()
        return _core.data_linear_filter(type(self).__name__, a, b, True)


def _resonance(sample_rate: int, frequency: float, quality: float) -> tuple[float, float, list[float]]:
    """The cookbook's cos(w0) and alpha, and the denominator that most of its filters have."""
    angle = 2 * math.pi * frequency / sample_rate
    cosine, alpha = math.cos(angle), math.sin(angle) / (2 * quality)
    return cosine, alpha, [1 + alpha, -2 * cosine, 1 - alpha]


def _amplitude(gain: float) -> float:
    require(abs(gain) <= 3000, f"the 'gain' must be in [-3000, 3000] decibels, but got {gain}.")
    return math.pow(10, gain / 40)


def _shelf(sample_rate: int, frequency: float, quality: float, gain: float, side: int) -> _Polynomials:
    """`side` is 1 for the high frequencies, and -1 for the low ones."""
    cosine, alpha, _ = _resonance(sample_rate, frequency, quality)
    level = _amplitude(gain)
    slope = 2 * math.sqrt(level) * alpha

    def polynomial(sign: int) -> list[float]:
        even = level + 1 + sign * (level - 1) * cosine
        return [even + slope, -2 * (sign * (level - 1) + (level + 1) * cosine), even - slope]

    return [level * each for each in polynomial(side)], polynomial(-side)


@dataclass(eq=False)
class Biquad(_Biquad):
    """A second-order filter with the numerator `b0, b1, b2` and the denominator `a0, a1, a2`."""

    b0: Real
    b1: Real
    b2: Real
    a0: Real
    a1: Real
    a2: Real

    def _design(self) -> _Polynomials:
        require(self.a0, "the 'a0' must not be 0.")
        return [self.b0, self.b1, self.b2], [self.a0, self.a1, self.a2]


@dataclass(eq=False)
class AllpassBiquad(_Biquad):
    """Turns the phase around `central_freq`, and keeps every amplitude."""

    sample_rate: int
    central_freq: Real
    Q: Quality = 0.707

    def _design(self) -> _Polynomials:
        *_, below = _resonance(self.sample_rate, self.central_freq, self.Q)
        return below[::-1], below


@dataclass(eq=False)
class BandBiquad(_Biquad):
    """A resonator at `central_freq`. With `noise`, its gain suits unpitched sound."""

    sample_rate: int
    central_freq: Real
    Q: Quality = 0.707
    noise: bool = False

    def _design(self) -> _Polynomials:
        angle = 2 * math.pi * self.central_freq / self.sample_rate
        require(angle >= 0, f"the 'central_freq' must have the sign of the 'sample_rate', but got {self.central_freq}.")
        a2 = math.exp(-angle / self.Q)
        a1 = -4 * a2 / (1 + a2) * math.cos(angle)
        if self.noise:
            b0 = math.sqrt(max((1 + a2) ** 2 - a1**2, 0) * (1 - a2) / (1 + a2))
        else:
            b0 = math.sqrt(max(1 + a1 * math.cos(angle) / (1 + a2), 0)) * (1 - a2)
        return [b0, 0, 0], [1, a1, a2]


@dataclass(eq=False)
class BandpassBiquad(_Biquad):
    """Keeps a band around `central_freq`. Its peak gain is 1, or `Q` with `const_skirt_gain`."""

    sample_rate: int
    central_freq: Real
    Q: Quality = 0.707
    const_skirt_gain: bool = False

    def _design(self) -> _Polynomials:
        _, alpha, below = _resonance(self.sample_rate, self.central_freq, self.Q)
        peak = alpha * self.Q if self.const_skirt_gain else alpha
        return [peak, 0, -peak], below


@dataclass(eq=False)
class BandrejectBiquad(_Biquad):
    """Removes a band around `central_freq`."""

    sample_rate: int
    central_freq: Real
    Q: Quality = 0.707

    def _design(self) -> _Polynomials:
        cosine, _, below = _resonance(self.sample_rate, self.central_freq, self.Q)
        return [1, -2 * cosine, 1], below


@dataclass(eq=False)
class BassBiquad(_Biquad):
    """Raises what lies below `central_freq` by `gain` decibels."""

    sample_rate: int
    gain: Real
    central_freq: Real = 100.0
    Q: Quality = 0.707

    def _design(self) -> _Polynomials:
        return _shelf(self.sample_rate, self.central_freq, self.Q, self.gain, -1)


@dataclass(eq=False)
class TrebleBiquad(_Biquad):
    """Raises what lies above `central_freq` by `gain` decibels."""

    sample_rate: int
    gain: Real
    central_freq: Real = 3000
    Q: Quality = 0.707

    def _design(self) -> _Polynomials:
        return _shelf(self.sample_rate, self.central_freq, self.Q, self.gain, 1)


@dataclass(eq=False)
class DeemphBiquad(_Biquad):
    """Undoes the pre-emphasis of a CD (44100 Hz) or a DAT (48000 Hz)."""

    sample_rate: int

    def _design(self) -> _Polynomials:
        shelves = {44100: (5283, 0.4845, -9.477), 48000: (5356, 0.479, -9.62)}
        require(self.sample_rate in shelves, f"the 'sample_rate' must be 44100 or 48000, but got {self.sample_rate}.")
        frequency, slope, gain = shelves[self.sample_rate]
        level = _amplitude(gain)
        return _shelf(self.sample_rate, frequency, ((level + 1 / level) * (1 / slope - 1) + 2) ** -0.5, gain, 1)


@dataclass(eq=False)
class EqualizerBiquad(_Biquad):
    """Raises a band around `center_freq` by `gain` decibels."""

    sample_rate: int
    center_freq: Real
    gain: Real
    Q: Quality = 0.707

    def _design(self) -> _Polynomials:
        level = _amplitude(self.gain)
        *_, above = _resonance(self.sample_rate, self.center_freq, self.Q / level)
        *_, below = _resonance(self.sample_rate, self.center_freq, self.Q * level)
        return above, below


@dataclass(eq=False)
class HighpassBiquad(_Biquad):
    """Keeps what lies above `cutoff_freq`."""

    sample_rate: int
    cutoff_freq: Real
    Q: Quality = 0.707

    def _design(self) -> _Polynomials:
        cosine, _, below = _resonance(self.sample_rate, self.cutoff_freq, self.Q)
        return [(1 + cosine) * each for each in (0.5, -1, 0.5)], below


@dataclass(eq=False)
class LowpassBiquad(_Biquad):
    """Keeps what lies below `cutoff_freq`."""

    sample_rate: int
    cutoff_freq: Real
    Q: Quality = 0.707

    def _design(self) -> _Polynomials:
        cosine, _, below = _resonance(self.sample_rate, self.cutoff_freq, self.Q)
        return [(1 - cosine) * each for each in (0.5, 1, 0.5)], below


# The zeros and the poles that fit the RIAA curve at each sample rate.
_RIAA_ROOTS = {
    44100: ((-0.2014898, 0.9233820), (0.7083149, 0.9924091)),
    48000: ((-0.1766069, 0.9321590), (0.7396325, 0.9931330)),
    88200: ((-0.1168735, 0.9648312), (0.8590646, 0.9964002)),
    96000: ((-0.1141486, 0.9676817), (0.8699137, 0.9966946)),
}


@dataclass(eq=False)
class RiaaBiquad(_Biquad):
    """The playback curve of vinyl records, with a gain of 1 at 1 kHz."""

    sample_rate: int

    def _design(self) -> _Polynomials:
        rate = self.sample_rate
        require(rate in _RIAA_ROOTS, f"the 'sample_rate' must be one of {list(_RIAA_ROOTS)}, but got {rate}.")
        zeros, poles = _RIAA_ROOTS[rate]
        point = cmath.exp(2j * math.pi * 1000 / rate)
        gain = abs(math.prod(point - pole for pole in poles) / math.prod(point - zero for zero in zeros))
        return [gain, -gain * sum(zeros), gain * math.prod(zeros)], [1, -sum(poles), math.prod(poles)]


def _coefficients(a: Any, b: Any) -> tuple[list[float], list[float]]:
    for name, values in (("a_coeffs", a), ("b_coeffs", b)):
        require(
            isinstance(values, (list, tuple)), f"the '{name}' must be a list or tuple, but got {values!r}.", TypeError
        )
    below = [checked(each, f"a_coeffs[{place}]", Real) for place, each in enumerate(a)]
    above = [checked(each, f"b_coeffs[{place}]", Real) for place, each in enumerate(b)]
    require(len(a) == len(b), f"the 'a_coeffs' and 'b_coeffs' must be equally many, but got {len(a)} and {len(b)}.")
    require(below and below[0], f"the 'a_coeffs' must start with a number that is not 0, but got {a}.")
    return below, above


@dataclass(eq=False)
class LFilter(AudioTensorOperation):
    """The filter with the denominator `a_coeffs` and the numerator `b_coeffs`. `clamp` limits results to [-1, 1]."""

    a_coeffs: Any
    b_coeffs: Any
    clamp: bool = True

    def _prepare(self) -> None:
        self.a_coeffs, self.b_coeffs = _coefficients(self.a_coeffs, self.b_coeffs)

    def _step(self) -> _core.DataStep:
        return _core.data_linear_filter("LFilter", self.a_coeffs, self.b_coeffs, self.clamp)


@dataclass(eq=False)
class Filtfilt(Computed):
    """`LFilter` forwards and then backwards, which shifts no phase."""

    a_coeffs: Any
    b_coeffs: Any
    clamp: bool = True

    def _prepare(self) -> None:
        self.a_coeffs, self.b_coeffs = _coefficients(self.a_coeffs, self.b_coeffs)

    def _compute(self, x: Tensor) -> Tensor:
        for clamps in (False, self.clamp):
            x = _core.flip(run_step(_core.data_linear_filter("Filtfilt", self.a_coeffs, self.b_coeffs, clamps), x), -1)
        return x
