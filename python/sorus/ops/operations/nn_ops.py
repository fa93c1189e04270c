"""The classes of the ops that layers and losses are made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import error
from sorus.ops import functional as F
from sorus.ops._arguments import Ints, choose, per_axis, require_default, require_rank, require_shape
from sorus.ops._windows import Sides, padding_by_mode
from sorus.ops.loss import label_losses, reduced_by_share
from sorus.ops.primitive import Primitive, configurable, plain

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

ReLU = plain("ReLU", F.relu)
ReLU6 = plain("ReLU6", F.relu6)
PReLU = plain("PReLU", F.prelu)
Sigmoid = plain("Sigmoid", F.sigmoid)
Tanh = plain("Tanh", F.tanh)
Softplus = plain("Softplus", F.softplus)
Mish = plain("Mish", F.mish)
HSwish = plain("HSwish", F.hardswish)
HSigmoid = plain("HSigmoid", F.hardsigmoid)


def _gelu(x: Tensor) -> Tensor:
    """`gelu` by the tanh approximation."""
    return _core.gelu_tanh(x)


def _sigmoid_cross_entropy(logits: Tensor, label: Tensor) -> Tensor:
    """The cross-entropy of `sigmoid(logits)` against `label`, element by element."""
    return F.binary_cross_entropy_with_logits(logits, label, reduction="none")


def _softmax_cross_entropy(logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The cross-entropy of each row of logits against a row of probabilities, and its gradient."""
    require_shape(labels, "labels", require_rank(logits, "logits", 2).shape)
    return F.cross_entropy(logits, labels, reduction="none"), _core.softmax(logits, 1) - labels


GeLU = plain("GeLU", _gelu)
SigmoidCrossEntropyWithLogits = plain("SigmoidCrossEntropyWithLogits", _sigmoid_cross_entropy)
SoftmaxCrossEntropyWithLogits = plain("SoftmaxCrossEntropyWithLogits", _softmax_cross_entropy)


@configurable
class Softmax(Primitive):
    """Exponentials that sum to one along an axis, which may be given as a tuple of one."""

    axis: Ints = -1

    def __call__(self, input: Tensor) -> Tensor:
        return _core.softmax(input, per_axis(self.axis, 1, "axis")[0])


@configurable
class LogSoftmax(Primitive):
    """The logarithm of `Softmax`."""

    axis: int = -1

    def __call__(self, logits: Tensor) -> Tensor:
        return _core.log_softmax(logits, self.axis)


@configurable
class L2Normalize(Primitive):
    """Divides by the 2-norm along an axis, whose square is taken to be at least `epsilon`."""

    axis: Ints = 0
    epsilon: float = 1e-4

    def __call__(self, x: Tensor) -> Tensor:
        return _core.rsqrt(_core.maximum(_core.sum(_core.square(x), self.axis, True), self.epsilon)) * x


@configurable
class BiasAdd(Primitive):
    """Adds one number to each channel."""

    data_format: str = "NCHW"

    def __call__(self, input_x: Tensor, bias: Tensor) -> Tensor:
        if choose("data_format", self.data_format, {"NCHW": True, "NCDHW": True, "NHWC": False}):
            return F.bias_add(input_x, bias)
        return _core.swap_axes(F.bias_add(_core.swap_axes(input_x, 1, -1), bias), 1, -1)


def _spatial(setting: Ints, argument: str) -> tuple[int, ...]:
    """Height and width, which may also come as (1, 1, height, width)."""
    if isinstance(setting, (tuple, list)) and len(setting) == 4 and tuple(setting[:2]) == (1, 1):
        setting = setting[2:]
    return per_axis(setting, 2, argument)


@configurable
class Conv2D(Primitive):
    """`conv2d` without a bias. `pad` is one amount, or (top, bottom, left, right)."""

    out_channel: int
    kernel_size: Ints
    mode: int = 1
    pad_mode: str = "valid"
    pad: Ints = 0
    stride: Ints = 1
    dilation: Ints = 1
    group: int = 1
    data_format: str = "NCHW"

    def __call__(self, x: Tensor, weight: Tensor) -> Tensor:
        require_default("mode", self.mode, 1)
        require_default("data_format", self.data_format, "NCHW")
        channels = require_rank(weight, "weight", 4).shape[1]
        require_shape(weight, "weight", (self.out_channel, channels, *_spatial(self.kernel_size, "kernel_size")))
        steps, gaps = _spatial(self.stride, "stride"), _spatial(self.dilation, "dilation")
        return F.conv2d(x, weight, None, steps, self.pad_mode, self.pad, gaps, self.group)


