import pickle

import numpy as np
import pytest
from scipy import fft, signal

import sorus.dataset as ds
from sorus.dataset import audio

RATE = 8000
NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 1000))
GRID = np.random.default_rng(1).uniform(1, 2, (2, 9, 12)).astype(np.float32)


def tone(hertz, count=RATE, rate=RATE):
    return 0.1 * np.sin(2 * np.pi * hertz * np.arange(count) / rate)


def strongest(x):
    return np.abs(np.fft.rfft(x)).argmax() * RATE / len(x)


def close(actual, expected, tolerance=1e-6):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def test_linear_filters_match_scipy():
    a, b = [2.0, 0.3, 0.2], [3.0, 2.0, 0.5]
    once = signal.lfilter(b, a, NOISE)
    close(audio.LFilter(a, b, clamp=False)(NOISE), once)
    close(audio.Biquad(*b, *a)(NOISE), once.clip(-1, 1))
    close(audio.Filtfilt(a, b)(NOISE), signal.lfilter(b, a, once[:, ::-1])[:, ::-1].clip(-1, 1))
    close(audio.LowpassBiquad(RATE, 900, 0.5**0.5)(NOISE), signal.lfilter(*signal.butter(2, 900, fs=RATE), NOISE))
    close(
        audio.HighpassBiquad(RATE, 90, 0.5**0.5)(NOISE), signal.lfilter(*signal.butter(2, 90, "high", fs=RATE), NOISE)
    )


