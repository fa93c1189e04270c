"""Convolutions, pools and patches beyond those in `windows`, and the shuffles of pixels."""

import math

import numpy as np

from ..table import FLOATS, Bad, Case, Op, X
from .windows import (
    area_weights,
    avg_pool,
    conv,
    each_axis,
    max_pool,
    mix_channels,
    pool_windows,
    resampled,
    same_sides,
    sides,
    spans_of,
    taps,
    with_bias,
)

LINE, IMAGE, VOLUME = X(2, 2, 7), X(2, 2, 5, 6), X(1, 2, 3, 4, 5)
MOVABLE = ("float16", "float32", "float64", "int8", "bool", "complex64")


def transposed(x, weight, bias=None, stride=1, pad=0, output_padding=0, dilation=1):
    count, kernel = x.ndim - 2, weight.shape[2:]
    steps, gaps = each_axis(stride, count), each_axis(dilation, count)
    sizes = (np.array(x.shape[2:]) - 1) * steps + spans_of(kernel, gaps) + output_padding
    result = np.zeros((len(x), weight.shape[1], *sizes))
    for place, met in taps(kernel, steps, gaps, x.shape[2:]):
        result[met] += mix_channels(x, weight[(..., *place)].T[None])
    return with_bias(result[(..., *(slice(before, -after or None) for before, after in sides(pad, count)))], bias)


def input_gradient(dout, weight, shape, stride=1, pad_mode="valid", pad=0, **_):
    """From the matrix of the convolution itself."""
    basis = np.eye(math.prod(shape[1:])).reshape(-1, *shape[1:])
    return np.einsum("bchw,nchw->nb", conv(basis, weight, None, stride, pad_mode, pad), dout).reshape(shape)


