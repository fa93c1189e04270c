import numpy as np
import pytest
from scipy.special import expit
from tests.nn.differentiation import (
    check_against_finite_differences,
    check_float32_against_float64,
    draw,
    gradients,
    in_mode,
    randomise,
)

import sorus as ms
from sorus import Tensor, _core, nn


def numpy_lstm(layer, x, h0, c0, lengths):
    """One sequence and one step at a time."""
    weights = {p.name: p.asnumpy().astype(np.float64) for p in layer.trainable_params()}
    directions = ["", "_reverse"][: 1 + layer.bidirectional]
    h, c = h0.copy(), c0.copy()
    for depth in range(layer.num_layers):
        output = np.zeros((*x.shape[:2], len(directions), layer.hidden_size))
        for d, direction in enumerate(directions):
            state, name = depth * len(directions) + d, f"l{depth}{direction}"
            bias = weights.get(f"bias_ih_{name}", 0) + weights.get(f"bias_hh_{name}", 0)
            for b, length in enumerate(lengths):
                for t in range(length)[:: -1 if direction else 1]:
                    gates = weights[f"weight_ih_{name}"] @ x[t, b] + weights[f"weight_hh_{name}"] @ h[state, b] + bias
                    i, f, g, o = np.split(gates, 4)
                    c[state, b] = expit(f) * c[state, b] + expit(i) * np.tanh(g)
                    output[t, b, d] = h[state, b] = expit(o) * np.tanh(c[state, b])
        x = output.reshape(*x.shape[:2], -1)
    return x, h, c


def runner(layer, lengths=None):
    def run(x, *states):
        output, (h, c) = layer(x, states or None, None if lengths is None else Tensor(lengths, ms.int32))
        return output, h, c

    return run


def draw_inputs(layer, steps, batch):
    shape = (layer.num_layers * (1 + layer.bidirectional), batch, layer.hidden_size)
    return [draw(steps, batch, layer.input_size), draw(*shape, seed=1), draw(*shape, seed=2)]


@pytest.fixture
def two_threads():
    before = _core.kernel_threads()
    _core.set_kernel_threads(2)
    yield
    _core.set_kernel_threads(before)


def test_parameters():
    ms.set_seed(0)
    parameters = nn.LSTM(30, 25, 2, bidirectional=True).trainable_params()
    kinds, places = ("weight_ih", "weight_hh", "bias_ih", "bias_hh"), ("l0", "l0_reverse", "l1", "l1_reverse")
    assert [p.name for p in parameters] == [f"{kind}_{place}" for kind in kinds for place in places]
    assert [p.shape for p in parameters] == [(100, 30)] * 2 + [(100, 50)] * 2 + [(100, 25)] * 4 + [(100,)] * 8
    assert all(0.18 < np.abs(p.asnumpy()).max() <= 0.20001 for p in parameters)
    assert len({p.asnumpy().flat[0] for p in parameters}) == len(parameters)
    bare = nn.LSTM(3, 4, has_bias=False, dtype=ms.float16).trainable_params()
    assert [(p.name, p.dtype) for p in bare] == [("weight_ih_l0", ms.float16), ("weight_hh_l0", ms.float16)]


@pytest.mark.parametrize("lengths", [None, [5, 2, 0]])
@pytest.mark.parametrize(
    "options", [{}, {"num_layers": 2, "bidirectional": True}, {"has_bias": False, "batch_first": True}], ids=str
)
def test_values(mode, options, lengths):
    layer = randomise(nn.LSTM(4, 6, **options))
    x, h0, c0 = draw_inputs(layer, 5, 3)
    order = (1, 0, 2) if layer.batch_first else (0, 1, 2)
    for states in ([h0, c0], []):
        output, h, c = numpy_lstm(layer, x, *(states or [0 * h0, 0 * c0]), lengths or [5] * 3)
        found = in_mode(runner(layer, lengths), mode)(*(Tensor(a, ms.float32) for a in [x.transpose(order), *states]))
        for actual, expected in zip(found, (output.transpose(order), h, c), strict=True):
            assert actual.shape == expected.shape
            np.testing.assert_allclose(actual.asnumpy(), expected, atol=1e-5)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(("steps", "lengths"), [(1, None), (4, None), (4, [4, 1, 0])])
