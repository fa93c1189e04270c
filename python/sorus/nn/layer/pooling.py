"""Pooling layers, for inputs of (batch, channels, *spatial) whose batch axis is optional."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.common.dtype import int64
from sorus.common.tensor import Tensor
from sorus.nn._checks import choice, flag, rank_error, real_number, whole_number, whole_numbers
from sorus.nn.cell import Cell
from sorus.ops._arguments import Ints
from sorus.ops._windows import channels_first, channels_last, padding_by_mode, spatial

__all__ = ["AvgPool1d", "AvgPool2d", "AvgPool3d", "LPPool1d", "LPPool2d", "MaxPool1d", "MaxPool2d", "MaxPool3d"]


def _window_setting(setting: Ints, axes: int, name: str) -> tuple[int, ...]:
    return whole_numbers(spatial(setting, axes, name) if isinstance(setting, (tuple, list)) else setting, axes, name)


def _each(change: Callable[[Tensor], Tensor], pooled: Any) -> Any:
    return tuple(map(change, pooled)) if isinstance(pooled, tuple) else change(pooled)


class _Pool(Cell):
    format = "NCHW"

    def __init__(
        self, axes: int, kernel_size: Ints, stride: Ints | None, pad_mode: str, padding: Ints, ceil: bool
    ) -> None:
        super().__init__()
        self._rank = axes + 2
        self._kernel = _window_setting(kernel_size, axes, "kernel_size")
        self._stride = self._kernel if stride is None else _window_setting(stride, axes, "stride")
        self._sides = padding_by_mode(pad_mode, padding, axes)
        self._ceil_mode = flag(ceil, "ceil_mode")
        self.kernel_size = (1, *self._kernel) if axes == 1 else kernel_size
        self.stride = (1, *self._stride) if axes == 1 else stride
        self.pad_mode = pad_mode.upper()

    def construct(self, x: Tensor) -> Any:
        if not isinstance(x, Tensor):
            raise error(TypeError, f"the input must be a Tensor, but got {describe(x)}.")
        if x.ndim == self._rank:
            return self._pool(x) if self.format == "NCHW" else _each(channels_last, self._pool(channels_first(x)))
        if x.ndim != self._rank - 1:
            sizes = ("length", "height, width", "depth, height, width")[self._rank - 3]
            layout = f"channels, {sizes}" if self.format == "NCHW" else f"{sizes}, channels"
            raise rank_error(x.shape, f"([batch,] {layout})")
        return _each(lambda part: part[0], _Pool.construct(self, x[None]))

    def _pool(self, x: Tensor) -> Any:
        raise NotImplementedError

    def extend_repr(self) -> str:
        return f"kernel_size={self.kernel_size}, stride={self.stride}, pad_mode={self.pad_mode}"


class _MaxPool(_Pool):
    def _configure(self, dilation: Ints, return_indices: bool) -> None:
        self._dilation = _window_setting(dilation, len(self._kernel), "dilation")
        self.return_indices = flag(return_indices, "return_indices")
        if self.pad_mode != "PAD" and (return_indices or self._ceil_mode or max(self._dilation) > 1):
            raise error(ValueError, "the 'dilation', 'return_indices' and 'ceil_mode' need pad_mode='pad'.")

    def _pool(self, x: Tensor) -> Any:
        values, places = _core.max_pool(x, self._kernel, self._stride, self._sides, self._dilation, self._ceil_mode)
        return (values, _core.cast(places, int64)) if self.return_indices else values


class MaxPool1d(_MaxPool):
    """`MaxPool2d` over one spatial axis."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints | None = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        dilation: Ints = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(1, kernel_size, stride, pad_mode, padding, ceil_mode)
        self._configure(dilation, return_indices)
        if self.pad_mode == "PAD":
            self.kernel_size, self.stride = (1, 1, *self._kernel), (1, 1, *self._stride)


class MaxPool2d(_MaxPool):
    """The largest element of each window. The default stride is 1, not the window's size."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints | None = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        dilation: Ints = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(2, kernel_size, stride, pad_mode, padding, ceil_mode)
        self.format = choice(data_format, "data_format", ("NCHW", "NHWC"))
        self._configure(dilation, return_indices)


class MaxPool3d(_MaxPool):
    """`MaxPool2d` over three spatial axes."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints | None = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        dilation: Ints = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(3, kernel_size, stride, pad_mode, padding, ceil_mode)
        self._configure(dilation, return_indices)


class _AvgPool(_Pool):
    def _configure(self, count_include_pad: bool, divisor: int | None) -> None:
        plain = self._rank < 5 and self.pad_mode != "PAD" and not self._ceil_mode and divisor is None
        self._count_padding = flag(count_include_pad, "count_include_pad") and not plain
        self._divisor = 0 if divisor is None else whole_number(divisor, "divisor_override")

    def _pool(self, x: Tensor) -> Tensor:
        return _core.avg_pool(
            x, self._kernel, self._stride, self._sides, self._ceil_mode, self._count_padding, self._divisor
        )


class AvgPool1d(_AvgPool):
    """`AvgPool2d` over one spatial axis."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints | None = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        super().__init__(1, kernel_size, stride, pad_mode, padding, ceil_mode)
        self._configure(count_include_pad, None)
        if self.pad_mode == "PAD" or ceil_mode:
            self.kernel_size, self.stride = kernel_size, stride


class AvgPool2d(_AvgPool):
    """The mean of each window. The default stride is 1. The padding of "same" counts only with `ceil_mode`."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints | None = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(2, kernel_size, stride, pad_mode, padding, ceil_mode)
        self.format = choice(data_format, "data_format", ("NCHW", "NHWC"))
        self._configure(count_include_pad, divisor_override)


class AvgPool3d(_AvgPool):
    """`AvgPool2d` over three spatial axes, but `count_include_pad` covers the padding of "same" too."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints | None = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__(3, kernel_size, stride, pad_mode, padding, ceil_mode)
        self._configure(count_include_pad, divisor_override)


class _LPPool(Cell):
    def __init__(
        self, norm_type: float, kernel_size: Ints, stride: Ints | None = None, ceil_mode: bool = False
    ) -> None:
        super().__init__()
        real_number(norm_type, "norm_type")
        self.norm_type, self.kernel_size, self.stride = norm_type, kernel_size, stride
        self.ceil_mode = flag(ceil_mode, "ceil_mode")


class LPPool1d(_LPPool):
    """`ops.lp_pool1d` as a layer."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.lp_pool1d(x, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class LPPool2d(_LPPool):
    """`ops.lp_pool2d` as a layer."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.lp_pool2d(x, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


__getattr__ = missing_names(__name__)