def deformed(x, offsets, kernel, steps, before, groups):
    """As (batch, channels, rows, kernel row, columns, kernel column)."""
    fields = offsets.reshape(len(x), -1, groups, *kernel, *offsets.shape[2:])
    result = np.zeros((*x.shape[:2], offsets.shape[2], kernel[0], offsets.shape[3], kernel[1]))
    for n, c, row, i, column, j in np.ndindex(result.shape):
        dx, dy, *weight = fields[n, :, c * groups // x.shape[1], i, j, row, column]
        down = np.maximum(1 - abs(row * steps[0] + i - before[0] + dy - np.arange(x.shape[2])), 0)
        across = np.maximum(1 - abs(column * steps[1] + j - before[1] + dx - np.arange(x.shape[3])), 0)
        result[n, c, row, i, column, j] = down @ x[n, c] @ across * np.prod(weight)
    return result


def deformable_conv(x, weight, offsets, kernel, strides, padding, bias=None, deformable_groups=1, modulated=True):
    patches = deformed(x, offsets, kernel, strides[2:], padding[::2], deformable_groups)
    return with_bias(np.einsum("ncyixj,ocij->noyx", patches, weight), bias)


def windows(x, kernel, stride=1, dilation=1, padding=0, fill=0):
    """As (kernel pixels, batch, channels, *windows)."""
    count = x.ndim - 2
    spans = spans_of(each_axis(kernel, count), each_axis(dilation, count))
    pads = same_sides(x.shape[2:], spans, each_axis(stride, count)) if padding == "SAME" else sides(padding, count)
    return pool_windows(x, kernel, stride, pads, dilation, False, fill, fill)


def im2col(x, ksizes, strides=1, dilations=1, pads=0):
    stacked = np.moveaxis(windows(x, ksizes, strides, dilations, pads), 0, 2)
    return stacked.reshape(*stacked.shape[:3], math.prod(stacked.shape[3:]))


def unfold(x, kernel, dilation=1, padding=0, stride=1):
    columns = im2col(x, kernel, stride, dilation, padding)
    return columns.reshape(len(x), math.prod(columns.shape[1:3]), columns.shape[3])


def col2im(x, size, kernel_size, dilation=1, padding=0, stride=1):
    basis = np.eye(math.prod(size)).reshape(-1, 1, *size)
    return np.einsum("bkl,nckl->ncb", im2col(basis, kernel_size, stride, dilation, padding)[:, 0], x).reshape(
        *x.shape[:2], *size
    )


def max_in_cells(x, cells_of):
    """`cells_of(plane)` gives the (start, stop) of the windows along each of the last axes."""
    count = len(cells_of(0))
    planes, found = x.reshape(-1, *x.shape[-count:]), []
    places = np.arange(planes[0].size).reshape(planes.shape[1:])
    for number, plane in enumerate(planes):
        cells = cells_of(number)
        for at in np.ndindex(*map(len, cells)):
            window = tuple(slice(*axis[i]) for axis, i in zip(cells, at, strict=True))
            found.append(places[window].flat[plane[window].argmax()])
    positions = np.reshape(found, (len(planes), -1))
    shape = (*x.shape[:-count], *map(len, cells))
    return np.take_along_axis(planes.reshape(len(planes), -1), positions, 1).reshape(shape), positions.reshape(shape)


def adaptive_max(count, indexed=False, dtype=np.int64):
    def reference(x, output_size, return_indices=indexed):
        pairs = zip(x.shape[-count:], each_axis(output_size, count), strict=True)
        cells = [[(i * old // new, -(-(i + 1) * old // new)) for i in range(new)] for old, new in pairs]
        values, positions = max_in_cells(x, lambda _: cells)
        return (values, positions.astype(dtype)) if return_indices else values

    return reference


def fractional_max(x, samples, ksize, output_shape):
    count = len(output_shape)
    shifts = samples.reshape(-1, count)[:, :: 1 if count == 3 else -1]

    def cells(old, new, shift):
        step = (old - ksize) / (new - 1)
        starts = [int((i + shift) * step) - int(shift * step) for i in range(new - 1)]
        return [(start, start + ksize) for start in (*starts, old - ksize)]

    return max_in_cells(x, lambda plane: list(map(cells, x.shape[-count:], output_shape, shifts[plane])))


def unpool(x, places, ksize, strides=None, pads=0, output_shape=None):
    sizes = output_shape or [(size - 1) * (strides or ksize) + ksize - 2 * pads for size in x.shape[2:]]
    result = np.zeros((*x.shape[:2], math.prod(sizes)), x.dtype)
    np.put_along_axis(result, places.reshape(*x.shape[:2], -1), x.reshape(*x.shape[:2], -1), 2)
    return result.reshape(*x.shape[:2], *sizes)


def unpool_case(*shape, **options):
    return Case(X(*shape), np.arange(math.prod(shape)).reshape(shape) * 3 % 7, **options)


def argmax_with_channels(x, kernel_size, strides):
    values, pixels = max_pool(x, kernel_size, strides, return_indices=True)
    return values, (pixels + np.arange(x.shape[1])[:, None, None] * x[0, 0].size).astype(np.int32)


def lp_pool(x, power, kernel, stride=None, ceil_mode=False):
    return (avg_pool(x**power, kernel, stride or kernel, 0, ceil_mode) * kernel ** (x.ndim - 2)) ** (1 / power)


def spread(x, r, channel_of):
    """Fills each place of the blocks from the channels that `channel_of(place, channels)` names."""
    result = np.zeros((*x.shape[:-3], x.shape[-3] // r**2, x.shape[-2] * r, x.shape[-1] * r), x.dtype)
    for i, j in np.ndindex(r, r):
        result[..., i::r, j::r] = x[..., channel_of(i * r + j, np.arange(result.shape[-3])), :, :]
    return result


def places_of_blocks(x, r):
    return [x[..., i::r, j::r] for i, j in np.ndindex(r, r)]


def space_to_batch(x, block_shape=None, paddings=(), block_size=None):
    x = np.pad(x, [(0, 0)] * (x.ndim - len(paddings)) + list(paddings))
    block = each_axis(block_shape or block_size, len(paddings))
    return np.concatenate([x[(..., *map(slice, at, [None] * len(at), block))] for at in np.ndindex(block)])


def batch_to_space(x, block_shape=None, crops=(), block_size=None):
    block = each_axis(block_shape or block_size, len(crops))
    parts = np.split(x, math.prod(block))
    result = np.zeros((*parts[0].shape[: -len(block)], *np.multiply(x.shape[-len(block) :], block)), x.dtype)
    for at, part in zip(np.ndindex(block), parts, strict=True):
        result[(..., *map(slice, at, [None] * len(at), block))] = part
    return result[(..., *(slice(before, -after or None) for before, after in crops))]


def channel_shuffle(x, group):
    return x[:, np.arange(x.shape[1]).reshape(group, -1).T.ravel()]


SAMPLES_2D, SAMPLES_3D = (np.random.default_rng(0).random(shape, np.float32) for shape in ((2, 2, 2), (1, 2, 3)))
MARGINS = ((1, 0), (0, 2))
INPUT_GRADIENTS = [
    Case(X(2, 2, 2, 2), X(2, 1, 3, 3), (2, 1, 6, 5), out_channel=2, kernel_size=3, stride=2),
    Case(X(1, 2, 3, 2), X(2, 3, 3, 3), (1, 3, 5, 4), out_channel=2, kernel_size=3, stride=2, pad_mode="same"),
    Case(X(1, 1, 3, 4), X(1, 2, 2, 2), (1, 2, 3, 3), out_channel=1, kernel_size=2, pad_mode="pad", pad=(1, 0, 1, 1)),
]

TESTED_ELSEWHERE = {"FractionalAvgPool", "FractionalMaxPool"}
OPS = [
    Op(
        "Conv3D",
        lambda x, w, bias, stride, pad_mode, **_: conv(x, w, bias, stride, pad_mode),
        [Case(VOLUME, X(3, 2, 2, 2, 2), X(3), out_channel=3, kernel_size=2, stride=2, pad_mode="same")],
    ),
    Op(
        "DepthwiseConv2dNative",
        lambda x, w, **_: conv(x, w.swapaxes(0, 1).reshape(-1, 1, 2, 2), groups=2),
        [Case(IMAGE, X(3, 2, 2, 2), channel_multiplier=3, kernel_size=2)],
    ),
    Op(
        "Conv2DTranspose",
        input_gradient,
        INPUT_GRADIENTS,
        also=["Conv2DBackpropInput"],
        errors=[
            Bad(ValueError, Case(IMAGE, X(2, 1, 2, 2), (2, 1, 9, 9), out_channel=2, kernel_size=2), "(2, 1, 9, 9)")
        ],
    ),
    Op(
        "conv3d_transpose",
        lambda x, w, mode, pad, stride, dilation=1, output_padding=None: transposed(
            x, w, None, stride, pad, output_padding or int(mode == "valid"), dilation
        ),
        [
            Case(X(1, 2, 2, 2, 3), X(2, 1, 2, 2, 2), "pad", 1, 2),
            Case(X(1, 1, 2, 1, 2), X(1, 2, 2, 2, 2), "valid", 0, 3),
            Case(X(1, 1, 2, 2, 2), X(1, 1, 2, 2, 2), "pad", 1, 1, 3, output_padding=2),
        ],
    ),
    Op(
        "Conv3DTranspose",
        lambda x, w, bias, **_: transposed(x, w, bias, 2),
        [Case(X(1, 2, 2, 1, 2), X(2, 3, 2, 2, 2), X(3), in_channel=2, out_channel=3, kernel_size=2, stride=2)],
    ),
    Op(
        "deformable_conv2d",
        deformable_conv,
        [
            Case(
                X(2, 2, 3, 4),
                X(3, 2, 2, 2),
                X(2, 24, 2, 3, low=-1, high=1),
                (2, 2),
                (1, 1, 2, 1),
                (1, 0, 0, 0),
                X(3),
                deformable_groups=2,
            ),
            Case(X(1, 2, 3, 3), X(1, 2, 1, 2), X(1, 4, 3, 2), (1, 2), (1, 1, 1, 1), (0, 0, 0, 0), modulated=False),
        ],
        errors=[
            Bad(
                ValueError,
                Case(IMAGE, X(1, 2, 2, 2), X(2, 8, 4, 5), (2, 2), (1, 1, 1, 1), (0, 0, 0, 0)),
                "(2, 12, 4, 5)",
            )
        ],
    ),
    Op(
        "DeformableOffsets",
        lambda x, offsets, **_: deformed(x, offsets, (2, 2), (1, 1), (0, 0), 1).reshape(1, 2, 4, 4),
        [Case(X(1, 2, 3, 3), X(1, 12, 2, 2), strides=(1, 1, 1, 1), pads=(0, 0, 0, 0), ksize=(2, 2))],
    ),
    Op(
        "Dilation2D",
        lambda x, heights, stride, dilation: (
            windows(x, (2, 3), stride, dilation, "SAME", -np.inf) + heights.reshape(2, 6).T[:, None, :, None, None]
        ).max(0),
        [Case(IMAGE, X(2, 2, 3), stride=2, dilation=(1, 2))],
    ),
    Op(
        "unfold",
        unfold,
        [Case(IMAGE, (2, 3), (2, 1), (1, 0), 2), Case(IMAGE, 1), Case(X(0, 2, 3, 3), 2)],
        errors=[Bad(ValueError, Case(IMAGE, 7), "7")],
    ),
    Op("Im2Col", im2col, [Case(IMAGE, ksizes=2, strides=(1, 2), dilations=2, pads=(1, 0, 0, 2))]),
    Op(
        "fold",
        lambda x, *window: col2im(x.reshape(len(x), -1, 4, x.shape[2]), *window),
        [Case(X(2, 8, 8), (3, 4), 2, 1, (1, 0), (1, 2))],
        errors=[
            Bad(ValueError, Case(X(2, 8, 5), (3, 4), 2), "6 windows", "5"),
            Bad(ValueError, Case(X(2, 7, 6), (3, 4), 2), "7"),
        ],
    ),
    Op("col2im", col2im, [Case(X(1, 2, 4, 2), (3, 4), 2, 2, 0, 1)]),
    Op("Col2Im", col2im, [Case(X(1, 2, 4, 6), (3, 4), kernel_size=2)]),
    Op(
        "ExtractImagePatches",
        lambda x, **_: np.concatenate(windows(x, (2, 3), (2, 1), (1, 2), "SAME"), 1),
        [Case(IMAGE, ksizes=(1, 1, 2, 3), strides=(1, 1, 2, 1), rates=(1, 1, 1, 2), padding="SAME")],
    ),
    Op(
        "ExtractVolumePatches",
        lambda x, **_: np.concatenate(windows(x, 2, 2), 1),
        [Case(VOLUME, kernel_size=(1, 1, 2, 2, 2), strides=(1, 1, 2, 2, 2), padding="VALID")],
    ),
    Op(
        "MaxPool3D",
        lambda x, **_: max_pool(x, 2, 2, 1, ceil_mode=True),
        [Case(VOLUME, kernel_size=2, strides=2, pad_mode="PAD", pad_list=1, ceil_mode=True)],
        errors=[Bad(ValueError, Case(VOLUME, ceil_mode=True), "VALID")],
    ),
    Op(
        "AvgPool3D",
        lambda x, **_: avg_pool(x, 2, 2, (0, 1, 0, 0, 0, 1)),
        [Case(VOLUME, kernel_size=2, strides=2, pad_mode="same")],
    ),
    Op("MaxPoolWithArgmax", argmax_with_channels, [Case(IMAGE, kernel_size=2, strides=2)]),
    Op(
        "MaxPoolWithArgmaxV2",
        lambda x, **_: max_pool(x, 3, 3, 1, return_indices=True),
        [Case(IMAGE, kernel_size=3, pads=1)],
    ),
    Op(
        "MaxPool3DWithArgmax",
        lambda x, **_: max_pool(x, 2, 2, 1, return_indices=True),
        [Case(VOLUME, ksize=2, strides=2, pads=1)],
    ),
    Op("max_unpool1d", unpool, [Case(*unpool_case(2, 2, 3).args, 3, 2)]),
    Op(
        "max_unpool2d",
        unpool,
        [Case(*unpool_case(1, 2, 2, 2).args, 2), Case(*unpool_case(1, 2, 2, 2).args, 3, 2, 1, (4, 3))],
        errors=[Bad(IndexError, Case(X(1, 1, 1, 1), np.full((1, 1, 1, 1), place), 2)) for place in (4, -1)]
        + [Bad(ValueError, Case(*unpool_case(1, 2, 2, 2).args, 2, output_size=(9, 4)), "(9, 4)")],
    ),
    Op("max_unpool3d", unpool, [Case(*unpool_case(1, 2, 1, 2, 2).args, 2)]),
    Op("MaxUnpool2D", unpool, [unpool_case(1, 2, 2, 2, ksize=2)]),
    Op("MaxUnpool3D", unpool, [unpool_case(1, 2, 1, 2, 2, ksize=2, strides=1)]),
    Op("adaptive_avg_pool1d", lambda x, size: resampled(x, [size], area_weights), [Case(LINE, 3), Case(X(2, 4), 2)]),
    Op(
        "adaptive_avg_pool3d",
        lambda x, output_size: resampled(x, output_size, area_weights),
        [Case(VOLUME, output_size=(2, None, 3))],
        also=["AdaptiveAvgPool3D"],
    ),
    Op("adaptive_max_pool1d", adaptive_max(1), [Case(LINE, 3)]),
    Op(
        "adaptive_max_pool2d",
        adaptive_max(2),
        [
            Case(IMAGE, (3, 4), True),
            Case(X(2, 3, 2), 4),
            Case(np.array([[[1, np.nan, 2, -np.inf, -np.inf, -np.inf]]], np.float32), (1, 2), True),
        ],
        (*FLOATS, "int32"),
        errors=[Bad(ValueError, Case(IMAGE, -1), "-1")],
    ),
    Op("adaptive_max_pool3d", adaptive_max(3, dtype=np.int32), [Case(VOLUME, (2, 3, 2), True)]),
    Op("AdaptiveMaxPool2D", adaptive_max(2, True), [Case(IMAGE, output_size=2)]),
    Op("AdaptiveMaxPool3D", adaptive_max(3, True, np.int32), [Case(VOLUME, 2)]),
    Op(
        "fractional_max_pool2d",
        lambda x, kernel, *_, _random_samples: fractional_max(x, _random_samples, kernel, (3, 4)),
        [Case(IMAGE, 2, *size, True, _random_samples=SAMPLES_2D) for size in (((3, 4), None), (None, 0.7))],
        errors=[Bad(ValueError, Case(IMAGE, 2, 5), "(5, 5)"), Bad(ValueError, Case(IMAGE, 2), "None")],
    ),
    Op(
        "fractional_max_pool3d",
        lambda x, kernel, size, _random_samples: fractional_max(x, _random_samples, kernel, size)[0],
        [Case(VOLUME, 2, (2, 3, 3), _random_samples=SAMPLES_3D)],
    ),
    Op("FractionalMaxPoolWithFixedKsize", fractional_max, [Case(IMAGE, SAMPLES_2D, ksize=2, output_shape=(3, 4))]),
    Op(
        "FractionalMaxPool3DWithFixedKsize", fractional_max, [Case(VOLUME, SAMPLES_3D, ksize=2, output_shape=(2, 2, 3))]
    ),
    Op("lp_pool1d", lp_pool, [Case(LINE, 2, 3, 2), Case(LINE, 1, 2)], errors=[Bad(ValueError, Case(LINE, 0, 2), "0")]),
    Op("lp_pool2d", lp_pool, [Case(X(1, 2, 5, 4, low=0.5), 3, 2, None, True)]),
    Op(
        "pixel_shuffle",
        lambda x, r: spread(x, r, lambda place, channels: channels * r * r + place),
        [Case(X(2, 8, 2, 3), 2), Case(X(9, 1, 2), 3), Case(X(0, 4, 1, 1), 2)],
        MOVABLE,
        errors=[Bad(ValueError, Case(IMAGE, 2), "4", "2")],
    ),
    Op(
        "pixel_unshuffle",
        lambda x, r: np.stack(places_of_blocks(x, r), 2).reshape(2, 8, 1, 2),
        [Case(X(2, 2, 2, 4), 2)],
        MOVABLE,
        errors=[Bad(ValueError, Case(IMAGE, 2), "5")],
    ),
    Op(
        "DepthToSpace",
        lambda x, block_size: spread(x, block_size, lambda place, channels: place * len(channels) + channels),
        [Case(X(2, 8, 2, 3), block_size=2)],
        MOVABLE,
    ),
    Op(
        "SpaceToDepth",
        lambda x, block_size: np.concatenate(places_of_blocks(x, block_size), 1),
        [Case(X(2, 2, 2, 4), block_size=2)],
        MOVABLE,
    ),
    Op(
        "channel_shuffle",
        channel_shuffle,
        [Case(X(2, 6, 2, 1), 2)],
        MOVABLE,
        errors=[Bad(ValueError, Case(IMAGE, 3), "3")],
    ),
    Op("ChannelShuffle", channel_shuffle, [Case(X(2, 6, 2, 1), group=3)]),
    Op(
        "space_to_batch_nd",
        space_to_batch,
        [Case(IMAGE, (3, 2), MARGINS), Case(LINE, 2, ((0, 1),))],
        MOVABLE,
        errors=[Bad(ValueError, Case(IMAGE, (4, 2), MARGINS), "6"), Bad(ValueError, Case(LINE, 2, ((0, -1),)), "-1")],
    ),
    Op("SpaceToBatchND", space_to_batch, [Case(IMAGE, block_shape=(3, 2), paddings=MARGINS)]),
    Op("SpaceToBatch", space_to_batch, [Case(IMAGE, block_size=2, paddings=MARGINS)]),
    Op(
        "batch_to_space_nd",
        batch_to_space,
        [Case(X(12, 1, 2, 2), (3, 2), MARGINS)],
        MOVABLE,
        errors=[Bad(ValueError, Case(IMAGE, 2, MARGINS), "4")],
    ),
    Op(
        "BatchToSpaceNDV2",
        batch_to_space,
        [Case(X(6, 1, 2, 2), (3, 2), np.array(MARGINS))],
        call=lambda op, *args: op()(*args),
    ),
    Op("BatchToSpaceND", batch_to_space, [Case(X(6, 1, 2, 2), block_shape=(3, 2), crops=MARGINS)]),
    Op("BatchToSpace", batch_to_space, [Case(X(4, 1, 2, 2), block_size=2, crops=MARGINS)]),
]
