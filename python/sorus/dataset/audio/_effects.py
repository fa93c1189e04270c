"""Effects on waveforms, whose samples lie in [-1, 1]."""

import math
from dataclasses import dataclass
from typing import Annotated

from sorus import _core, ops
from sorus.common.dtype import int32
from sorus.common.tensor import Tensor
from sorus.dataset._declared import Count, Real, Size, require
from sorus.dataset.audio._base import AudioTensorOperation, Computed, evenly, random_key, run_step, zero_padded
from sorus.dataset.audio.utils import DensityFunction, FadeShape, GainType, Interpolation, Modulation

Percent = Annotated[float, "[0, 100]"]


def _from_decibels(gain: float) -> float:
    return math.pow(10, gain / 20) if gain < 6000 else math.inf


@dataclass(eq=False)
class Contrast(Computed):
    """Makes sound seem louder, as compression does. Even an amount of 0 has an effect."""

    enhancement_amount: Percent = 75.0

    def _compute(self, x: Tensor) -> Tensor:
        angle = x * (math.pi / 2)
        return _core.sin(angle + self.enhancement_amount / 750 * _core.sin(4 * angle))


@dataclass(eq=False)
class DCShift(Computed):
    """Adds `shift`. Peaks that would then clip are squeezed into the last `limiter_gain`, by default `shift`."""

    shift: Annotated[float, "[-2, 2]"]
    limiter_gain: float | None = None

    def _compute(self, x: Tensor) -> Tensor:
        shifted = ops.clamp(x + self.shift, -1, 1)
        gain = self.shift if self.limiter_gain is None else self.limiter_gain
        room = abs(self.shift) - gain
        if gain == self.shift or self.shift == 0 or room == 0:
            return shifted
        side, threshold = math.copysign(1, self.shift), 1 - room
        peaks = _core.minimum((side * x - threshold) * (gain / room) + threshold + abs(self.shift), threshold)
        return _core.select(side * x > threshold, side * peaks, shifted)


@dataclass(eq=False)
class Dither(Computed):
    """Rounds to 16 bits after adding noise. `noise_shaping` adds each rounding error to the next sample."""

    density_function: DensityFunction = DensityFunction.TPDF
    noise_shaping: bool = False

    def _compute(self, x: Tensor) -> Tensor:
        if self.density_function is DensityFunction.TPDF:
            noise = ops.bartlett_window(x.shape[-1], dtype=x.dtype)
        elif self.density_function is DensityFunction.RPDF:
            noise = _core.uniform(x.shape, x.dtype, random_key()) - 0.5
        else:
            noise = _core.normal(x.shape, x.dtype, random_key()) / 2
        rounded = _core.round(x * (2**15 - 2) + noise) / 2**15
        return rounded + zero_padded((rounded - x)[..., :-1], 1, 0) if self.noise_shaping else rounded


@dataclass(eq=False)
class Fade(Computed):
    """Fades in over the first `fade_in_len` samples, and out over the last `fade_out_len`."""

    fade_in_len: Count = 0
    fade_out_len: Count = 0
    fade_shape: FadeShape = FadeShape.LINEAR

    def _rise(self, t: Tensor) -> Tensor:
        match self.fade_shape:
            case FadeShape.QUARTER_SINE:
                return _core.sin(t * (math.pi / 2))
            case FadeShape.HALF_SINE:
                return (1 - _core.cos(t * math.pi)) / 2
            case FadeShape.LOGARITHMIC:
                return ops.log10(0.1 + t) + 1
            case FadeShape.EXPONENTIAL:
                return ops.exp2(t - 1) * t
        return t

    def _compute(self, x: Tensor) -> Tensor:
        length = x.shape[-1]
        for name, count in (("fade_in_len", self.fade_in_len), ("fade_out_len", self.fade_out_len)):
            require(count <= length, f"the '{name}' of {count} exceeds the waveform's {length} samples.", RuntimeError)
        rise = _core.pad(self._rise(evenly(0, 1, self.fade_in_len)), [0], [length - self.fade_in_len], 1)
        fall = _core.pad(self._rise(evenly(1, 0, self.fade_out_len)), [length - self.fade_out_len], [0], 1)
        return x * _core.cast(rise * fall, x.dtype)


