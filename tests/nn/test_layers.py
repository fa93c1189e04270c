import numpy as np
import pytest
from scipy import signal, special

import sorus as ms
from sorus import Tensor, nn


def draw(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def check(actual, expected):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual.asnumpy(), expected, atol=1e-5)


def standardised(x, axes, eps=1e-5):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + eps)


def test_dense():
    x, layer = draw(2, 3, 100), nn.Dense(100, 50, activation="tanh")
    weight, bias = layer.weight.asnumpy(), layer.bias.asnumpy()
    assert 0.099 < np.abs(weight).max() <= 0.10001
    check(layer(Tensor(x)), np.tanh(x @ weight.T + bias))


@pytest.mark.parametrize(("kind", "axes"), [(nn.Conv1d, 1), (nn.Conv2d, 2), (nn.Conv3d, 3)])
def test_same_padding_puts_the_odd_pixel_last(kind, axes):
    x, layer = draw(*[5] * axes), kind(1, 1, 2)
    kernel = layer.weight.asnumpy().reshape([2] * axes)
    check(layer(Tensor(x[None, None]))[0, 0], signal.correlate(np.pad(x, (0, 1)), kernel, "valid"))


def test_transposed_convolutions():
    x = draw(1, 1, 2, 3)
    check(nn.Conv2dTranspose(1, 1, 2, 2, weight_init=1)(Tensor(x)), np.kron(x, np.ones((2, 2))))
    padded = nn.Conv2dTranspose(1, 1, 1, 2, "pad", 0, (0, 1), has_bias=True, weight_init=0, bias_init=1)
    check(padded(Tensor(x))[0, 0], np.pad(np.ones((3, 5)), ((0, 0), (0, 1))))
    check(nn.Conv1dTranspose(1, 1, 2, 3, "valid", weight_init=1)(Tensor(x[:, :, 0])), np.kron(x[:, :, 0], [1, 1, 0]))


def test_pools():
    x = draw(2, 3, 4, 4)
    check(nn.MaxPool2d(2, 2)(Tensor(x)), x.reshape(2, 3, 2, 2, 2, 2).max((3, 5)))
    check(nn.AdaptiveAvgPool2d(1)(Tensor(x)), x.mean((2, 3), keepdims=True))
    row = Tensor([[2.0, 4.0, 6.0]])
    check(nn.AvgPool1d(2, 1, "same")(row), [[3, 5, 6]])
    check(nn.AvgPool1d(2, 2, "pad", 1)(row), [[1, 5]])
    check(nn.MaxPool1d(2, 1, "pad", return_indices=True)(row)[1], [[1, 2]])


@pytest.mark.parametrize(("kind", "rank"), [(nn.BatchNorm1d, 2), (nn.BatchNorm2d, 4), (nn.BatchNorm3d, 5)])
def test_batch_norm_updates_its_statistics_only_in_training(kind, rank):
    x, layer, axes = draw(*[3] * rank), kind(3), (0, *range(2, rank))
    check(layer(Tensor(x)), x / np.sqrt(1 + 1e-5))
    check(layer.set_train()(Tensor(x)), standardised(x, axes))
    mean, variance = layer.untrainable_params()
    check(mean, 0.1 * x.mean(axes))
    check(variance, 0.9 + 0.1 * x.var(axes, ddof=1))


def test_group_and_layer_norm():
    x = draw(2, 4, 3)
    check(nn.GroupNorm(2, 4, gamma_init=2)(Tensor(x)), 2 * standardised(x.reshape(2, 2, 6), 2).reshape(x.shape))
    check(nn.LayerNorm((3,), beta_init=1)(Tensor(x)), standardised(x, 2, 1e-7) + 1)
    check(nn.LayerNorm((3,), 1, 2)(Tensor(x)), standardised(x, (1, 2), 1e-7))


def test_the_padding_row_starts_at_zero_and_is_trained():
    layer, ids = nn.Embedding(3, 1, embedding_table="ones", padding_idx=1), Tensor([[1, 1, 2]])
    rows, grad = ms.value_and_grad(layer, None, layer.embedding_table)(ids)
    check(rows, [[[0], [0], [1]]])
    check(grad, [[0], [2], [1]])


def test_dropout_takes_the_share_to_keep_first():
    ms.set_seed(0)
    x, layer = Tensor(np.ones(4000, np.float32)), nn.Dropout(0.8)
    assert layer(x) is x
    kept = layer.set_train()(x).asnumpy()
    np.testing.assert_allclose(np.unique(kept), [0, 1.25], rtol=1e-6)
    assert (kept > 0).mean() == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("leakyrelu", lambda x: np.maximum(x, 0.2 * x)),
        ("prelu", lambda x: np.maximum(x, 0.25 * x)),
        ("gelu", lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))),
        ("silu", lambda x: x * special.expit(x)),
        ("softmax", lambda x: special.softmax(x, -1)),
    ],
)
def test_activations(name, function):
    check(nn.get_activation(name)(Tensor(draw(3, 4))), function(draw(3, 4)))


def test_losses():
    x, labels = draw(4, 3), np.array([0, 2, 1, 2])
    hot = np.eye(3, dtype=np.float32)[labels]
    each = -(special.log_softmax(x, 1) * hot).sum(1)
    check(nn.SoftmaxCrossEntropyWithLogits()(Tensor(x), Tensor(hot)), each)
    check(nn.SoftmaxCrossEntropyWithLogits(True, "sum")(Tensor(x), Tensor(labels)), each.sum())
    check(nn.CrossEntropyLoss(ignore_index=2)(Tensor(x), Tensor(labels)), each[labels != 2].mean())
    check(nn.MSELoss()(Tensor(x), Tensor(hot)), ((x - hot) ** 2).mean())
    check(nn.BCEWithLogitsLoss()(Tensor(x), Tensor(hot)), (np.logaddexp(0, x) - x * hot).mean())
    check(nn.LossBase().get_loss(Tensor(x), 2.0), 2 * x.mean())


@pytest.mark.parametrize(
    ("mistake", "kind", "text"),
    [
        (lambda: nn.Dense(0, 2), ValueError, "'Dense'.*'in_channels'.*0"),
        (lambda: nn.Dense(2, 2, False), TypeError, "has_bias"),
        (lambda: nn.Conv2d(2, 2, 3, padding=1), ValueError, "'Conv2d'.*pad_mode"),
        (lambda: nn.Conv2d(2, 3, 3, group=2), ValueError, "'group' 2"),
        (lambda: nn.Conv2d(2, 2, 1)(Tensor(draw(2, 2, 3))), ValueError, "'Conv2d'"),
        (lambda: nn.BatchNorm2d(2)(Tensor(draw(2, 2))), ValueError, r"'BatchNorm2d'.*\(2, 2\)"),
        (lambda: nn.Dropout(p=1.0), ValueError, "'p'"),
        (lambda: nn.MSELoss("average"), ValueError, "'reduction'"),
    ],
)
def test_mistakes_are_named(mistake, kind, text):
    with pytest.raises(kind, match=text):
        mistake()