@pytest.mark.parametrize(
    ("transform", "hertz", "gain"),
    [
        (audio.AllpassBiquad(RATE, 500), 700, 1),
        (audio.BandBiquad(RATE, 500), 500, 1),
        (audio.BandpassBiquad(RATE, 500), 500, 1),
        (audio.BandpassBiquad(RATE, 500, 0.5, True), 500, 0.5),
        (audio.BandrejectBiquad(RATE, 500), 500, 0),
        (audio.BassBiquad(RATE, 6, 500), 20, 2),
        (audio.TrebleBiquad(RATE, 6, 500), 3500, 2),
        (audio.EqualizerBiquad(RATE, 500, -6), 500, 0.5),
        (audio.RiaaBiquad(44100), 1000, 1),
        (audio.DeemphBiquad(44100), 16000, 10 ** (-9.04 / 20)),
    ],
)
def test_gains_of_biquads(transform, hertz, gain):
    x = tone(hertz, transform.sample_rate, transform.sample_rate)
    assert transform(x)[len(x) // 2 :].std() / x.std() == pytest.approx(gain, abs=0.01)


def test_delay_effects_echo_an_impulse():
    impulse = np.eye(1, 8)
    close(audio.Phaser(1000, 1, 1, 1, 0.5)(impulse), [0.5 ** np.arange(8)])
    close(audio.Flanger(1000, 3, 0, 50, 100)(impulse), [[0.5, 0, 0, 0.25, 0, 0, 0, 0.125]])


def test_pointwise_effects():
    x = np.array([-1, -0.25, 0, 0.5, 1])
    close(audio.Gain(20)(x), 10 * x)
    close(audio.Vol(4, audio.GainType.POWER)(x), [-1, -0.5, 0, 1, 1])
    close(audio.DCShift(0.5)(x), [-0.5, 0.25, 0.5, 1, 1])
    close(audio.Contrast(0)(x), np.sin(x * np.pi / 2))
    close(audio.Fade(3, 2)(np.ones(6)), [0, 0.5, 1, 1, 1, 0])
    close(audio.Overdrive(0, 0)(x), (x / 2 + 0.75 * signal.lfilter([1, -1], [1, -0.995], x - x**3 / 3)).clip(-1, 1))
    assert audio.MuLawEncoding()(x).tolist() == [0, 32, 128, 239, 255]
    close(audio.MuLawDecoding()(audio.MuLawEncoding()(x)), x, 0.01)


@pytest.mark.parametrize("density", audio.DensityFunction)
def test_dither_rounds_to_16_bits(density):
    result = audio.Dither(density)(NOISE)
    assert not (result * 2**15 % 1).any()
    close(result, NOISE, 2e-4)


@pytest.mark.parametrize(
    ("window", "border"), list(zip(["hann", "hamming", "blackman", "bartlett"], audio.BorderType, strict=True))
)
def test_spectrogram(window, border):
    padded = np.pad(NOISE, [(0, 0), (32, 32)], border.value)
    pieces = np.lib.stride_tricks.sliding_window_view(padded, 64, -1)[:, ::10] * signal.get_window(window, 64)
    result = audio.Spectrogram(64, hop_length=10, window=audio.WindowType(window), pad_mode=border)(NOISE)
    close(result, np.abs(np.fft.rfft(pieces)).swapaxes(1, 2) ** 2)


def test_ways_back_from_a_spectrogram():
    options = {"n_fft": 64, "win_length": 50, "hop_length": 10, "pad": 3, "normalized": True}
    pairs = audio.Spectrogram(power=0, **options)(NOISE)
    close(audio.InverseSpectrogram(1000, **options)(pairs), NOISE)
    magnitude, phase = audio.Magphase()(pairs)
    close(magnitude * np.exp(1j * phase), pairs[..., 0] + 1j * pairs[..., 1])
    rebuilt = audio.GriffinLim(64, hop_length=16, rand_init=False)(audio.Spectrogram(64, hop_length=16)(tone(500)))
    assert strongest(rebuilt) == pytest.approx(500, abs=20)
    ds.config.set_seed(1)
    mels = audio.MelScale(3, n_stft=9)
    close(mels(audio.InverseMelScale(9, 3)(mels(GRID))), mels(GRID), 0.05)


def test_cepstra():
    mels = audio.MelSpectrogram(RATE, 128, n_mels=12)(NOISE)
    close(mels, audio.melscale_fbanks(65, 0, 4000, 12, RATE).T @ audio.Spectrogram(128)(NOISE))
    result = audio.MFCC(RATE, 5, melkwargs={"n_fft": 128, "n_mels": 12})(NOISE)
    assert result.dtype == np.float32
    close(result, fft.dct(10 * np.log10(mels), norm="ortho", axis=1)[:, :5], 1e-4)
    bands = audio.linear_fbanks(201, 0, 4000, 9, RATE).T @ audio.Spectrogram()(NOISE)
    close(audio.LFCC(RATE, 9, 9, norm=audio.NormMode.NONE, log_lf=True)(NOISE), fft.dct(np.log(bands), axis=1), 1e-4)
    close(audio.linear_fbanks(5, 0, 4, 1, 8), [[0], [0.5], [1], [0.5], [0]])


def test_features():
    close(audio.AmplitudeToDB(top_db=30)(np.array([[100, 1, 0]])), [[20, 0, -10]])
    close(audio.DBToAmplitude(2, 0.5)(np.array([20.0])), [20])
    close(audio.ComputeDeltas(3)(np.array([[0, 2, 4, 8]])), [[1, 2, 3, 2]])
    close(audio.SlidingWindowCmn(1, 1)(np.array([[1], [3], [9]])), [[0], [1], [3]])
    close(audio.SlidingWindowCmn(norm_vars=True)(GRID), (GRID - GRID.mean(1)[:, None]) / GRID.std(1)[:, None], 1e-5)
    assert audio.SpectralCentroid(RATE)(tone(1000))[0, 5] == pytest.approx(1000, abs=1)


@pytest.mark.parametrize("method", audio.ResampleMethod)
@pytest.mark.parametrize("rate", [4000, 11025, 7919])
def test_resampling_keeps_a_tone(method, rate):
    close(audio.Resample(RATE, rate, method)(tone(300))[50:-50], tone(300, rate, rate)[50:-50], 1e-3)


def test_tempo_and_pitch_are_independent():
    assert strongest(audio.PitchShift(RATE, 7)(tone(400))) == pytest.approx(600, abs=2)
    pairs = audio.Spectrogram(power=0)(tone(400))
    slow = audio.TimeStretch(fixed_rate=0.5)(pairs)
    close(audio.PhaseVocoder(0.5, np.linspace(0, np.pi * 200, 201)[:, None])(pairs), slow)
    close(audio.TimeStretch()(pairs), pairs[None])
    assert slow.shape == (201, 82, 2)
    assert strongest(audio.InverseSpectrogram()(slow)) == pytest.approx(400, abs=2)


def test_detectors():
    assert np.median(audio.DetectPitchFrequency(RATE, freq_low=150)(tone(400))) == pytest.approx(400)
    quiet = np.random.default_rng(2).normal(0, 1e-4, 2 * RATE)
    voice = 0.5 * signal.sawtooth(2 * np.pi * 200 * np.arange(RATE) / RATE)
    assert RATE <= len(audio.Vad(RATE)(np.concatenate([quiet, voice]))) < 1.5 * RATE


def test_fixed_masks():
    expected = GRID.copy()
    expected[:, 2:5] = 7
    close(audio.FrequencyMasking(False, 3, 2, 7)(GRID), expected)
    expected[..., 1:3] = -1
    close(audio.MaskAlongAxis(1, 2, -1, 2)(audio.MaskAlongAxis(2, 3, 7, 1)(GRID)), expected)


def test_random_masks_do_not_depend_on_the_workers():
    def rows(workers):
        ds.config.set_seed(3)
        data = ds.NumpySlicesDataset([GRID] * 30, ["x"], shuffle=False)
        data = data.map(audio.TimeMasking(True, 4), num_parallel_workers=workers)
        return np.array([x for (x,) in data.create_tuple_iterator(output_numpy=True)])

    masked = rows(1)
    close(masked, rows(3))
    assert set((masked[:, :, 0] == 0).sum(-1).flat) == {0, 1, 2, 3, 4}


@pytest.mark.parametrize("transform", [audio.MelSpectrogram(), audio.BassBiquad(RATE, 3), audio.Resample(3, 2)])
def test_dtypes_and_pickling(transform):
    copy = pickle.loads(pickle.dumps(transform))
    assert [copy(NOISE.astype(kind)).dtype.char for kind in "dfh"] == ["d", "f", "f"]


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: audio.LowpassBiquad(44100.5, 10), TypeError, "sample_rate"),
        (lambda: audio.LowpassBiquad(0, 10), ValueError, "sample_rate"),
        (lambda: audio.LowpassBiquad(RATE, 10, 0), ValueError, r"For 'LowpassBiquad'.*'Q'.*\(0, 1\]"),
        (lambda: audio.Gain(float("nan")), ValueError, "nan"),
        (lambda: audio.LFilter([1, 2], [1]), ValueError, "2 and 1"),
        (lambda: audio.Spectrogram(window="hann"), TypeError, "WindowType"),
        (lambda: audio.Spectrogram(10, 11), ValueError, "11 and 10"),
        (lambda: audio.MFCC(melkwargs={"nfft": 3}), ValueError, "'nfft'"),
        (lambda: audio.MelScale()(GRID), RuntimeError, r"201.*\(2, 9, 12\)"),
        (lambda: audio.Angle()(GRID), RuntimeError, "complex=2"),
        (lambda: audio.TimeMasking(False, 5, 10)(GRID), RuntimeError, "12 frames"),
        (lambda: audio.Flanger(RATE)(NOISE[0]), RuntimeError, "channel"),
        (lambda: audio.Gain()([1.0]), TypeError, "NumPy"),
        (lambda: audio.Gain()(np.array(["a"])), RuntimeError, "real numbers"),
    ],
)
def test_bad_input(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