@dataclass(eq=False)
class Flanger(AudioTensorOperation):
    """Mixes (..., channel, time) with a copy whose delay sweeps from `delay` to `delay + depth` milliseconds.

    `speed` is in hertz. `regen` (feedback), `width` (the copy's share) and `phase` (between channels) are percentages.
    """

    sample_rate: Size
    delay: Annotated[float, "[0, 30]"] = 0.0
    depth: Annotated[float, "[0, 10]"] = 2.0
    regen: Annotated[float, "[-95, 95]"] = 0.0
    width: Percent = 71.0
    speed: Annotated[float, "[0.1, 10]"] = 0.5
    phase: Percent = 25.0
    modulation: Modulation = Modulation.SINUSOIDAL
    interpolation: Interpolation = Interpolation.LINEAR

    def _step(self) -> _core.DataStep:
        least, most = (int(delay * self.sample_rate / 1000 + 0.5) for delay in (self.delay, self.delay + self.depth))
        return _core.data_flanger(
            self.modulation is Modulation.SINUSOIDAL, max(int(self.sample_rate / self.speed), 1), least, most,
            self.regen / 100, self.width / 100, self.phase / 100, self.interpolation is Interpolation.QUADRATIC,
        )  # fmt: skip


@dataclass(eq=False)
class Phaser(AudioTensorOperation):
    """Feeds back `decay` of the signal, after a delay that sweeps up to `delay_ms`, `mod_speed` times a second."""

    sample_rate: Size
    gain_in: Annotated[float, "[0, 1]"] = 0.4
    gain_out: Annotated[float, "[0, 1e9]"] = 0.74
    delay_ms: Annotated[float, "[0, 5]"] = 3.0
    decay: Annotated[float, "[0, 0.99]"] = 0.4
    mod_speed: Annotated[float, "[0.1, 2]"] = 0.5
    sinusoidal: bool = True

    def _step(self) -> _core.DataStep:
        period, most = (
            max(int(self.sample_rate * time + 0.5), 1) for time in (1 / self.mod_speed, self.delay_ms / 1000)
        )
        return _core.data_phaser(self.sinusoidal, period, most, self.gain_in, self.gain_out, self.decay)


@dataclass(eq=False)
class Gain(Computed):
    """Amplifies by `gain_db` decibels, without clamping."""

    gain_db: Real = 1.0

    def _compute(self, x: Tensor) -> Tensor:
        return x * _from_decibels(self.gain_db)


@dataclass(eq=False)
class Vol(Computed):
    """Amplifies by `gain`, and clamps to [-1, 1]."""

    gain: Real
    gain_type: GainType = GainType.AMPLITUDE

    def _prepare(self) -> None:
        if self.gain_type is GainType.AMPLITUDE:
            require(self.gain >= 0, f"the 'gain' of an amplitude must not be negative, but got {self.gain}.")
        elif self.gain_type is GainType.POWER:
            require(self.gain > 0, f"the 'gain' of a power must be positive, but got {self.gain}.")

    def _compute(self, x: Tensor) -> Tensor:
        if self.gain_type is GainType.DB:
            return ops.clamp(x * _from_decibels(self.gain), -1, 1)
        return ops.clamp(x * (math.sqrt(self.gain) if self.gain_type is GainType.POWER else self.gain), -1, 1)


@dataclass(eq=False)
class MuLawEncoding(Computed):
    """Compands samples into int32 levels, from 0 to `quantization_channels - 1`."""

    quantization_channels: Size = 256

    def _compute(self, x: Tensor) -> Tensor:
        mu = self.quantization_channels - 1
        companded = ops.sign(x) * ops.log1p(mu * _core.abs(x)) / (math.log1p(mu) or 1)
        return _core.cast((companded + 1) / 2 * mu + 0.5, int32)


@dataclass(eq=False)
class MuLawDecoding(Computed):
    """Undoes `MuLawEncoding`."""

    quantization_channels: Size = 256

    def _compute(self, x: Tensor) -> Tensor:
        mu = self.quantization_channels - 1
        companded = x / mu * 2 - 1
        return ops.sign(companded) * ops.expm1(_core.abs(companded) * math.log1p(mu)) / mu


@dataclass(eq=False)
class Overdrive(Computed):
    """Distorts by amplifying `gain` decibels into a soft clipper. `color` adds even harmonics."""

    gain: Percent = 20.0
    color: Percent = 20.0

    def _compute(self, x: Tensor) -> Tensor:
        driven = ops.clamp(x * _from_decibels(self.gain) + self.color / 200, -1, 1)
        remove_offset = _core.data_linear_filter("Overdrive", [1, -0.995], [1, -1], False)
        return ops.clamp(x * 0.5 + run_step(remove_offset, driven - driven**3 / 3) * 0.75, -1, 1)
