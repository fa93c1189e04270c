import itertools
import math

import numpy as np

from ..table import FLOATS, Bad, Case, Op, X, same_dtype


def each_axis(value, count):
    return (value,) * count if isinstance(value, int) else tuple(value)


def sides(padding, count):
    amounts = each_axis(padding, count)
    return (
        list(zip(amounts[::2], amounts[1::2], strict=True))
        if len(amounts) == 2 * count
        else [(each, each) for each in amounts]
    )


def same_sides(sizes, spans, steps):
    totals = (
        max((math.ceil(size / step) - 1) * step + span - size, 0)
        for size, span, step in zip(sizes, spans, steps, strict=True)
    )
    return [(total // 2, total - total // 2) for total in totals]


def taps(kernel, steps, gaps, counts):
    """For each place in the kernel, the slice of the padded input that it meets."""
    for place in np.ndindex(*kernel):
        parts = zip(place, steps, gaps, counts, strict=True)
        yield (
            place,
            (..., *(slice(at * gap, at * gap + (count - 1) * step + 1, step) for at, step, gap, count in parts)),
        )


def spans_of(kernel, gaps):
    return [(size - 1) * gap + 1 for size, gap in zip(kernel, gaps, strict=True)]


def mix_channels(x, matrices):
    """Multiplies each group of channels by its (out, in) matrix."""
    groups, outputs, inputs = matrices.shape
    grouped = x.reshape(len(x), groups, inputs, math.prod(x.shape[2:]))
    return (matrices @ grouped).reshape(len(x), groups * outputs, *x.shape[2:])


def with_bias(x, bias):
    return x if bias is None else x + bias.reshape(-1, *[1] * (x.ndim - 2))


def conv(x, weight, bias=None, stride=1, pad_mode="valid", padding=0, dilation=1, groups=1):
    count, kernel = x.ndim - 2, weight.shape[2:]
    steps, gaps = each_axis(stride, count), each_axis(dilation, count)
    spans = spans_of(kernel, gaps)
    x = np.pad(
        x, [(0, 0), (0, 0), *(same_sides(x.shape[2:], spans, steps) if pad_mode == "same" else sides(padding, count))]
    )
    counts = [(size - span) // step + 1 for size, span, step in zip(x.shape[2:], spans, steps, strict=True)]
    weight = weight.reshape(groups, -1, *weight.shape[1:])
    return with_bias(
        sum(mix_channels(x[met], weight[(..., *place)]) for place, met in taps(kernel, steps, gaps, counts)), bias
    )


def conv_transpose(x, weight, bias=None, stride=1, padding=0, output_padding=0, groups=1, dilation=1):
    kernel, steps, gaps = weight.shape[2:], each_axis(stride, 2), each_axis(dilation, 2)
    sizes = (np.array(x.shape[2:]) - 1) * steps + spans_of(kernel, gaps) + each_axis(output_padding, 2)
    result = np.zeros((len(x), weight.shape[1] * groups, *sizes))
    weight = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2)
    for place, met in taps(kernel, steps, gaps, x.shape[2:]):
        result[met] += mix_channels(x, weight[(..., *place)])
    return with_bias(result[(..., *(slice(before, -after or None) for before, after in sides(padding, 2)))], bias)


def pool_windows(x, kernel, stride, pads, dilation, ceil_mode, inside, beyond):
    """The values under each place of the kernel, stacked. `inside` fills the padding, and `beyond` lies past it."""
    count = len(pads)
    kernel, steps, gaps = each_axis(kernel, count), each_axis(stride, count), each_axis(dilation, count)
    counts = []
    for size, span, step, (before, after) in zip(x.shape[2:], spans_of(kernel, gaps), steps, pads, strict=True):
        fitting = (math.ceil if ceil_mode else math.floor)((size + before + after - span) / step) + 1
        counts.append(fitting - (ceil_mode and (fitting - 1) * step >= size + before))
    x = np.pad(x, [(0, 0), (0, 0), *pads], constant_values=inside)
    x = np.pad(x, [(0, 0), (0, 0), *((0, step) for step in steps)], constant_values=beyond)
    return np.stack([x[met] for _, met in taps(kernel, steps, gaps, counts)])


def max_pool(x, kernel, stride=None, padding=0, dilation=1, return_indices=False, ceil_mode=False):
    window = kernel, stride or kernel, sides(padding, x.ndim - 2), dilation, ceil_mode
    values = pool_windows(x, *window, -np.inf, -np.inf)
    if not return_indices:
        return values.max(0)
    places = np.broadcast_to(np.arange(math.prod(x.shape[2:])).reshape(x.shape[2:]), x.shape)
    return values.max(0), np.take_along_axis(pool_windows(places, *window, -1, -1), values.argmax(0)[None], 0)[0]


def avg_pool(x, kernel=1, stride=1, padding=0, ceil_mode=False, count_include_pad=True, divisor_override=0):
    window = kernel, stride, sides(padding, x.ndim - 2), 1, ceil_mode
    sizes = pool_windows(np.ones_like(x), *window, count_include_pad, 0).sum(0)
    return pool_windows(x, *window, 0, 0).sum(0) / (divisor_override or sizes)


def by_mode(pool, **options):
    def reference(x, kernel_size, strides, pad_mode="valid"):
        pads = same_sides(x.shape[2:], each_axis(kernel_size, 2), each_axis(strides, 2))
        padding = tuple(itertools.chain(*pads)) if pad_mode.lower() == "same" else 0
        return pool(x, kernel_size, strides, padding, **options)

    return reference


def resampled(x, sizes, weights_for):
    """Applies to each of the last axes the (new, old) matrix that `weights_for(old, new)` gives."""
    for axis, size in enumerate(sizes, x.ndim - len(sizes)):
        x = np.moveaxis(np.moveaxis(x, axis, -1) @ weights_for(x.shape[axis], size or x.shape[axis]).T, -1, axis)
    return x


def area_weights(old, new):
    cells, rows = np.arange(old), np.arange(new)[:, None]
    covered = (cells >= rows * old // new) & (cells < -(-(rows + 1) * old // new))
    return covered / covered.sum(1, keepdims=True)


def keys_weights(d, a):
    return np.where(d <= 1, (a + 2) * d**3 - (a + 3) * d**2 + 1, a * (d**3 - 5 * d**2 + 8 * d - 4) * (d < 2))


def cubic_weights(centres, old, half_pixel_centers):
    pixels = np.arange(-2, old + 2)
    weights = keys_weights(
        abs(np.round(centres[:, None] * 1024) / 1024 - pixels), -0.5 if half_pixel_centers else -0.75
    )
    weights = weights[:, 2:-2] if half_pixel_centers else weights @ np.eye(old)[pixels.clip(0, old - 1)]
    return weights / weights.sum(1, keepdims=True)


def resize(x, sizes, method, align_corners=False, half_pixel_centers=False):
    def weights(old, new):
        rows = np.arange(new)
        if align_corners:
            centres = rows * (old - 1) / max(new - 1, 1)
        else:
            centres = (rows + 0.5) * old / new - 0.5 if half_pixel_centers else rows * old / new
        if method == "bicubic":
            return cubic_weights(centres, old, half_pixel_centers)
        if method == "nearest":
            return np.eye(old)[(centres + 0.5 * (align_corners or half_pixel_centers) + 1e-9).astype(int)]
        return np.maximum(1 - abs(centres.clip(0, old - 1)[:, None] - np.arange(old)), 0)

    return resampled(x, sizes, weights)


def interpolate(x, size=None, scale_factor=None, mode="nearest", align_corners=False):
    sizes = each_axis(size, x.ndim - 2) if size else [int(each * scale_factor) for each in x.shape[2:]]
    if mode == "area":
        return resampled(x, sizes, area_weights)
    return resize(x, sizes, mode.split("-")[0], align_corners, mode != "nearest")


def conv_case(shape, outputs, kernel, *, bias=True, **options):
    weight = X(outputs, shape[1] // options.get("groups", 1), *each_axis(kernel, len(shape) - 2), low=-1, high=1)
    if "padding" in options:
        options["pad_mode"] = "pad"
    return Case(X(*shape), weight, X(outputs) if bias else None, **options)


CONV2D = [
    conv_case((2, 3, 6, 5), 4, 3),
    conv_case((2, 1, 7, 7), 5, 3, padding=1, bias=False),
    conv_case((2, 17, 5, 4), 1, 3, padding=1),
    conv_case((1, 16, 6, 6), 32, 3, padding=1),
    conv_case((2, 19, 3, 3), 17, 1),
    conv_case((2, 3, 6, 7), 4, 1, stride=2),
    conv_case((2, 3, 8, 7), 2, 3, stride=2, pad_mode="same"),
    conv_case((1, 2, 5, 6), 3, (2, 4), pad_mode="same", dilation=(2, 1)),
    conv_case((1, 2, 9, 8), 3, (3, 2), stride=(3, 2), padding=(2, 0, 1, 3), dilation=2),
    conv_case((1, 2, 3, 3), 2, 1, padding=(2, 1)),
    conv_case((2, 4, 5, 5), 6, 3, groups=2, padding=1),
    conv_case((2, 5, 5, 5), 5, 3, groups=5, stride=2, padding=1),
    conv_case((1, 3, 4, 4), 6, 2, groups=3),
    conv_case((2, 3, 3, 3), 2, 3),
    conv_case((0, 3, 5, 5), 2, 3),
    conv_case((4, 33, 29, 27), 35, 3, padding=1),
    conv_case((3, 64, 14, 14), 32, 3, stride=2, padding=1),
    conv_case((33, 1, 32, 32), 6, 5),
]
CONV_ERRORS = [
    Bad(ValueError, conv_case((3, 5, 5), 2, 3), "(3, 5, 5)"),
    Bad(ValueError, Case(X(1, 3, 5, 5), X(2, 4, 3, 3)), "3", "4"),
    Bad(RuntimeError, Case(X(1, 3, 2, 2), X(2, 3, 3, 3)), "2", "3"),
    Bad(ValueError, Case(X(1, 3, 5, 5), X(2, 3, 3, 3), X(5)), "(5,)"),
    Bad(ValueError, Case(X(1, 4, 5, 5), X(3, 2, 3, 3), groups=2), "2"),
    Bad(ValueError, conv_case((1, 3, 5, 5), 2, 3, stride=0), "0"),
    Bad(ValueError, conv_case((1, 3, 5, 5), 2, 3, dilation=-1), "-1"),
    Bad(ValueError, conv_case((1, 3, 5, 5), 2, 3, padding=-1), "-1"),
    Bad(ValueError, Case(X(1, 3, 5, 5), X(2, 3, 3, 3), padding=1), "valid"),
    Bad(TypeError, Case(X(1, 3, 5, 5), np.ones((2, 3, 3, 3))), "Float32", "Float64"),
]
CONV_TRANSPOSE = [
    Case(X(2, 3, 4, 5), X(3, 2, 3, 3), X(2)),
    Case(X(2, 3, 3, 4), X(3, 17, 4, 4), None, 2, 1),
    Case(X(1, 4, 3, 3), X(4, 3, 3, 2), X(6), (2, 3), (1, 0), (1, 2), 2),
    Case(X(1, 2, 3, 3), X(2, 2, 3, 3), None, 2, 2, 1, 1, 2),
    Case(X(1, 2, 2, 2), X(2, 1, 1, 1), None, 3),
    Case(X(0, 2, 2, 2), X(2, 1, 2, 2)),
    Case(X(4, 33, 15, 13), X(33, 19, 4, 4), X(19), 2, 1),
]
IMAGE, WIDE_IMAGE, LARGE_IMAGE = X(2, 3, 7, 6), X(1, 19, 4, 5), X(5, 19, 35, 33)
MAX_POOLS = [
    Case(IMAGE, 2),
    Case(WIDE_IMAGE, 3, 1, 1, return_indices=True),
    Case(IMAGE, (3, 2), (2, 1), (1, 0), return_indices=True, ceil_mode=True),
    Case(IMAGE, 2, 2, 1, ceil_mode=True),
    Case(IMAGE, 2, 1, 0, (3, 2), True),
    Case(X(0, 3, 4, 4), 2),
    Case(np.array([[[[1, np.nan], [-np.inf, -np.inf]]]], np.float32), (1, 2), return_indices=True),
    Case(LARGE_IMAGE, 3, 2, 1, return_indices=True),
]
AVG_POOLS = [
    Case(IMAGE, 2),
    Case(WIDE_IMAGE, 3, 2, 1),
    Case(IMAGE, (3, 2), (2, 3), (1, 0, 0, 1), False, False),
    Case(IMAGE, 3, 2, 1, True),
    Case(IMAGE, 3, 2, 1, True, False),
    Case(IMAGE, 2, 2, 0, True, True, 3),
    Case(X(0, 3, 4, 4), 2),
    Case(LARGE_IMAGE, 3, 2, 1),
]
POOL_ERRORS = [
    Bad(ValueError, Case(IMAGE, 9), "9"),
    Bad(ValueError, Case(IMAGE, 0), "0"),
    Bad(ValueError, Case(IMAGE, 2, -1), "-1"),
    Bad(ValueError, Case(X(3, 4), 2), "(3, 4)"),
]
POOL_CLASSES = [Case(IMAGE, kernel_size=2, strides=2), Case(IMAGE, kernel_size=(3, 2), strides=(2, 1), pad_mode="SAME")]
INTERPOLATIONS = [
    *(
        Case(IMAGE, size, mode=mode)
        for mode in ("nearest", "nearest-exact", "bilinear", "bicubic", "area")
        for size in ((14, 12), (3, 11))
    ),
    Case(WIDE_IMAGE, (9, 1), mode="bilinear", align_corners=True),
    Case(X(1, 19, 4, 6), scale_factor=1.5),
    Case(X(2, 3, 5), 8, mode="linear"),
    Case(X(1, 2, 2, 3, 4), (3, 5, 2), mode="trilinear"),
    Case(X(1, 2, 2, 3, 4), 5),
    Case(X(0, 3, 2, 2), 4),
    Case(LARGE_IMAGE, (70, 66)),
    Case(LARGE_IMAGE, (41, 20), mode="bilinear"),
]
COORDINATES = [{}, {"align_corners": True}, {"half_pixel_centers": True}]

OPS = [
    Op("conv2d", conv, CONV2D, errors=CONV_ERRORS),
    Op(
        "conv1d",
        conv,
        [
            conv_case((2, 3, 9), 4, 3),
            conv_case((2, 4, 9), 2, 2, stride=2, pad_mode="same", groups=2),
            conv_case((1, 2, 9), 3, 3, padding=(2, 1), dilation=2),
        ],
    ),
    Op(
        "conv3d",
        conv,
        [
            conv_case((2, 2, 4, 5, 3), 3, 2),
            conv_case((1, 4, 5, 4, 4), 2, (3, 1, 2), stride=(2, 1, 2), padding=1, groups=2),
        ],
    ),
    Op(
        "Conv2D",
        lambda x, w, pad=0, group=1, **options: conv(x, w, None, options.get("stride", 1), "pad", pad, 1, group),
        [
            Case(IMAGE, X(4, 3, 3, 3), out_channel=4, kernel_size=3),
            Case(
                IMAGE,
                X(3, 1, 2, 3),
                out_channel=3,
                kernel_size=(2, 3),
                pad_mode="pad",
                pad=(1, 0, 2, 1),
                stride=2,
                group=3,
            ),
        ],
        errors=[
            Bad(ValueError, Case(IMAGE, X(4, 3, 3, 3), out_channel=5, kernel_size=3), "(4, 3, 3, 3)"),
            Bad(
                ValueError,
                Case(IMAGE, X(4, 3, 3, 3), out_channel=4, kernel_size=3, data_format="HWCN"),
                "HWCN",
            ),
        ],
    ),
    Op(
        "conv_transpose2d",
        conv_transpose,
        CONV_TRANSPOSE,
        errors=[
            Bad(ValueError, Case(X(1, 3, 4, 4), X(2, 2, 3, 3)), "3", "2"),
            Bad(ValueError, Case(X(1, 1, 2, 2), X(1, 1, 2, 2), None, 1, 3)),
        ],
    ),
    Op("max_pool2d", max_pool, MAX_POOLS, errors=POOL_ERRORS),
    Op(
        "max_pool3d",
        max_pool,
        [Case(X(2, 2, 4, 5, 3), 2), Case(X(1, 2, 4, 5, 3), (3, 2, 2), 2, 1, return_indices=True)],
    ),
    Op("avg_pool2d", avg_pool, AVG_POOLS, errors=POOL_ERRORS),
    Op("avg_pool1d", avg_pool, [Case(X(2, 3, 8), 3, 2, 1, True)]),
    Op("avg_pool3d", avg_pool, [Case(X(2, 2, 4, 5, 3), (2, 3, 2), 2, 1, False, False)]),
    Op("MaxPool", by_mode(max_pool), POOL_CLASSES),
    Op("AvgPool", by_mode(avg_pool, count_include_pad=False), POOL_CLASSES),
    Op(
        "adaptive_avg_pool2d",
        lambda x, output_size: resampled(x, each_axis(output_size, 2), area_weights),
        [
            Case(IMAGE, output_size=1),
            Case(IMAGE, output_size=(3, 4)),
            Case(X(2, 3, 4), output_size=(None, 7)),
            Case(LARGE_IMAGE, output_size=4),
        ],
        also=["AdaptiveAvgPool2D"],
        errors=[Bad(ValueError, Case(IMAGE, -1), "-1")],
    ),
    Op(
        "interpolate",
        interpolate,
        INTERPOLATIONS,
        also=["upsample"],
        errors=[
            Bad(ValueError, Case(IMAGE), "None"),
            Bad(ValueError, Case(IMAGE, (2, 2, 2)), "(2, 2, 2)"),
            Bad(ValueError, Case(IMAGE, -2), "-2"),
            Bad(ValueError, Case(IMAGE, 2, mode="linear"), "(2, 3, 7, 6)"),
            Bad(ValueError, Case(IMAGE, 2, align_corners=True), "nearest"),
            Bad(ValueError, Case(X(1, 1, 0, 2), 2)),
        ],
    ),
    Op(
        "ResizeNearestNeighbor",
        same_dtype(lambda x, size, **options: resize(x, size, "nearest", **options)),
        [Case(IMAGE, size=(10, 4), **options) for options in COORDINATES],
        (*FLOATS, "uint8", "int32"),
    ),
    Op(
        "ResizeBilinear",
        lambda x, size, **options: resize(x, size, "linear", **options),
        [Case(IMAGE, size=(10, 4), **options) for options in COORDINATES],
    ),
    Op(
        "ResizeBilinearV2",
        lambda x, size, **options: resize(x, size, "linear", **options),
        [Case(IMAGE, (10, 4), **options) for options in COORDINATES],
        errors=[Bad(ValueError, Case(IMAGE, (2, 2), align_corners=True, half_pixel_centers=True))],
    ),
]
