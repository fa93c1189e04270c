"""Layers made of other layers."""

from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, whole_number
from sorus.nn.cell import Cell
from sorus.nn.layer.activation import LeakyReLU, chosen_activation
from sorus.nn.layer.conv import Conv2d
from sorus.nn.layer.dense import Dense
from sorus.nn.layer.normalization import BatchNorm1d, BatchNorm2d
from sorus.ops._arguments import as_axis, require_rank

__all__ = ["Conv2dBnAct", "DenseBnAct", "TimeDistributed"]


class _BnAct(Cell):
    def _add_stages(self, batchnorm: Cell | None, activation: Any, alpha: float, after_fake: bool) -> None:
        self.has_bn, self.has_act = batchnorm is not None, activation is not None
        self.after_fake = flag(after_fake, "after_fake")
        if batchnorm is not None:
            self.batchnorm = batchnorm
        leaky = isinstance(activation, str) and activation.lower() == "leakyrelu"
        self.activation = LeakyReLU(alpha) if leaky else chosen_activation(activation)

    def _finish(self, x: Tensor) -> Any:
        if self.has_bn:
            x = self.batchnorm(x)
        return self.activation(x) if self.has_act else x


class Conv2dBnAct(_BnAct):
    """`Conv2d`, then `BatchNorm2d` if `has_bn`, then the `activation`. `alpha` is the slope of "leakyrelu".

    `after_fake` is a note for quantising tools, and changes nothing.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | tuple[int, int],
        stride: int = 1,
        pad_mode: str = "same",
        padding: int = 0,
        dilation: int = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bn: bool = False,
        momentum: float = 0.997,
        eps: float = 1e-5,
        activation: Any = None,
        alpha: float = 0.2,
        after_fake: bool = True,
    ) -> None:
        super().__init__()
        window = (kernel_size, stride, pad_mode, padding, dilation)
        self.conv = Conv2d(in_channels, out_channels, *window, group, has_bias, weight_init, bias_init)
        batchnorm = BatchNorm2d(out_channels, eps, momentum) if flag(has_bn, "has_bn") else None
        self._add_stages(batchnorm, activation, alpha, after_fake)

    def construct(self, x: Tensor) -> Any:
        return self._finish(self.conv(x))


class DenseBnAct(_BnAct):
    """`Dense` and `BatchNorm1d`, with the options of `Conv2dBnAct`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bias: bool = True,
        has_bn: bool = False,
        momentum: float = 0.9,
        eps: float = 1e-5,
        activation: Any = None,
        alpha: float = 0.2,
        after_fake: bool = True,
    ) -> None:
        super().__init__()
        self.dense = Dense(in_channels, out_channels, weight_init, bias_init, has_bias)
        batchnorm = BatchNorm1d(out_channels, eps, momentum) if flag(has_bn, "has_bn") else None
        self._add_stages(batchnorm, activation, alpha, after_fake)

    def construct(self, x: Tensor) -> Any:
        return self._finish(self.dense(x))


class TimeDistributed(Cell):
    """Applies `layer` to each step along `time_axis`: one by one, or all at once merged into `reshape_with_axis`.

    In the second case the result has its time axis next to that other axis.
    """

    def __init__(self, layer: Any, time_axis: int, reshape_with_axis: int | None = None) -> None:
        super().__init__()
        if not isinstance(layer, (Cell, ops.Primitive)):
            raise error(TypeError, f"the 'layer' must be a Cell or a primitive, but got {describe(layer)}.")
        self.layer: Any = layer
        self.time_axis = whole_number(time_axis, "time_axis", None)
        if reshape_with_axis is not None:
            whole_number(reshape_with_axis, "reshape_with_axis", None)
        self.reshape_with_axis = reshape_with_axis

    def construct(self, inputs: Tensor) -> Tensor:
        rank = require_rank(inputs, "inputs", at_least=3).ndim
        time = as_axis(self.time_axis, rank, "time_axis")
        if self.reshape_with_axis is None:
            return _core.stack([self.layer(step) for step in ops.unstack(inputs, time)], time)
        other = as_axis(self.reshape_with_axis, rank, "reshape_with_axis")
        if other == time:
            raise error(ValueError, f"the 'time_axis' and 'reshape_with_axis' must differ, but both are {time}.")
        merged = other - 1 if time < other else other
        paired = ops.moveaxis(inputs, time, merged if time < other else merged + 1)
        outputs = self.layer(_core.flatten(paired, merged, merged + 1))
        pair = paired.shape[merged : merged + 2]
        return _core.reshape(outputs, (*outputs.shape[:merged], *pair, *outputs.shape[merged + 1 :]))


__getattr__ = missing_names(__name__)
