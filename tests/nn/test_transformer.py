import numpy as np
import pytest
from tests.nn.differentiation import check_against_finite_differences, draw, randomise

import sorus as ms
from sorus import Tensor, nn, ops


def tensor(*shape, seed=0):
    return Tensor(draw(*shape, seed=seed), ms.float32)


def check(actual, expected):
    np.testing.assert_allclose(actual.asnumpy(), expected.asnumpy(), atol=1e-5)


def test_an_encoder_layer_normalises_after_each_branch():
    layer, x = randomise(nn.TransformerEncoderLayer(4, 2, 8, activation="gelu")), tensor(3, 2, 4)
    y = layer.norm1(x + layer.self_attn(x, x, x)[0])
    check(layer(x), layer.norm2(y + layer.dense2(ops.gelu(layer.dense1(y)))))


def test_a_decoder_layer_with_its_norms_first():
    layer = randomise(nn.TransformerDecoderLayer(4, 2, 8, norm_first=True))
    x, memory = tensor(3, 2, 4), tensor(5, 2, 4)
    y = x + layer.self_attn(*[layer.norm1(x)] * 3)[0]
    y = y + layer.multihead_attn(layer.norm2(y), memory, memory)[0]
    check(layer(x, memory), y + layer.dense2(ops.relu(layer.dense1(layer.norm3(y)))))


def test_masks_hide_the_padding_and_the_future():
    model = nn.Transformer(4, 2, 2, 2, 8, batch_first=True)
    source, target = tensor(2, 5, 4), tensor(2, 3, 4)
    padding, future = Tensor([[False] * 4 + [True]] * 2), Tensor(np.triu(np.ones((3, 3), bool), 1))
    whole = model(source, target, None, future, src_key_padding_mask=padding, memory_key_padding_mask=padding)
    check(whole[:, :2], model(source[:, :4], target[:, :2], tgt_mask=future[:2, :2]))
    with pytest.raises(ValueError, match=r"\(2, 5, 4\) and \(1, 3, 4\)"):
        model(source, target[:1])


def test_each_layer_of_a_stack_has_weights_of_its_own():
    first, second = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8), 2).layers
    assert second.dense1.weight.name == "layers.1.dense1.weight"
    check(first.dense1.weight, second.dense1.weight)
    first.dense1.weight[...] = 0
    assert (second.dense1.weight != 0).all()


@pytest.mark.parametrize("mode", ["eager", "graph"])
def test_gradients(mode):
    model = randomise(nn.Transformer(4, 2, 1, 1, 4, activation="gelu", dtype=ms.float64))
    check_against_finite_differences(lambda *xs: [model(*xs)], model, [draw(3, 2, 4), draw(2, 2, 4)], mode)
