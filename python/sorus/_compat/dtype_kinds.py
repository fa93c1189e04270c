"""The classes of MindSpore's dtypes, for `isinstance(dtype, Float)` and `Float(32)`. Ours are all of one class."""

import enum
from typing import Any

from sorus.common import dtype as dtypes
from sorus.common.dtype import Type


class _Kind(type):
    members: tuple[Type, ...]

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, Type) and value in cls.members

    def __call__(cls, bits: int | None = None) -> Any:
        fitting = [dtype for dtype in cls.members if bits in (None, dtype.itemsize * 8)]
        if bits is not None and len(fitting) != 1:
            raise ValueError(f"There is no one dtype of the kind {cls} with {bits} bits.")
        return fitting[0] if len(fitting) == 1 else cls

    def __repr__(cls) -> str:
        return cls.__name__


def _kind(name: str, *members: Type) -> _Kind:
    return _Kind(name, (), {"members": members})


Bool = _kind("Bool", dtypes.bool_)
BFloat = _kind("BFloat", dtypes.bfloat16)
Complex = _kind("Complex", *dtypes.complex_type)
Float = float_ = _kind("Float", dtypes.float16, dtypes.float32, dtypes.float64)
Int = int_ = _kind("Int", *dtypes.int_type)
UInt = uint = _kind("UInt", *dtypes.uint_type)
Number = number = _kind("Number", *dtypes.all_types)
TensorType = tensor_type = _kind("Tensor")  # no dtype is one: it names Tensors to `MultitypeFuncGraph.register`
list_, tuple_, type_none = _kind("List"), _kind("Tuple"), _kind("None")  # likewise

QuantDtype = enum.Enum(  # type: ignore[misc]
    "QuantDtype",
    {f"{name}{bits}": first + bits - 1 for name, first in (("INT", 0), ("UINT", 100)) for bits in range(1, 17)},
)

__all__ = [
    "BFloat", "Bool", "Complex", "Float", "Int", "Number", "QuantDtype", "TensorType", "Type", "UInt", "float_", "int_",
    "list_", "number", "tensor_type", "tuple_", "type_none", "uint",
]  # fmt: skip
