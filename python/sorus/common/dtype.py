"""The dtypes, and conversions between them and the types of NumPy and Python."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error


class Type:
    """An element type, such as `float32`. There is one object for each, so they compare by identity."""

    __slots__ = ("_label", "_name", "is_complex", "is_floating_point", "is_signed", "itemsize")

    def __init__(self, name: str, label: str, itemsize: builtins.int) -> None:
        self._name = name
        self._label = label
        self.itemsize = itemsize
        self.is_complex = "complex" in name
        self.is_floating_point = "float" in name
        self.is_signed = self.is_complex or self.is_floating_point or name.startswith("int")

    def __str__(self) -> str:
        return self._label

    def __repr__(self) -> str:
        return f"mindspore.{self._name}"

    def __reduce__(self) -> str:
        return self._name

    def to_real(self) -> Type:
        """The dtype of a complex number's parts; any other dtype itself."""
        return {complex64: float32, complex128: float64}.get(self, self)

    def to_complex(self) -> Type:
        """The narrowest complex dtype that holds this one."""
        return complex128 if self in (float64, complex128) else complex64


bool_ = bool = Type("bool", "Bool", 1)
int8 = byte = Type("int8", "Int8", 1)
int16 = short = Type("int16", "Int16", 2)
int32 = intc = int = Type("int32", "Int32", 4)
int64 = intp = long = Type("int64", "Int64", 8)
uint8 = ubyte = Type("uint8", "UInt8", 1)
uint16 = ushort = Type("uint16", "UInt16", 2)
uint32 = uintc = Type("uint32", "UInt32", 4)
uint64 = uintp = Type("uint64", "UInt64", 8)
float16 = half = Type("float16", "Float16", 2)
bfloat16 = Type("bfloat16", "BFloat16", 2)
float32 = single = float = Type("float32", "Float32", 4)
float64 = double = Type("float64", "Float64", 8)
complex64 = cfloat = Type("complex64", "Complex64", 8)
complex128 = cdouble = Type("complex128", "Complex128", 16)
string = string_ = Type("string_", "String", 0)

int_type = (int8, int16, int32, int64)
uint_type = (uint8, uint16, uint32, uint64)
float_type = (float16, bfloat16, float32, float64)
complex_type = (complex64, complex128)
signed_type = int_type + float_type + complex_type
number_type = int_type + uint_type + float_type + complex_type
all_types = (bool_, *number_type)

_core.register_dtypes(all_types)

_BY_NAME = {dtype._name: dtype for dtype in all_types}
_BY_NUMPY = {np.dtype(name): dtype for name, dtype in _BY_NAME.items() if dtype is not bfloat16}
_NUMPY_TYPES: dict[Type, Any] = {dtype: key.type for key, dtype in _BY_NUMPY.items()} | {string: np.str_}


def require_dtype(dtype: object, argument: str = "dtype") -> Type:
    """Gives `dtype` back, or raises TypeError if it is not one of this module's."""
    if not isinstance(dtype, Type):
        raise error(TypeError, f"the '{argument}' must be a dtype such as mindspore.float32, but got {dtype!r}.")
    return dtype


def dtype_to_nptype(type_: Type) -> Any:
    """The NumPy scalar type that matches a dtype."""
    if require_dtype(type_, "type_") is bfloat16:
        import ml_dtypes

        return ml_dtypes.bfloat16
    return _NUMPY_TYPES[type_]


def dtype_to_pytype(type_: Type) -> type:
    """The Python type of a dtype's elements."""
    if require_dtype(type_, "type_").is_floating_point:
        return builtins.float
    if type_.is_complex:
        return complex
    return {bool_: builtins.bool, string: str}.get(type_, builtins.int)


def pytype_to_dtype(obj: Any) -> Type:
    """The dtype that matches a Python type, or a NumPy type or dtype."""
    if isinstance(obj, Type):
        return obj
    if not isinstance(obj, (type, np.dtype)):
        raise error(TypeError, f"the 'obj' must be a Python or NumPy type, but got {obj!r}.")
    numpy_dtype = np.dtype(obj)
    if numpy_dtype.kind in "US":
        return string
    dtype = _BY_NUMPY.get(numpy_dtype) or _BY_NAME.get(numpy_dtype.name)
    if dtype is None:
        raise error(NotImplementedError, f"no dtype matches {obj!r}.")
    return dtype


def as_dtype(spelling: Any) -> Type:
    """Reads a dtype given as itself, as a Python or NumPy type, or by name."""
    if isinstance(spelling, Type):
        return spelling
    try:
        if isinstance(spelling, str):
            return _BY_NAME.get(spelling.lower()) or pytype_to_dtype(np.dtype(spelling))
        return pytype_to_dtype(spelling)
    except (TypeError, NotImplementedError):
        raise error(
            TypeError, f"the 'dtype' must be a dtype, a type or a dtype's name, but got {spelling!r}."
        ) from None


def get_py_obj_dtype(obj: Any) -> Type:
    """The dtype of a Tensor or array, of a Python value, or of a type."""
    if isinstance(obj, (type, np.dtype, Type)):
        return pytype_to_dtype(obj)
    return pytype_to_dtype(getattr(obj, "dtype", type(obj)))


def type_size_in_bytes(dtype: Type) -> builtins.int:
    """The size of one element."""
    return require_dtype(dtype).itemsize


# `bool`, `int` and `float` are left out, so that a star import keeps Python's own.
__all__ = [
    "Type", "bfloat16", "bool_", "byte", "cdouble", "cfloat", "complex64", "complex128", "double", "dtype_to_nptype",
    "dtype_to_pytype", "float16", "float32", "float64", "get_py_obj_dtype", "half", "int8", "int16", "int32", "int64",
    "intc", "intp", "long", "pytype_to_dtype", "short", "single", "string", "ubyte", "uint8", "uint16", "uint32",
    "uint64", "uintc", "uintp", "ushort",
]  # fmt: skip
__getattr__ = missing_names(__name__)
