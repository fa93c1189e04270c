import copy
import pickle

import numpy as np
import pytest

import sorus as ms
from sorus import ops
from sorus.mint import nn
from sorus.mint.nn import functional as F


def draw(*shape):
    return ms.Tensor(np.random.default_rng(len(shape)).normal(size=shape), ms.float32)


def same(actual, expected):
    for got, wanted in zip(actual, expected, strict=True) if isinstance(actual, tuple) else [(actual, expected)]:
        np.testing.assert_allclose(got.asnumpy(), np.asarray(wanted), rtol=1e-5, atol=1e-5)


ROWS, IMAGES, VOLUMES = (draw(2, 4, 5),), (draw(2, 4, 5, 6),), (draw(2, 2, 4, 5, 4),)
PAIR, LABELLED = (draw(3, 4), draw(3, 4) ** 2), (draw(3, 4), ms.Tensor([0, 3, 1]))
WEIGHT = draw(4).abs()
POOL = {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}
WINDOWS = {"kernel_size": 2, "dilation": 2, "padding": 1, "stride": 3}

# Each layer gives what its function does with the same keywords.
LAYERS = {
    **{name: (name.lower(), {}, ROWS) for name in "ReLU ReLU6 SELU SiLU Mish Sigmoid LogSigmoid Tanh".split()},
    **{name: (name.lower(), {}, ROWS) for name in ("Hardsigmoid", "Hardswish")},
    **{name: (name.lower(), {"lambd": 0.2}, ROWS) for name in ("Hardshrink", "Softshrink")},
    "ELU": ("elu", {"alpha": 2.0}, ROWS),
    "GELU": ("gelu", {"approximate": "tanh"}, ROWS),
    "Hardtanh": ("hardtanh", {"min_val": -0.1, "max_val": 0.4}, ROWS),
    "Threshold": ("threshold", {"threshold": 0.1, "value": 7.0}, ROWS),
    "GLU": ("glu", {"dim": 1}, ROWS),
    "Softmax": ("softmax", {"dim": 1}, ROWS),
    "LogSoftmax": ("log_softmax", {"dim": 2}, ROWS),
    "L1Loss": ("l1_loss", {"reduction": "sum"}, PAIR),
    "MSELoss": ("mse_loss", {"reduction": "none"}, PAIR),
    "SmoothL1Loss": ("smooth_l1_loss", {"reduction": "sum", "beta": 0.3}, PAIR),
    "BCELoss": ("binary_cross_entropy", {"weight": WEIGHT}, tuple(map(F.sigmoid, PAIR))),
    "BCEWithLogitsLoss": ("binary_cross_entropy_with_logits", {"weight": WEIGHT, "pos_weight": WEIGHT + 1}, PAIR),
    "NLLLoss": ("nll_loss", {"weight": WEIGHT, "ignore_index": 3}, LABELLED),
    "CrossEntropyLoss": ("cross_entropy", {"weight": WEIGHT, "ignore_index": 3, "label_smoothing": 0.1}, LABELLED),
    "KLDivLoss": ("kl_div", {"reduction": "batchmean", "log_target": True}, PAIR),
    "SoftMarginLoss": ("soft_margin_loss", {"reduction": "sum"}, PAIR),
    "CosineEmbeddingLoss": ("cosine_embedding_loss", {"margin": -0.5}, (*PAIR, ms.Tensor([1.0, -1.0, -1.0]))),
    "AvgPool1d": ("avg_pool1d", {**POOL, "count_include_pad": False}, ROWS),
    "AvgPool2d": ("avg_pool2d", {**POOL, "divisor_override": 2}, IMAGES),
    "AvgPool3d": ("avg_pool3d", POOL, VOLUMES),
    "MaxPool2d": ("max_pool2d", POOL, IMAGES),
    "MaxUnpool2d": ("max_unpool2d", {"kernel_size": 2}, F.max_pool2d(*IMAGES, 2, return_indices=True)[:2]),
    "AdaptiveAvgPool1d": ("adaptive_avg_pool1d", {"output_size": 2}, ROWS),
    "AdaptiveAvgPool2d": ("adaptive_avg_pool2d", {"output_size": (None, 2)}, IMAGES),
    "AdaptiveAvgPool3d": ("adaptive_avg_pool3d", {"output_size": 2}, VOLUMES),
    "AdaptiveMaxPool1d": ("adaptive_max_pool1d", {"output_size": 2, "return_indices": True}, ROWS),
    "AdaptiveMaxPool2d": ("adaptive_max_pool2d", {"output_size": 2, "return_indices": True}, IMAGES),
    "Flatten": ("flatten", {"start_dim": 1, "end_dim": 2}, IMAGES),
    "Unfold": ("unfold", WINDOWS, IMAGES),
    "Fold": ("fold", {"output_size": (5, 6), **WINDOWS}, (draw(2, 4, 4),)),
    "PixelShuffle": ("pixel_shuffle", {"upscale_factor": 2}, IMAGES),
    "Upsample": ("interpolate", {"size": (3, 9), "mode": "bicubic", "align_corners": True}, IMAGES),
    "UpsamplingNearest2d": ("interpolate", {"scale_factor": 2.0}, IMAGES),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_passes_on_its_settings(name):
    function, settings, inputs = LAYERS[name]
    layer = pickle.loads(pickle.dumps(getattr(nn, name)(**settings)))
    same(layer(*inputs), getattr(F, function)(*inputs, **settings))


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize(
    ("kind", "extra", "like"),
    [
        ("Zero", (), {}),
        ("Constant", (2.5,), {"constant_values": 2.5}),
        ("Reflection", (), {"mode": "reflect"}),
        ("Replication", (), {"mode": "edge"}),
    ],
)
def test_padding(axes, kind, extra, like):
    x, widths = draw(2, *[4] * axes), (1, 2, 0, 3, 2, 1)[: 2 * axes]
    pairs = [(0, 0), *np.reshape(widths, (-1, 2))[::-1]]
    same(getattr(nn, f"{kind}Pad{axes}d")(widths, *extra)(x), np.pad(x.asnumpy(), pairs, **like))


@pytest.mark.parametrize(("mode", "like"), [("zeros", "constant"), ("reflect", "reflect"), ("circular", "wrap")])
@pytest.mark.parametrize(("padding", "pairs"), [((1, 2), [(1, 1), (2, 2)]), ("same", [(0, 1), (1, 1)])])
def test_convolutions_pad_by_their_mode(mode, like, padding, pairs):
    layer = nn.Conv2d(4, 6, (2, 3), padding=padding, groups=2, padding_mode=mode)
    padded = ms.Tensor(np.pad(IMAGES[0].asnumpy(), [(0, 0), (0, 0), *pairs], like))
    same(layer(*IMAGES), F.conv2d(padded, layer.weight, layer.bias, groups=2))


def test_shapes_names_and_initial_values():
    ms.set_seed(0)
    net = ms.nn.SequentialCell(
        nn.Conv1d(4, 50, 4), nn.PReLU(50), nn.Flatten(), nn.Linear(100, 3, False), nn.Identity(1)
    )
    assert net(*ROWS).shape == (2, 3)
    shapes = {each.name: each.shape for each in net.get_parameters()}
    assert shapes == {"0.weight": (50, 4, 4), "0.bias": (50,), "1.weight": (50,), "3.weight": (3, 100)}
    assert 0.24 < net[0].weight.max() <= 0.25
    assert net.to_float(ms.float16)(*ROWS).dtype == ms.float16
    assert nn.Conv3d(2, 3, 2)(*VOLUMES).shape == (2, 3, 3, 4, 3)


def test_a_transposed_convolution_reaches_the_size_asked_for():
    layer = nn.ConvTranspose2d(4, 2, 3, 2, 1, groups=2)
    assert layer(*IMAGES).shape == (2, 2, 9, 11)
    assert layer(*IMAGES, (2, 2, 10, 11)).shape == (2, 2, 10, 11)
    with pytest.raises(ValueError, match=r"between \[9, 11\] and \[10, 12\]"):
        layer(*IMAGES, (11, 11))


def test_the_padding_row_of_an_embedding_stays_zero():
    layer, ids = nn.Embedding(3, 2, padding_idx=-1), ms.Tensor([0, 2, 0])
    assert layer(ids)[1].tolist() == [0, 0]
    assert ms.grad(layer, None, layer.weight)(ids).tolist() == [[2, 2], [0, 0], [0, 0]]
    assert not nn.Embedding(3, 4, _weight=PAIR[0], _freeze=True).trainable_params()


@pytest.mark.parametrize(("momentum", "shares"), [(0.1, (0.81, 0.09, 0.1)), (None, (0, 0.5, 0.5))])
def test_batch_norm_tracks_statistics(mode, momentum, shares):
    layer, x = nn.BatchNorm1d(4, momentum=momentum).set_train(), ROWS[0].asnumpy()
    for batch in (x, 2 * x):
        same(layer(ms.Tensor(batch)).mean((0, 2)), np.zeros(4))
    same(layer.running_mean, x.mean((0, 2)) * (shares[1] + 2 * shares[2]))
    same(layer.running_var, shares[0] + x.var((0, 2), ddof=1) * (shares[1] + 4 * shares[2]))
    assert layer.num_batches_tracked == 2
    expected = (ROWS[0] - layer.running_mean[:, None]) / (layer.running_var[:, None] + 1e-5).sqrt()
    same(copy.deepcopy(layer).set_train(False)(*ROWS), expected)
    layer.reset_parameters()
    assert layer.running_var.tolist() == [1] * 4


@pytest.mark.parametrize(
    ("layer", "axes"),
    [
        (nn.BatchNorm2d(4, affine=False, track_running_stats=False), (0, 2, 3)),
        (nn.SyncBatchNorm(4).set_train(), (0, 2, 3)),
        (nn.GroupNorm(1, 4), (1, 2, 3)),
        (nn.LayerNorm((5, 6), bias=False), (2, 3)),
    ],
)
def test_normalisation(layer, axes):
    x = IMAGES[0].asnumpy()
    same(layer(*IMAGES), (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5))


@pytest.mark.parametrize("kind", [nn.Dropout, nn.Dropout2d])
def test_dropout_acts_only_in_training(kind):
    ms.set_seed(0)
    x, layer = ops.ones((10, 100, 1, 1)), kind(0.75, inplace=True)
    assert layer(x).min() == 1
    layer.set_train()(x)
    assert set(x.flatten().tolist()) == {0, 4}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: nn.Conv2d(3, 4, 1, groups=2), "For 'Conv2d', 'groups'"),
        (lambda: nn.Conv2d(3, 4, 1, 2, "same"), "stride"),
        (lambda: nn.ConvTranspose2d(3, 4, 1, padding_mode="reflect"), "padding_mode"),
        (lambda: nn.Embedding(3, 4, sparse=True), "sparse"),
        (lambda: nn.BatchNorm3d(4)(*IMAGES), "For 'BatchNorm3d'"),
        (lambda: nn.GroupNorm(2, 6)(*IMAGES), "6 channels"),
        (lambda: nn.ZeroPad2d((1, 2, 3)), "padding"),
        (lambda: nn.MSELoss("avg"), "reduction"),
        (lambda: nn.Dropout(2), "'p'"),
    ],
)
def test_mistakes(call, words):
    with pytest.raises(ValueError, match=words):
        call()