def test_gradients(mode, steps, lengths, order):
    layer = randomise(nn.LSTM(2, 3, 2, bidirectional=True, dtype=ms.float64))
    run = runner(layer, lengths) if order == 1 else gradients(runner(layer, lengths), layer)
    check_against_finite_differences(run, layer, draw_inputs(layer, steps, 3), mode)


@pytest.mark.usefixtures("two_threads")
@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("used", [slice(0, 3), slice(0, 1), slice(2, 3)], ids=["all", "output", "cell"])
@pytest.mark.parametrize(("steps", "batch", "width"), [(1, 1, 1), (3, 2, 7), (5, 1, 150), (6, 45, 83), (4, 32, 64)])
def test_the_fused_kernel_agrees_with_float64(mode, steps, batch, width, used, order):
    def build(dtype):
        layer = randomise(nn.LSTM(5, width, bidirectional=True, dtype=dtype), 0.5 / width**0.5)

        def run(*inputs):
            return runner(layer)(*inputs)[used]

        return run if order == 1 else gradients(run, layer), layer

    check_float32_against_float64(build, draw_inputs(build(ms.float32)[1], steps, batch), mode)


def test_padding_is_never_read():
    layer, x = randomise(nn.LSTM(2, 3, bidirectional=True)), draw(4, 2, 2).astype(np.float32)
    differentiate = gradients(runner(layer, [4, 2]), layer)
    expected = differentiate(Tensor(x))
    x[2:, 1] = np.nan
    for actual, wanted in zip(differentiate(Tensor(x)), expected, strict=True):
        np.testing.assert_array_equal(actual.asnumpy(), wanted.asnumpy())


def test_dropout_acts_between_layers_in_training():
    ms.set_seed(0)
    x = Tensor(draw(4, 3, 2), ms.float32)

    def output(layers, dropout, training):
        return randomise(nn.LSTM(2, 8, layers, dropout=dropout)).set_train(training)(x)[0].asnumpy()

    np.testing.assert_array_equal(output(1, 0.5, True), output(1, 0.0, True))
    np.testing.assert_array_equal(output(2, 0.5, False), output(2, 0.0, True))
    dropped = output(2, 0.5, True)
    assert dropped.all() and not np.allclose(dropped, output(2, 0.0, True))


def test_half_precision():
    layer, x = randomise(nn.LSTM(2, 3)), Tensor(draw(4, 3, 2), ms.float32)
    expected = layer(x)[0].asnumpy()
    for output, (h, c) in (layer(x.half()), layer.to_float(ms.float16)(x)):
        assert output.dtype == h.dtype == c.dtype == ms.float16
        np.testing.assert_allclose(output.asnumpy(), expected, atol=3e-3)


def test_errors():
    layer, x, state = nn.LSTM(2, 3), Tensor(draw(4, 2, 2), ms.float32), Tensor(draw(1, 2, 3), ms.float32)
    for kind, text, call in [
        (ValueError, "'hidden_size' must be at least 1, but got 0", lambda: nn.LSTM(2, 0)),
        (ValueError, r"'dropout' must be in \[0, 1\), but got 1.0", lambda: nn.LSTM(2, 3, dropout=1.0)),
        (TypeError, "a Tensor, but got ndarray", lambda: layer(x.asnumpy())),
        (TypeError, "but got Int32", lambda: layer(x.int())),
        (ValueError, r"\(steps, batch, 2\), but got \(2, 2\)", lambda: layer(x[0])),
        (ValueError, "at least one step", lambda: layer(x[:0])),
        (TypeError, "'hx' must be a pair", lambda: layer(x, state)),
        (ValueError, r"\(1, 2, 3\), but got \(1, 2, 3\) and \(2, 3\)", lambda: layer(x, (state, state[0]))),
        (TypeError, "'seq_length' must be a Tensor", lambda: layer(x, None, [1, 2])),
        (ValueError, r"shape \(2,\), but got \(1,\)", lambda: layer(x, None, Tensor([1]))),
        (ValueError, r"in \[0, 4\], but got \[5 1\]", lambda: layer(x, None, Tensor([5, 1]))),
    ]:
        with pytest.raises(kind, match=text):
            call()
