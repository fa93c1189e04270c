"""The dtypes and constants of `mindspore.numpy`, whose default widths are 32 bits."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

from sorus import _core
from sorus._errors import error
from sorus.common import dtype as _dtype
from sorus.common.dtype import (
    Type,
    bool_,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)

int_ = int32
uint = uint32
float_ = float32
inf = PINF = math.inf
NINF = -math.inf
nan = math.nan
pi = math.pi
numeric_types = [
    "int_", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64", "float_", "float16",
    "float32", "float64", "bool_",
]  # fmt: skip

_WITHOUT_WIDTH = {int: int32, "int": int32, "uint": uint32, float: float32, "float": float32, complex: _dtype.complex64}


def as_dtype(spelling: Any) -> Type:
    """Reads a dtype, a type or a name. `int` and `float` have 32 bits."""
    if isinstance(spelling, (str, type)) and spelling in _WITHOUT_WIDTH:
        return _WITHOUT_WIDTH[spelling]
    return _dtype.as_dtype(spelling)


def promote_types(type1: Any, type2: Any) -> Type:
    """The dtype in which two others meet. An integer takes on a floating-point dtype, however narrow."""
    first, second = as_dtype(type1), as_dtype(type2)
    if first is second:
        return first
    unsigned = [each for each in (first, second) if each in _dtype.uint_type]
    if not unsigned:
        return _core.result_type(_core.full((), 0, first), _core.full((), 0, second))
    other = second if unsigned[0] is first else first
    if other is bool_ or other in unsigned:
        return max(unsigned, key=lambda each: each.itemsize)
    if other not in _dtype.int_type or other.itemsize > unsigned[0].itemsize:
        return other
    return {uint8: int16, uint16: int32, uint32: int64, uint64: float32}[unsigned[0]]


def result_type(*arrays_and_dtypes: Any) -> Type:
    """`promote_types` over any number of dtypes, Tensors and numbers."""
    if not arrays_and_dtypes:
        raise error(ValueError, "at least one array or dtype is needed, but got none.")
    return reduce(promote_types, map(_dtype_of, arrays_and_dtypes))


def _dtype_of(value: Any) -> Type:
    if isinstance(value, (list, tuple)):
        return result_type(*value) if value else float32
    if isinstance(value, (Type, str, type)):
        return as_dtype(value)
    return as_dtype(type(value) if type(value) in (bool, int, float, complex) else getattr(value, "dtype", value))


__all__ = [
    "NINF", "PINF", "bool_", "float16", "float32", "float64", "float_", "inf", "int8", "int16", "int32", "int64",
    "int_", "nan", "numeric_types", "pi", "promote_types", "result_type", "uint", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip
