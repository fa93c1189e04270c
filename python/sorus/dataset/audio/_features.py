"""Features made from spectrograms: decibels, mels, cepstra, their deltas and their running means."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import numpy as np

from sorus import _core, ops
from sorus.common.dtype import float32, float64
from sorus.common.tensor import Tensor
from sorus.dataset._declared import Count, NonNegative, Positive, Real, Size, checked, require
from sorus.dataset.audio._base import Computed, counting, frames, places, random_key, zero_padded
from sorus.dataset.audio._spectra import Spectrogram, bordered
from sorus.dataset.audio.utils import (
    BorderType,
    MelType,
    NormMode,
    NormType,
    ScaleType,
    WindowType,
    create_dct,
    linear_fbanks,
    melscale_fbanks,
    top_frequency,
)

_Made = TypeVar("_Made", Spectrogram, "MelSpectrogram")


def _projected(x: Tensor, matrix: np.ndarray) -> Tensor:
    """Multiplies the frequency axis by a (from, to) matrix."""
    message = f"the input must have {len(matrix)} frequencies, but its shape <..., freq, time> is {x.shape}."
    require(x.shape[-2] == len(matrix), message, RuntimeError)
    return _core.swap_axes(_core.matmul(_core.swap_axes(x, -1, -2), Tensor(matrix, x.dtype)), -1, -2)


@dataclass(eq=False)
class AmplitudeToDB(Computed):
    """Decibels relative to `ref_value`, of values no less than `amin`, and at most `top_db` below the clip's peak."""

    _axes = ("freq", "time")

    stype: ScaleType = ScaleType.POWER
    ref_value: Positive = 1.0
    amin: Positive = 1e-10
    top_db: Positive = 80.0

    def _compute(self, x: Tensor) -> Tensor:
        decades = ops.log10(_core.maximum(x, self.amin)) - math.log10(max(self.ref_value, self.amin))
        decibels = decades * (10 if self.stype is ScaleType.POWER else 20)
        return _core.maximum(decibels, ops.amax(decibels, tuple(range(x.ndim))[-3:], True) - self.top_db)


@dataclass(eq=False)
class DBToAmplitude(Computed):
    """`ref * 10 ** (power * x / 10)`: a `power` of 1 gives powers, and 0.5 amplitudes."""

    ref: Real
    power: Real

    def _compute(self, x: Tensor) -> Tensor:
        return self.ref * _core.exp(x * (self.power * math.log(10) / 10))


@dataclass(eq=False)
class MelScale(Computed):
    """Sums a spectrogram's `n_stft` frequencies into `n_mels` bands. `f_max` defaults to half the sample rate."""

    _axes = ("freq", "time")

    n_mels: Size = 128
    sample_rate: Size = 16000
    f_min: Real = 0.0
    f_max: Positive | None = None
    n_stft: Size = 201
    norm: NormType = NormType.NONE
    mel_type: MelType = MelType.HTK

    def _prepare(self) -> None:
        top = self.f_max = top_frequency(self.f_min, self.f_max, self.sample_rate)
        self._bank = melscale_fbanks(
            self.n_stft, self.f_min, top, self.n_mels, self.sample_rate, self.norm, self.mel_type
        )

    def _compute(self, x: Tensor) -> Tensor:
        return _projected(x, self._bank)


