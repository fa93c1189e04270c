"""The fusions around coarse kernels, and the weights that kernels keep packed."""

import numpy as np
import pytest

import sorus as ms
from sorus import Tensor, nn, ops
from sorus._tree import tensors_in


def noise(*shape):
    return Tensor(np.random.default_rng(len(shape) + sum(shape)).normal(size=shape), ms.float32)


def kernels_that_agree(function, *inputs):
    """The compiled kernels' names, once their results have been compared with eager mode's."""
    explained = ms.explain(function)(*inputs)
    for got, wanted in zip(tensors_in(explained.result), tensors_in(function(*inputs)), strict=True):
        np.testing.assert_allclose(got.asnumpy(), wanted.asnumpy(), rtol=1e-4, atol=1e-4)
    return [kernel.split(" ->")[0] for segment in explained.segments for kernel in segment.kernels]


SCORES = {
    "bare": lambda scores: scores,
    "added_mask": lambda scores: scores * 0.25 + noise(*scores.shape[-2:]),
    "filled_mask": lambda scores: (scores / 4).masked_fill(noise(scores.shape[-1]) > 1, -np.inf),
}


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize(
    ("batch", "shared", "queries", "keys"), [((2, 3), (2, 1), 7, 19), ((), (), 2, 5), ((2,), (2,), 130, 1500)]
)
def test_attention_is_one_kernel(scores, batch, shared, queries, keys):
    def attend(q, k, v):
        return ops.softmax(SCORES[scores](q @ k.swapaxes(-1, -2)), -1) @ v

    inputs = noise(*batch, queries, 12), noise(*shared, keys, 12), noise(*shared, keys, 20)
    for function in (attend, ms.value_and_grad(attend, (0, 1, 2))):
        assert any(kernel.startswith("attention") for kernel in kernels_that_agree(function, *inputs))


def test_scores_that_are_needed_elsewhere_are_kept():
    def attend(q):
        scores = q @ q.swapaxes(1, 2)
        weights = ops.softmax(scores, -1)
        return weights @ q, weights, scores

    assert "softmax" in kernels_that_agree(attend, noise(2, 5, 4))


@pytest.mark.parametrize(
    ("layer", "shape"),
    [(nn.BatchNorm2d(20), (6, 20, 30, 30)), (nn.GroupNorm(4, 20), (3, 20, 9, 9)), (nn.LayerNorm((50,)), (700, 50))],
    ids=["batch", "group", "layer"],
)
def test_a_normalisation_takes_its_residual_and_activation_along(layer, shape):
    layer.set_train()
    skip = layer(noise(*shape)) * 1.5  # laid out as the layer's output is

    def block(x, skip):
        # The slice keeps the sum from taking the region for itself.
        return ops.silu(layer(x) + skip)[1:].mean().square() * 1000

    gradient = ms.value_and_grad(block, 0, layer.trainable_params())
    kernels = kernels_that_agree(gradient, noise(*shape), skip)
    assert any(kernel.startswith("normalize + add + silu") for kernel in kernels)
    assert any(kernel.endswith("silu_grad + normalize_grad") for kernel in kernels)


def write_by_index(weight):
    weight[1] = 3


def write_by_numpy(weight):
    weight.asnumpy()[2] = -1


def write_by_adam(weight):
    nn.Adam([weight], 0.5)((ops.ones_like(weight),))


@pytest.mark.parametrize("write", [write_by_index, write_by_numpy, write_by_adam, ms.jit(write_by_adam)])
@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: nn.Dense(600, 150), (9, 600)),
        (lambda: nn.Conv2d(32, 32, 3), (4, 32, 16, 16)),
        (lambda: nn.Conv2d(8, 20, 3, 2), (2, 8, 9, 9)),
        (lambda: nn.LSTM(6, 10), (3, 5, 6)),
        (lambda: nn.GRU(6, 10), (3, 5, 6)),
        (lambda: nn.RNN(6, 10), (3, 5, 6)),
    ],
    ids=["dense", "winograd", "direct", "lstm", "gru", "rnn"],
)
def test_a_packed_weight_is_never_stale(make, shape, write, mode):
    layer, x = make(), noise(*shape)
    for _ in range(3):
        fresh = make()
        ms.load_param_into_net(
            fresh, {p.name: ms.Parameter(Tensor(p.copy().asnumpy())) for p in layer.get_parameters()}
        )
        wanted = tensors_in(fresh(x))[0].asnumpy()
        for _ in range(7):
            np.testing.assert_allclose(tensors_in(layer(x))[0].asnumpy(), wanted, rtol=1e-5, atol=1e-5)
        for weight in layer.trainable_params():
            write(weight)