@configurable
class _Pool(Primitive):
    kernel_size: Ints = 1
    strides: Ints = 1
    pad_mode: str = "valid"
    data_format: str = "NCHW"

    def _window(self, x: Tensor) -> tuple[Tensor, Ints, Ints, str | Sides]:
        require_default("data_format", self.data_format, "NCHW")
        kernel, steps = _spatial(self.kernel_size, "kernel_size"), _spatial(self.strides, "strides")
        return require_rank(x, "x", 4), kernel, steps, padding_by_mode(self.pad_mode, 0, 2)


class MaxPool(_Pool):
    """The largest value in each window."""

    def __call__(self, x: Tensor) -> Tensor:
        return _core.max_pool(*self._window(x), (1, 1), False)[0]


class AvgPool(_Pool):
    """The average of each window, in which padding does not count."""

    def __call__(self, x: Tensor) -> Tensor:
        return _core.avg_pool(*self._window(x), False, False, 0)


@configurable
class AdaptiveAvgPool2D(Primitive):
    """Averages over the windows that give `output_size`."""

    output_size: int | Sequence[int | None]

    def __call__(self, input_x: Tensor) -> Tensor:
        return F.adaptive_avg_pool2d(input_x, self.output_size)


def _resize(x: Tensor, size: Any, method: str, align_corners: bool, half_pixel_centers: bool) -> Tensor:
    if align_corners and half_pixel_centers:
        raise error(ValueError, "'align_corners' and 'half_pixel_centers' cannot both be True.")
    coordinates = "align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    return _core.resize(require_rank(x, "x", 4), per_axis(size, 2, "size"), method, coordinates)


@configurable
class ResizeNearestNeighbor(Primitive):
    """Resizes images by copying the nearest pixel."""

    size: Sequence[int]
    align_corners: bool = False
    half_pixel_centers: bool = False

    def __call__(self, input_x: Tensor) -> Tensor:
        return _resize(input_x, self.size, "nearest", self.align_corners, self.half_pixel_centers)


@configurable
class ResizeBilinearV2(Primitive):
    """Resizes images by linear interpolation along both axes."""

    align_corners: bool = False
    half_pixel_centers: bool = False

    def __call__(self, x: Tensor, size: Sequence[int] | Tensor) -> Tensor:
        return _resize(x, size, "linear", self.align_corners, self.half_pixel_centers)


@configurable
class ResizeBilinear(Primitive):
    """The older `ResizeBilinearV2`, whose size is a setting."""

    size: Sequence[int]
    align_corners: bool = False
    half_pixel_centers: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        return _resize(x, self.size, "linear", self.align_corners, self.half_pixel_centers)


@configurable
class NLLLoss(Primitive):
    """`nll_loss`, and the total weight of the labels that count."""

    reduction: str = "mean"
    ignore_index: int = -100

    def __call__(self, logits: Tensor, labels: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        losses, shares = label_losses(logits, labels, weight, self.ignore_index, 0.0)
        return reduced_by_share(losses, shares, labels.shape, self.reduction), _core.sum(shares, None, False)


@configurable
class BinaryCrossEntropy(Primitive):
    """The cross-entropy of probabilities against labels of the same shape."""

    reduction: str = "mean"

    def __call__(self, logits: Tensor, labels: Tensor, weight: Tensor | None = None) -> Tensor:
        return F.binary_cross_entropy(logits, labels, weight, self.reduction)


@configurable
class SmoothL1Loss(Primitive):
    """Absolute differences, rounded off to a parabola within `beta` of zero."""

    beta: float = 1.0
    reduction: str = "none"

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        return F.smooth_l1_loss(logits, labels, self.beta, self.reduction)


__all__ = [
    "AdaptiveAvgPool2D", "AvgPool", "BiasAdd", "BinaryCrossEntropy", "Conv2D", "GeLU", "HSigmoid", "HSwish",
    "L2Normalize", "LogSoftmax", "MaxPool", "Mish", "NLLLoss", "PReLU", "ReLU", "ReLU6", "ResizeBilinear",
    "ResizeBilinearV2", "ResizeNearestNeighbor", "Sigmoid", "SigmoidCrossEntropyWithLogits", "SmoothL1Loss", "Softmax",
    "SoftmaxCrossEntropyWithLogits", "Softplus", "Tanh",
]  # fmt: skip
