import numpy as np
import pytest
from scipy import signal

import sorus as ms
from sorus import Tensor, nn, ops


def draw(*shape, seed=0):
    return np.random.default_rng(seed).random(shape).astype(np.float32)


def check(actual, expected):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual.asnumpy(), expected, atol=1e-4)


LINES, IMAGES, VOLUMES = draw(2, 4, 6), draw(2, 4, 6, 8), draw(1, 2, 4, 6, 2)


def padded(x, *pairs, **options):
    return np.pad(x, [(0, 0)] * (x.ndim - len(pairs)) + list(pairs), **options)


def blocks(x, reduce):
    """Reduces the blocks that are 2 long on each spatial axis."""
    shape = [*x.shape[:2], *(part for size in x.shape[2:] for part in (size // 2, 2))]
    return reduce(x.reshape(shape), tuple(range(3, len(shape), 2)))


def standardised(x):
    axes = tuple(range(2, x.ndim))
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


VALUES = [
    (nn.ConstantPad1d((1, -2), 0.5), LINES, padded(LINES[..., :-2], (1, 0), constant_values=0.5)),
    (nn.ConstantPad2d(1, 2), IMAGES, padded(IMAGES, (1, 1), (1, 1), constant_values=2)),
    (nn.ConstantPad3d((1, 2, 0, 1, 3, 0), 0), VOLUMES, padded(VOLUMES, (3, 0), (0, 1), (1, 2))),
    (nn.ZeroPad2d((1, 2)), IMAGES, padded(IMAGES, (1, 2))),
    (nn.ReflectionPad1d((1, 2)), LINES, padded(LINES, (1, 2), mode="reflect")),
    (nn.ReflectionPad2d((1, 2, 3, 0)), IMAGES, padded(IMAGES, (3, 0), (1, 2), mode="reflect")),
    (nn.ReflectionPad3d(1), VOLUMES, padded(VOLUMES, *[(1, 1)] * 3, mode="reflect")),
    (nn.ReplicationPad1d(7), LINES, padded(LINES, (7, 7), mode="edge")),
    (nn.ReplicationPad2d((1, 2, 3, 0)), IMAGES, padded(IMAGES, (3, 0), (1, 2), mode="edge")),
    (nn.ReplicationPad3d(1), VOLUMES, padded(VOLUMES, *[(1, 1)] * 3, mode="edge")),
    (nn.MaxPool3d(2, None), VOLUMES, blocks(VOLUMES, np.max)),
    (nn.MaxPool3d((2,), 2), VOLUMES[0], blocks(VOLUMES, np.max)[0]),
    (nn.AvgPool3d(2, 2), VOLUMES, blocks(VOLUMES, np.mean)),
    (nn.AvgPool3d(2, 2, divisor_override=1), VOLUMES, blocks(VOLUMES, np.sum)),
    (nn.LPPool1d(1, 2), LINES, blocks(LINES, np.sum)),
    (nn.LPPool2d(2, 2), IMAGES, blocks(IMAGES**2, np.sum) ** 0.5),
    (nn.AdaptiveAvgPool1d(3), LINES, blocks(LINES, np.mean)),
    (nn.AdaptiveAvgPool3d((2, 3, 1)), VOLUMES, blocks(VOLUMES, np.mean)),
    (nn.AdaptiveMaxPool1d(3), LINES, blocks(LINES, np.max)),
    (nn.AdaptiveMaxPool2d((None, 1)), IMAGES, IMAGES.max(3, keepdims=True)),
    (nn.AdaptiveMaxPool3d((2, 3, 1)), VOLUMES, blocks(VOLUMES, np.max)),
    (nn.FractionalMaxPool2d(2, (3, 4)), IMAGES, blocks(IMAGES, np.max)),
    (nn.FractionalMaxPool3d(2, output_ratio=0.5), VOLUMES, blocks(VOLUMES, np.max)),
    (nn.InstanceNorm1d(4), LINES, standardised(LINES)),
    (nn.InstanceNorm2d(4, gamma_init=2, beta_init=1), IMAGES, standardised(IMAGES) * 2 + 1),
    (nn.InstanceNorm3d(2), VOLUMES, standardised(VOLUMES)),
    (nn.LRN(4, 2.0, 3.0, 1.0), IMAGES, IMAGES / (2 + 3 * (IMAGES**2).sum(1, keepdims=True))),
    (nn.ChannelShuffle(2), IMAGES, IMAGES[:, [0, 2, 1, 3]]),
    (nn.PixelShuffle(2), IMAGES[..., :1, :1], IMAGES[..., 0, 0].reshape(2, 1, 2, 2)),
    (nn.PixelUnshuffle(2), IMAGES[..., :2, :2], IMAGES[..., :2, :2].reshape(2, 16, 1, 1)),
    (
        nn.Unfold((1, 2, 1, 1), (1, 1, 2, 1), (1, 3, 1, 1)),
        IMAGES,
        np.concatenate([IMAGES[:, :, :3, ::2], IMAGES[:, :, 3:, ::2]], 1),
    ),
    (nn.CentralCrop(0.5), IMAGES, IMAGES[..., 1:5, 2:6]),
    (nn.Conv3dTranspose(1, 1, 2, 2, weight_init=1), VOLUMES[:, :1], np.kron(VOLUMES[:, :1], np.ones((2, 2, 2)))),
]


@pytest.mark.parametrize(("layer", "x", "expected"), VALUES, ids=[row[0].cls_name for row in VALUES])
def test_values(layer, x, expected):
    check(layer(Tensor(x)), expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda layout: nn.MaxPool2d(3, 2, "same", data_format=layout),
        lambda layout: nn.AvgPool2d((3, 2), 2, "pad", 1, data_format=layout),
        lambda layout: nn.BatchNorm2d(4, data_format=layout).set_train(),
        lambda layout: nn.Conv2d(4, 6, (3, 2), 2, group=2, data_format=layout),
    ],
)
def test_channels_last(make):
    first, last = make("NCHW"), make("NHWC")
    if isinstance(first, nn.Conv2d):
        assert last.weight.shape == (6, 3, 2, 2)
        last.weight.set_data(first.weight.permute(0, 2, 3, 1))
    check(last(Tensor(IMAGES.transpose(0, 2, 3, 1))).permute(0, 3, 1, 2), first(Tensor(IMAGES)).asnumpy())


@pytest.mark.parametrize(
    ("pool", "unpool", "x"),
    [
        (nn.MaxPool1d, nn.MaxUnpool1d, LINES),
        (nn.MaxPool2d, nn.MaxUnpool2d, IMAGES),
        (nn.MaxPool3d, nn.MaxUnpool3d, VOLUMES),
    ],
)
def test_unpooling_puts_the_largest_back(pool, unpool, x):
    values, places = pool(2, 2, "pad", return_indices=True)(Tensor(x))
    check(unpool(2)(values, places), x * np.isin(x, blocks(x, np.max)))


def test_output_padding_in_three_dimensions_restores_what_padding_cut():
    layer = nn.Conv3dTranspose(2, 3, 3, 2, "pad", 1, output_padding=1, has_bias=True)
    whole = ops.conv3d_transpose(Tensor(VOLUMES), layer.weight, stride=2) + layer.bias.reshape(3, 1, 1, 1)
    check(layer(Tensor(VOLUMES)), whole.asnumpy()[:, :, 1:, 1:, 1:])


def test_instance_norm_tracks_statistics_only_in_training():
    layer, x = nn.InstanceNorm1d(4, momentum=0.25), Tensor(LINES)
    layer(x)
    check(layer.moving_mean, np.zeros(4))
    check(ms.grad(layer.set_train(), None, layer.beta)(x), np.full(4, 12))
    check(layer.moving_mean, 0.25 * LINES.mean((0, 2)))
    check(layer.moving_variance, 0.75 + 0.25 * LINES.var(2, ddof=1).mean(0))


@pytest.mark.parametrize("kind", [nn.SyncBatchNorm, nn.GlobalBatchNorm])
def test_one_process_synchronises_with_itself(kind):
    layer, plain = kind(4, momentum=0.5).set_train(), nn.BatchNorm2d(4, momentum=0.5).set_train()
    check(layer(Tensor(IMAGES)), plain(Tensor(IMAGES)).asnumpy())
    check(layer.moving_mean, 0.5 * IMAGES.mean((0, 2, 3)))


def test_resize_bilinear():
    x = Tensor([[[[0.0, 3.0]]]])
    check(nn.ResizeBilinear()(x, (1, 4), align_corners=True), [[[[0, 1, 2, 3]]]])
    check(nn.ResizeBilinear()(x, scale_factor=2), [[[[0, 1.5, 3, 3]] * 2]])
    check(nn.ResizeBilinear(True)(x, (1, 4)), [[[[0, 0.75, 2.25, 3]]]])


def test_image_gradients():
    down, across = nn.ImageGradients()(Tensor(IMAGES))
    check(down, padded(np.diff(IMAGES, axis=2), (0, 1), (0, 0)))
    check(across, padded(np.diff(IMAGES, axis=3), (0, 1)))


def similarity(x, y):
    bell = signal.windows.gaussian(3, 1.5)
    window = np.outer(bell, bell)[None, None] / bell.sum() ** 2
    mx, my, xx, yy, xy = (signal.correlate(z, window, "valid") for z in (x, y, x * x, y * y, x * y))
    structure = (2 * (xy - mx * my) + 9e-4) / (xx + yy - mx**2 - my**2 + 9e-4)
    return ((2 * mx * my + 1e-4) / (mx**2 + my**2 + 1e-4) * structure).mean((2, 3)), structure.mean((2, 3))


def test_image_quality():
    x, y = IMAGES, 0.7 * IMAGES + 0.3 * draw(*IMAGES.shape, seed=1)
    pair = Tensor(x * 255), Tensor(y * 255)
    check(nn.PSNR(255)(*pair), -10 * np.log10(((x - y) ** 2).mean((1, 2, 3))))
    check(nn.SSIM(255, 3)(*pair), similarity(x, y)[0].mean(1))
    coarse = similarity(blocks(x, np.mean), blocks(y, np.mean))[0]
    check(nn.MSSSIM(255, (0.4, 0.6), 3)(*pair), (similarity(x, y)[1] ** 0.4 * coarse**0.6).mean(1))


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda: nn.ZeroPad2d((1, 2, 3)), ValueError, "in pairs"),
        (lambda: nn.ConstantPad1d(1, "a"), TypeError, "'value'"),
        (lambda: nn.ReflectionPad2d(-1), ValueError, "at least 0"),
        (lambda: nn.AdaptiveAvgPool1d(0), ValueError, "'output_size'"),
        (lambda: nn.AdaptiveMaxPool2d((1, 2, 3)), ValueError, "2 of them"),
        (lambda: nn.Conv3dTranspose(1, 1, 3, 2, output_padding=1), ValueError, "pad_mode='pad'"),
        (lambda: nn.SyncBatchNorm(4, process_groups=[[0, 1]]), ValueError, "rank 0"),
        (lambda: nn.InstanceNorm2d(3)(Tensor(IMAGES)), ValueError, "batch, 3, height, width"),
        (lambda: nn.Unfold((2, 2), (1, 1, 1, 1), (1, 1, 1, 1)), ValueError, "'ksizes'"),
        (lambda: nn.ResizeBilinear()(Tensor(IMAGES)), ValueError, "exactly one"),
        (lambda: nn.SSIM()(Tensor(IMAGES), Tensor(IMAGES)), ValueError, "'filter_size' 11"),
        (lambda: nn.PSNR()(Tensor(IMAGES), Tensor(IMAGES[:1])), ValueError, "'img2'"),
    ],
)
def test_mistakes(mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake()


def test_when_the_padding_of_same_counts():
    ones = ops.ones((1, 1, 2, 2, 2))
    check(nn.AvgPool2d(2, 1, "same")(ones[0])[0, 0], np.ones((2, 2)))
    check(nn.AvgPool2d(2, 1, "same", ceil_mode=True)(ones[0])[0, 0], [[1, 0.5], [0.5, 0.25]])
    check(nn.AvgPool3d(2, 1, "same")(ones)[0, 0, 0], [[1, 0.5], [0.5, 0.25]])


def test_a_subclass_can_use_the_ops_of_a_convolution():
    class Doubled(nn.Conv2d):
        def construct(self, x):
            return self.bias_add(self.conv2d(x, self.weight * 2), self.bias * 2)

    layer, x = Doubled(4, 6, (3, 2), 2, "pad", (1, 0, 2, 1), group=2, has_bias=True), Tensor(IMAGES)
    check(layer(x), 2 * nn.Conv2d.construct(layer, x).asnumpy())


def test_a_subclass_can_use_the_ops_of_a_normalisation():
    x, layer, batch = Tensor(IMAGES), nn.LayerNorm((8,), epsilon=0.1), nn.BatchNorm2d(4, 0.1, 0.75)
    check(layer.layer_norm(x, layer.gamma, layer.beta)[0], layer(x).asnumpy())
    state = batch.gamma, batch.beta, batch.moving_mean, batch.moving_variance
    check(batch.bn_train(x, *state)[0], nn.BatchNorm2d(4, 0.1).set_train()(x).asnumpy())
    check(batch.moving_mean, 0.25 * IMAGES.mean((0, 2, 3)))
    check(batch.bn_infer(x, *state)[0], batch(x).asnumpy())