@dataclass(eq=False)
class InverseMelScale(Computed):
    """A non-negative spectrogram whose `MelScale` is near the input, by gradient descent from a random start.

    `sgdargs` may hold "sgd_lr" (0.1) and "sgd_momentum" (0.9).
    """

    _axes = ("freq", "time")

    n_stft: Size
    n_mels: Size = 128
    sample_rate: Size = 16000
    f_min: Real = 0.0
    f_max: Positive | None = None
    max_iter: Size = 100000
    tolerance_loss: Positive = 1e-5
    tolerance_change: Positive = 1e-8
    sgdargs: dict[str, float] | None = None
    norm: NormType = NormType.NONE
    mel_type: MelType = MelType.HTK

    def _prepare(self) -> None:
        forward = MelScale(self.n_mels, self.sample_rate, self.f_min, self.f_max, self.n_stft, self.norm, self.mel_type)
        self._bank, self.f_max = forward._bank, forward.f_max
        self.sgdargs = {"sgd_lr": 0.1, "sgd_momentum": 0.9, **(self.sgdargs or {})}
        require(len(self.sgdargs) == 2, f"the 'sgdargs' may hold 'sgd_lr' and 'sgd_momentum', but got {self.sgdargs}.")
        self._rate, self._momentum = (checked(value, name, NonNegative) for name, value in self.sgdargs.items())

    def _compute(self, x: Tensor) -> Tensor:
        require(x.shape[-2] == self.n_mels, f"the input must have {self.n_mels} mels, but got {x.shape}.", RuntimeError)
        bank, wanted = Tensor(self._bank, x.dtype), _core.swap_axes(x, -1, -2)
        backwards = bank.T * (2 / x.shape[-1])
        guess = _core.uniform((*wanted.shape[:-1], self.n_stft), x.dtype, random_key())
        velocity, last_loss = ops.zeros_like(guess), math.inf
        for _ in range(self.max_iter):
            excess = _core.matmul(guess, bank) - wanted
            velocity = velocity * self._momentum + _core.matmul(excess, backwards)
            guess = _core.maximum(guess - self._rate * velocity, 0)
            loss = float(ops.square(excess).mean()) * self.n_mels
            if not (loss >= self.tolerance_loss and abs(last_loss - loss) >= self.tolerance_change):
                break
            last_loss = loss
        return _core.swap_axes(guess, -1, -2)


@dataclass(eq=False)
class MelSpectrogram(Computed):
    """`Spectrogram`, then `MelScale`."""

    sample_rate: Size = 16000
    n_fft: Size = 400
    win_length: Size | None = None
    hop_length: Size | None = None
    f_min: NonNegative = 0.0
    f_max: NonNegative | None = None
    pad: Count = 0
    n_mels: Size = 128
    window: WindowType = WindowType.HANN
    power: Positive = 2.0
    normalized: bool = False
    center: bool = True
    pad_mode: BorderType = BorderType.REFLECT
    onesided: bool = True
    norm: NormType = NormType.NONE
    mel_scale: MelType = MelType.HTK

    def _prepare(self) -> None:
        spectra = self._spectra = Spectrogram(
            **{each.name: vars(self)[each.name] for each in dataclasses.fields(Spectrogram)}
        )
        bins = self.n_fft // 2 + 1
        self._mels = MelScale(self.n_mels, self.sample_rate, self.f_min, self.f_max, bins, self.norm, self.mel_scale)
        self.win_length, self.hop_length, self.f_max = spectra.win_length, spectra.hop_length, self._mels.f_max

    def _compute(self, x: Tensor) -> Tensor:
        return self._mels._compute(self._spectra._compute(x)[..., : self._mels.n_stft, :])


def _configured(kind: type[_Made], name: str, options: dict[str, Any] | None, **fixed: Any) -> _Made:
    known = [field.name for field in dataclasses.fields(kind) if field.name not in fixed]
    for key in options or {}:
        require(key in known, f"the '{name}' has the unknown key {key!r}. The keys are {known}.")
    return kind(**fixed, **(options or {}))


def _cosine_basis(count: int, bands: int, dct_type: int, norm: NormMode) -> np.ndarray:
    require(dct_type == 2, f"the 'dct_type' must be 2, but got {dct_type}.")
    require(count <= bands, f"there cannot be more coefficients than filters, but got {count} and {bands}.")
    return create_dct(count, bands, norm)


def _cepstrum(bands: Tensor, in_nepers: bool, basis: np.ndarray) -> Tensor:
    levels = _core.log(bands + 1e-6) if in_nepers else AmplitudeToDB()._compute(bands)
    return _core.cast(_projected(levels, basis), float32)


