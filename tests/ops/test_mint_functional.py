"""Where `mint.nn.functional` differs from `ops`: the order of arguments, defaults, lone samples and writes."""

import numpy as np
import pytest

import sorus as ms
from sorus import Tensor, ops
from sorus.mint.nn import functional as F


def values(*shape):
    return Tensor(np.random.default_rng(len(shape)).normal(size=shape), ms.float32)


def same(got, wanted):
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    np.testing.assert_allclose(got.asnumpy(), wanted.asnumpy(), rtol=1e-5, atol=1e-6)


SAME_RESULTS = {
    "leaky_relu": (F.leaky_relu, lambda x: ops.leaky_relu(x, 0.01)),
    "softmax": (lambda x: F.softmax(x, 1, ms.float64), lambda x: ops.softmax(x.double(), 1)),
    "log_softmax": (F.log_softmax, lambda x: ops.log_softmax(x, 0)),
    "softmax of a matrix": (lambda x: F.softmax(x[0]), lambda x: ops.softmax(x[0], 1)),
    "max_pool2d indices": (
        lambda x: F.max_pool2d(x, (4, 6), return_indices=True)[1][:, 0, 0],
        lambda x: ops.argmax(x.flatten(start_dim=1), 1),
    ),
    "linear": (lambda x: F.linear(x, values(2, 6)), lambda x: x @ values(2, 6).T),
    "conv1d": (
        lambda x: F.conv1d(x[0], values(2, 4, 2), padding="same"),
        lambda x: ops.conv1d(ops.pad(x[:1], (0, 1)), values(2, 4, 2))[0],
    ),
    "conv2d": (
        lambda x: F.conv2d(x, values(2, 1, 2, 2), None, 2, (1, 0), 1, 2),
        lambda x: ops.conv2d(x[None], values(2, 1, 2, 2), None, 2, "pad", (1, 1, 0, 0), 1, 2)[0],
    ),
    "conv3d": (
        lambda x: F.conv3d(x[None], values(1, 1, 2, 2, 2)),
        lambda x: ops.conv3d(x[None, None], values(1, 1, 2, 2, 2))[0],
    ),
    "conv_transpose2d": (
        lambda x: F.conv_transpose2d(x, values(2, 1, 2, 2), stride=2),
        lambda x: ops.conv_transpose2d(x[None], values(2, 1, 2, 2), stride=2)[0],
    ),
    "avg_pool1d": (lambda x: F.avg_pool1d(x, 2), lambda x: x.reshape(2, 4, 3, 2).mean(3)),
    "avg_pool2d": (lambda x: F.avg_pool2d(x, 2, divisor_override=1), lambda x: x.reshape(2, 2, 2, 3, 2).sum((2, 4))),
    "avg_pool3d": (lambda x: F.avg_pool3d(x[None], (2, 4, 6)), lambda x: x.mean().reshape(1, 1, 1, 1)),
    "max_pool2d": (
        lambda x: F.max_pool2d(x, 3, None, 0, 1, True),
        lambda x: ops.max_pool2d(x[None], 3, ceil_mode=True)[0],
    ),
    "adaptive_max_pool1d": (lambda x: F.adaptive_max_pool1d(x, 1, True)[1], lambda x: ops.argmax(x, 2, True)),
    "upsample": (lambda x: F.upsample(x, scale_factor=2.0), lambda x: ops.repeat_interleave(x, 2, 2)),
    "pad": (lambda x: F.pad(x, (1, 0), "replicate", 0), lambda x: ops.cat((x[..., :1], x), 2)),
    "flatten": (F.flatten, lambda x: x.reshape(-1)),
    "normalize": (lambda x: F.normalize(x, 1), lambda x: x / x.abs().sum(1, True)),
    "batch_norm": (
        lambda x: F.batch_norm(x, None, None, training=True),
        lambda x: ops.batch_norm(x, ops.zeros(4), ops.ones(4), None, None, True),
    ),
    "with_logits": (
        lambda x: F.binary_cross_entropy_with_logits(x, x.sigmoid(), None, "sum", x * x),
        lambda x: ops.binary_cross_entropy_with_logits(x, x.sigmoid(), None, x * x, "sum"),
    ),
    "kl_div": (lambda x: F.kl_div(x, -x, "batchmean", True), lambda x: ops.kl_div(x, (-x).exp(), "batchmean")),
    "smooth_l1_loss": (lambda x: F.smooth_l1_loss(x, -x, beta=2.0), lambda x: ops.smooth_l1_loss(x, -x, 2.0, "mean")),
}


@pytest.mark.parametrize("name", SAME_RESULTS)
def test_results(name):
    same(*(function(values(2, 4, 6)) for function in SAME_RESULTS[name]))


@pytest.mark.parametrize(
    ("name", "settings"),
    [("relu", ()), ("elu", (0.5,)), ("sigmoid", ()), ("hardtanh", (-0.5, 0.2)), ("threshold", (0.1, 7.0))],
)
def test_a_trailing_underscore_writes(name, settings):
    x = values(3, 4)
    wanted = getattr(ops, name)(x, *settings)
    same(getattr(F, name)(x, *settings), wanted)
    same(x, values(3, 4))
    assert getattr(F, name + "_")(x, *settings) is x
    same(x, wanted)


def test_gradients_pass_through_a_write():
    same(ms.grad(lambda x: F.silu(x * 1, inplace=True))(values(5)), ms.grad(ops.silu)(values(5)))


def test_dropout2d_drops_whole_channels():
    ms.set_seed(0)
    x = ops.ones((4, 8, 3))
    assert F.dropout2d(x, inplace=True) is x
    assert set(x.sum(2).flatten().tolist()) == {0, 6}


def test_one_hot_counts_and_checks_classes():
    same(F.one_hot(Tensor([2, 0], ms.int32)), Tensor([[0, 0, 1], [1, 0, 0]]))
    with pytest.raises(IndexError, match=r"For 'one_hot'.*\[0, 2\), but got 2"):
        F.one_hot(Tensor([2]), 2)


def test_same_padding_needs_a_stride_of_one():
    with pytest.raises(ValueError, match=r"For 'conv1d'.*'stride' of 1"):
        F.conv1d(values(1, 1, 4), values(1, 1, 2), stride=2, padding="same")
