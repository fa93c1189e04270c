"""Pooling layers, for inputs of (batch, channels, *spatial) whose batch axis is optional."""

from collections.abc import Sequence
from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.common.dtype import int64
from sorus.common.tensor import Tensor
from sorus.nn._checks import choice, flag, rank_error, whole_number, whole_numbers
from sorus.nn.cell import Cell
from sorus.ops._arguments import Ints
from sorus.ops._windows import padding_by_mode

__all__ = ["AdaptiveAvgPool2d", "AvgPool1d", "AvgPool2d", "MaxPool1d", "MaxPool2d"]


class _Pool(Cell):
    def __init__(self, axes: int, kernel_size: Ints, stride: Ints, pad_mode: str, padding: Ints, ceil: bool) -> None:
        super().__init__()
        self._rank = axes + 2
        self._kernel = whole_numbers(kernel_size, axes, "kernel_size")
        self._stride = whole_numbers(stride, axes, "stride")
        self._sides = padding_by_mode(pad_mode, padding, axes)
        self._ceil_mode = flag(ceil, "ceil_mode")
        self.kernel_size = (1, *self._kernel) if axes == 1 else kernel_size
        self.stride = (1, *self._stride) if axes == 1 else stride
        self.pad_mode = pad_mode.upper()

    def construct(self, x: Tensor) -> Any:
        if not isinstance(x, Tensor):
            raise error(TypeError, f"the input must be a Tensor, but got {describe(x)}.")
        if x.ndim == self._rank:
            return self._pool(x)
        if x.ndim != self._rank - 1:
            raise rank_error(x.shape, f"([batch,] channels, {'length' if self._rank == 3 else 'height, width'})")
        pooled = self._pool(x[None])
        return tuple(part[0] for part in pooled) if isinstance(pooled, tuple) else pooled[0]

    def _pool(self, x: Tensor) -> Any:
        raise NotImplementedError

    def extend_repr(self) -> str:
        return f"kernel_size={self.kernel_size}, stride={self.stride}, pad_mode={self.pad_mode}"


class _MaxPool(_Pool):
    def _configure(self, dilation: Ints, return_indices: bool) -> None:
        self._dilation = whole_numbers(dilation, len(self._kernel), "dilation")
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
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        dilation: Ints = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(1, kernel_size, stride, pad_mode, padding, ceil_mode)
        self._configure(dilation, return_indices)


class MaxPool2d(_MaxPool):
    """The largest element of each window. The default stride is 1, not the window's size."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        dilation: Ints = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(2, kernel_size, stride, pad_mode, padding, ceil_mode)
        self.format = choice(data_format, "data_format", ("NCHW",))
        self._configure(dilation, return_indices)


class _AvgPool(_Pool):
    def _configure(self, count_include_pad: bool, divisor: int | None) -> None:
        self._count_padding = flag(count_include_pad, "count_include_pad") and self.pad_mode == "PAD"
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
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        super().__init__(1, kernel_size, stride, pad_mode, padding, ceil_mode)
        self._configure(count_include_pad, None)


class AvgPool2d(_AvgPool):
    """The mean of each window. The default stride is 1, and the padding of "same" never counts."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(2, kernel_size, stride, pad_mode, padding, ceil_mode)
        self.format = choice(data_format, "data_format", ("NCHW",))
        self._configure(count_include_pad, divisor_override)


class AdaptiveAvgPool2d(Cell):
    """`ops.adaptive_avg_pool2d` as a layer."""

    def __init__(self, output_size: int | Sequence[int | None]) -> None:
        super().__init__()
        self.output_size = output_size

    def construct(self, input: Tensor) -> Tensor:
        return ops.adaptive_avg_pool2d(input, self.output_size)


__getattr__ = missing_names(__name__)