@dataclass(eq=False)
class MFCC(Computed):
    """The cosine transform of a `MelSpectrogram(**melkwargs)` in decibels, or with `log_mels` of its logarithm."""

    sample_rate: Size = 16000
    n_mfcc: Size = 40
    dct_type: int = 2
    norm: NormMode = NormMode.ORTHO
    log_mels: bool = False
    melkwargs: dict[str, Any] | None = None

    def _prepare(self) -> None:
        self._mels = _configured(MelSpectrogram, "melkwargs", self.melkwargs, sample_rate=self.sample_rate)
        self._basis = _cosine_basis(self.n_mfcc, self._mels.n_mels, self.dct_type, self.norm)

    def _compute(self, x: Tensor) -> Tensor:
        return _cepstrum(self._mels._compute(x), self.log_mels, self._basis)


@dataclass(eq=False)
class LFCC(Computed):
    """As `MFCC`, but of a `Spectrogram(**speckwargs)` through filters that are evenly spaced in hertz."""

    sample_rate: Size = 16000
    n_filter: Size = 128
    n_lfcc: Size = 40
    f_min: NonNegative = 0.0
    f_max: NonNegative | None = None
    dct_type: int = 2
    norm: NormMode = NormMode.ORTHO
    log_lf: bool = False
    speckwargs: dict[str, Any] | None = None

    def _prepare(self) -> None:
        self._spectra = _configured(Spectrogram, "speckwargs", self.speckwargs)
        require(self._spectra.power, "the 'power' in 'speckwargs' must be positive, but got 0.")
        top = self.f_max = top_frequency(self.f_min, self.f_max, self.sample_rate)
        self._bank = linear_fbanks(self._spectra.n_fft // 2 + 1, self.f_min, top, self.n_filter, self.sample_rate)
        self._basis = _cosine_basis(self.n_lfcc, self.n_filter, self.dct_type, self.norm)

    def _compute(self, x: Tensor) -> Tensor:
        spectra = self._spectra._compute(x)[..., : len(self._bank), :]
        return _cepstrum(_projected(spectra, self._bank), self.log_lf, self._basis)


@dataclass(eq=False)
class ComputeDeltas(Computed):
    """The slope over time of the line that best fits each `win_length` frames."""

    _axes = ("freq", "time")

    win_length: Annotated[int, "[3, 2147483647]"] = 5
    pad_mode: BorderType = BorderType.EDGE

    def _compute(self, x: Tensor) -> Tensor:
        reach = (self.win_length - 1) // 2
        offsets = _core.cast(counting(2 * reach + 1) - reach, x.dtype)
        windows = frames(bordered(x, reach, self.pad_mode), 2 * reach + 1, 1)
        return (windows * offsets).sum(-1) / ops.square(offsets).sum()


@dataclass(eq=False)
class SlidingWindowCmn(Computed):
    """Subtracts from (..., time, feature) the mean of `cmn_window` frames, and if `norm_vars` divides by their spread.

    The window lies around each frame if `center`. Otherwise it ends there, but never before frame `min_cmn_window`.
    """

    _axes = ("time", "feature")

    cmn_window: Count = 600
    min_cmn_window: Count = 100
    center: bool = False
    norm_vars: bool = False

    def _compute(self, x: Tensor) -> Tensor:
        count, exact = x.shape[-2], _core.cast(x, float64)
        starts = _core.maximum(places(count) - self.cmn_window // (2 if self.center else 1), 0)
        ends = starts + self.cmn_window if self.center else _core.maximum(places(count) + 1, self.min_cmn_window)
        starts, ends = _core.maximum(starts - _core.maximum(ends - count, 0), 0), _core.minimum(ends, count)
        sizes = _core.cast(ends - starts, float64)[:, None]

        def mean(values: Tensor) -> Tensor:
            sums = zero_padded(_core.cumsum(values, -2), 1, 0, -2)
            return (_core.gather(sums, [ends], x.ndim - 2) - _core.gather(sums, [starts], x.ndim - 2)) / sizes

        means = mean(exact)
        centred = exact - means
        if self.norm_vars:
            variances = mean(exact * exact) - means * means
            centred = _core.select((sizes > 1) & (variances > 0), centred / _core.sqrt(variances), 0)
        return _core.cast(centred, x.dtype)
