"""Pooling layers whose windows follow from the size of the result, and those that undo max pooling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sorus import ops
from sorus._errors import error
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, whole_number
from sorus.nn.cell import Cell
from sorus.ops._arguments import Ints, is_tensor
from sorus.ops.pooling import OutputSize

__all__ = [
    "AdaptiveAvgPool1d", "AdaptiveAvgPool2d", "AdaptiveAvgPool3d", "AdaptiveMaxPool1d", "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d", "FractionalMaxPool2d", "FractionalMaxPool3d", "MaxUnpool1d", "MaxUnpool2d", "MaxUnpool3d",
]  # fmt: skip


class _AdaptivePool(Cell):
    _axes: int

    def __init__(self, output_size: OutputSize) -> None:
        super().__init__()
        sizes = output_size if isinstance(output_size, (tuple, list)) else (output_size,)
        if len(sizes) not in (1, self._axes):
            raise error(ValueError, f"the 'output_size' must be an int or {self._axes} of them, but got {output_size}.")
        for size in sizes:
            if size is not None and not is_tensor(size):
                whole_number(size, "output_size", 1 if self._axes == 1 else 0)
        self.output_size = output_size


class AdaptiveAvgPool1d(_AdaptivePool):
    """`ops.adaptive_avg_pool1d` as a layer."""

    _axes = 1

    def construct(self, input: Tensor) -> Tensor:
        return ops.adaptive_avg_pool1d(input, self.output_size)


class AdaptiveAvgPool2d(_AdaptivePool):
    """`ops.adaptive_avg_pool2d` as a layer."""

    _axes = 2

    def construct(self, input: Tensor) -> Tensor:
        return ops.adaptive_avg_pool2d(input, self.output_size)


class AdaptiveAvgPool3d(_AdaptivePool):
    """`ops.adaptive_avg_pool3d` as a layer."""

    _axes = 3

    def construct(self, input: Tensor) -> Tensor:
        return ops.adaptive_avg_pool3d(input, self.output_size)


class AdaptiveMaxPool1d(_AdaptivePool):
    """`ops.adaptive_max_pool1d` as a layer."""

    _axes = 1

    def construct(self, x: Tensor) -> Any:
        return ops.adaptive_max_pool1d(x, self.output_size)


class _AdaptiveMaxPool(_AdaptivePool):
    def __init__(self, output_size: OutputSize, return_indices: bool = False) -> None:
        super().__init__(output_size)
        self.return_indices = flag(return_indices, "return_indices")


class AdaptiveMaxPool2d(_AdaptiveMaxPool):
    """`ops.adaptive_max_pool2d` as a layer."""

    _axes = 2

    def construct(self, input: Tensor) -> Any:
        return ops.adaptive_max_pool2d(input, self.output_size, self.return_indices)


class AdaptiveMaxPool3d(_AdaptiveMaxPool):
    """`ops.adaptive_max_pool3d` as a layer."""

    _axes = 3

    def construct(self, input: Tensor) -> Any:
        return ops.adaptive_max_pool3d(input, self.output_size, self.return_indices)


class _FractionalMaxPool(Cell):
    def __init__(
        self,
        kernel_size: Ints,
        output_size: Ints | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.output_size, self.output_ratio = kernel_size, output_size, output_ratio
        self.return_indices, self._random_samples = flag(return_indices, "return_indices"), _random_samples


class FractionalMaxPool2d(_FractionalMaxPool):
    """`ops.fractional_max_pool2d` as a layer."""

    def construct(self, input: Tensor) -> Any:
        return ops.fractional_max_pool2d(
            input, self.kernel_size, self.output_size, self.output_ratio, self.return_indices, self._random_samples
        )


class FractionalMaxPool3d(_FractionalMaxPool):
    """`ops.fractional_max_pool3d` as a layer."""

    def construct(self, input: Tensor) -> Any:
        return ops.fractional_max_pool3d(
            input, self.kernel_size, self.output_size, self.output_ratio, self.return_indices, self._random_samples
        )


class _MaxUnpool(Cell):
    def __init__(self, kernel_size: Ints, stride: Ints | None = None, padding: Ints = 0) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = kernel_size, stride or kernel_size, padding


class MaxUnpool1d(_MaxUnpool):
    """`ops.max_unpool1d` as a layer."""

    def construct(self, x: Tensor, indices: Tensor, output_size: Ints | None = None) -> Tensor:
        return ops.max_unpool1d(x, indices, self.kernel_size, self.stride, self.padding, output_size)


class MaxUnpool2d(_MaxUnpool):
    """`ops.max_unpool2d` as a layer."""

    def construct(self, x: Tensor, indices: Tensor, output_size: Ints | None = None) -> Tensor:
        return ops.max_unpool2d(x, indices, self.kernel_size, self.stride, self.padding, output_size)


class MaxUnpool3d(_MaxUnpool):
    """`ops.max_unpool3d` as a layer."""

    def construct(self, x: Tensor, indices: Tensor, output_size: Ints | None = None) -> Tensor:
        return ops.max_unpool3d(x, indices, self.kernel_size, self.stride, self.padding, output_size)
