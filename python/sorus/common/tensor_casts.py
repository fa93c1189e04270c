"""Tensor's methods that convert, copy, or describe its storage."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Tensor, which their `self` says and mypy objects to.

from __future__ import annotations

import builtins
import math
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus.common.dtype import (
    Type,
    as_dtype,
    bool_,
    float16,
    float32,
    float64,
    int16,
    int32,
    int64,
    require_dtype,
    uint8,
)
from sorus.common.tensor_data import require_cpu
from sorus.ops._arguments import Shape, as_axis, require_tensor

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


class CastMethods:
    """A part of Tensor."""

    __slots__ = ()

    def astype(self: Tensor, dtype: Any, copy: builtins.bool = True) -> Tensor:
        """Converts to a dtype, which may be a Python or NumPy type or a name.

        As in MindSpore, memory is shared if the dtype is the same; without `copy` the result is then this very object.
        """
        wanted = dtype if isinstance(dtype, Type) else as_dtype(dtype)
        return self if not copy and wanted is self.dtype else _core.cast(self, wanted)

    def to(
        self: Tensor,
        *args: Any,
        dtype: Type | None = None,
        device: str | None = None,
        non_blocking: builtins.bool = False,
        copy: builtins.bool = False,
    ) -> Tensor:
        """Converts to a dtype, to that of another Tensor, or to a device. `non_blocking` changes nothing on a CPU."""
        del non_blocking
        for target in args:
            if isinstance(target, str):
                device = target
            else:
                dtype = target.dtype if isinstance(target, _core.TensorBase) else require_dtype(target)
        require_cpu(device)
        if dtype is None or dtype is self.dtype:
            return _core.copy(self) if copy else self
        return _core.cast(self, dtype)

    def type(self: Tensor, dtype: Type | None = None) -> Any:
        """Converts to `dtype`; without one, gives the name of this Tensor's."""
        return str(self.dtype) if dtype is None else self.astype(dtype)

    def type_as(self: Tensor, other: Tensor) -> Tensor:
        """Converts to the dtype of `other`."""
        return _core.cast(self, require_tensor(other, "other").dtype)

    def bool(self: Tensor) -> Tensor:
        """Converts to bool."""
        return _core.cast(self, bool_)

    def byte(self: Tensor) -> Tensor:
        """Converts to uint8."""
        return _core.cast(self, uint8)

    def short(self: Tensor) -> Tensor:
        """Converts to int16."""
        return _core.cast(self, int16)

    def int(self: Tensor) -> Tensor:
        """Converts to int32."""
        return _core.cast(self, int32)

    def long(self: Tensor) -> Tensor:
        """Converts to int64."""
        return _core.cast(self, int64)

    def half(self: Tensor) -> Tensor:
        """Converts to float16."""
        return _core.cast(self, float16)

    def float(self: Tensor) -> Tensor:
        """Converts to float32."""
        return _core.cast(self, float32)

    def double(self: Tensor) -> Tensor:
        """Converts to float64."""
        return _core.cast(self, float64)

    def copy(self: Tensor) -> Tensor:
        """A copy, through which the gradient passes."""
        return _core.copy(self)

    def clone(self: Tensor) -> Tensor:
        """Another name for `copy`."""
        return _core.copy(self)

    def new_zeros(self: Tensor, size: Shape, dtype: Type | None = None) -> Tensor:
        """Zeros, in this Tensor's dtype unless told otherwise."""
        return _core.full(size, 0, dtype or self.dtype)

    def new_ones(self: Tensor, size: Shape, dtype: Type | None = None) -> Tensor:
        """Ones, in this Tensor's dtype unless told otherwise."""
        return _core.full(size, 1, dtype or self.dtype)

    @property
    def data(self: Tensor) -> Tensor:
        """The same memory, through which no gradient passes."""
        return _core.stop_gradient(self)

    @property
    def device(self) -> str:
        """Where the values are."""
        return "CPU"

    @property
    def itemsize(self: Tensor) -> builtins.int:
        """The size of one element, in bytes."""
        return self.dtype.itemsize

    @property
    def nbytes(self: Tensor) -> builtins.int:
        """The size of all the elements, in bytes."""
        return self.size * self.dtype.itemsize

    @property
    def strides(self: Tensor) -> tuple[builtins.int, ...]:
        """The step along each axis, in bytes."""
        return tuple(step * self.dtype.itemsize for step in _core.strides(self))

    def stride(self: Tensor, dim: builtins.int | None = None) -> Any:
        """The step along one axis, or a list of those along all, in elements."""
        steps = _core.strides(self)
        return list(steps) if dim is None else steps[as_axis(dim, self.ndim, "dim")]

    def is_contiguous(self: Tensor) -> builtins.bool:
        """Whether the elements lie in row-major order without gaps."""
        steps = zip(self.shape, _core.strides(self), strict=True)
        dense = (size == 1 or step == math.prod(self.shape[axis + 1 :]) for axis, (size, step) in enumerate(steps))
        return self.size == 0 or all(dense)

    def contiguous(self: Tensor) -> Tensor:
        """This Tensor if it `is_contiguous`, else a copy."""
        return self if self.is_contiguous() else _core.copy(self)

    def is_floating_point(self: Tensor) -> builtins.bool:
        """Whether the elements are real floating-point numbers."""
        return self.dtype.is_floating_point

    def is_complex(self: Tensor) -> builtins.bool:
        """Whether the elements are complex."""
        return self.dtype.is_complex
