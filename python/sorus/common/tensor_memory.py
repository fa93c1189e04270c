"""Functions that give a Tensor other memory."""

from typing import Any

import numpy as np

from sorus import _core
from sorus._errors import describe, error
from sorus.common.dtype import Type, dtype_to_nptype, require_dtype
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.ops._arguments import as_int, require_tensor


def frombuffer(buffer: Any, dtype: Type, count: int = -1, offset: int = 0) -> Tensor:
    """A vector of `count` elements, or of all, that shares a buffer's memory from the byte `offset` on."""
    try:
        raw = np.frombuffer(buffer, np.uint8)
    except TypeError:
        raise error(TypeError, f"the 'buffer' must have the buffer protocol, but got {describe(buffer)}.") from None
    width, count, offset = require_dtype(dtype).itemsize, as_int(count, "count"), as_int(offset, "offset")
    length = raw.size - offset if count == -1 else count * width
    if offset < 0 or length <= 0 or length % width or offset + length > raw.size:
        wanted = "a whole number of" if count == -1 else count
        raise error(RuntimeError, f"{raw.size} bytes do not hold {wanted} {dtype} elements from the offset {offset}.")
    return _core.from_array(raw[offset : offset + length].view(dtype_to_nptype(dtype)), True)


def swap_tensors(t1: Tensor, t2: Tensor) -> None:
    """Exchanges the values, memory and attributes of two Tensors, or the values and attributes of two Parameters."""
    if type(require_tensor(t1, "t1")) is not type(require_tensor(t2, "t2")):
        raise error(TypeError, f"both must be of one class, but got a {type(t1).__name__} and a {type(t2).__name__}.")
    if isinstance(t1, Parameter):
        first, second = _core.copy(t1), _core.copy(t2)
        t1._hold_weight(second)
        t2._hold_weight(first)
    else:
        first, second = Tensor(t1), Tensor(t2)
        t1._share(second)
        t2._share(first)
    t1.__dict__, t2.__dict__ = t2.__dict__, t1.__dict__


__all__ = ["frombuffer", "swap_tensors"]
