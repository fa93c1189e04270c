"""Errors that name the op as the user wrote it. The name is read off the stack, so success costs nothing."""

import linecache
import reprlib
import sys
from types import FrameType
from typing import TypeVar

_Error = TypeVar("_Error", bound=BaseException)

# Their frames call the user's functions, so what lies beyond them is another call.
_TRANSFORMS = ("sorus.autodiff", "sorus._graph", "sorus.ops.higher_order")
_PROGRAMS = ("sorus.demo", "sorus.cli")


class ShapeError(ValueError, RuntimeError):
    """Shapes that do not fit together. MindSpore raises either base class, depending on the op."""


class DTypeError(TypeError, RuntimeError):
    """Mixed dtypes in an op that does not promote. MindSpore raises either base class, depending on the op."""


class OutOfRangeError(IndexError, RuntimeError):
    """An index or a label among a tensor's values that is out of range."""


class IndexShapeError(IndexError, ValueError):
    """A mask, or a set of index tensors, whose shape does not fit."""


# In the order of ErrorKind in src/base/error.h.
_NATIVE_KINDS: tuple[type[Exception], ...] = (
    ValueError, TypeError, IndexError, RuntimeError, MemoryError, OSError, NotImplementedError,
    ShapeError, DTypeError, OutOfRangeError, IndexShapeError,
)  # fmt: skip


def error(kind: type[_Error], detail: str, fallback: str = "") -> _Error:
    """Builds an exception that opens with the name of the public function, layer or primitive that was called."""
    name = called_name(sys._getframe(1)) or fallback
    return kind(f"For '{name}', {detail}" if name else detail[:1].upper() + detail[1:])


def from_native(kind: int, op: str, detail: str, origin: tuple[str, str, int] | None) -> Exception:
    """With an `origin`, the op ran later than it was called, so the stack says nothing about it."""
    if origin is None:
        return error(_NATIVE_KINDS[kind], detail, op)
    name, file, line = origin
    place = f'File "{file}", line {line}\n    {linecache.getline(file, line).strip()}'.rstrip()
    return _NATIVE_KINDS[kind](f"For '{name or 'Tensor indexing'}', {detail} The op was called here:\n  {place}")


def describe(value: object) -> str:
    """A short account of an argument that was refused."""
    if hasattr(value, "shape") and hasattr(value, "dtype") and value.shape != ():
        return f"a {type(value).__name__} of shape {value.shape} and dtype {value.dtype}"
    return "None" if value is None else f"{reprlib.repr(value)} ({type(value).__name__})"


def called_name(frame: FrameType | None) -> str:
    """The nearest Cell or primitive, or else the outermost public function, between `frame` and the user's code."""
    name = ""
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if not module.startswith("sorus.") or module.startswith(_PROGRAMS) or (name and module.startswith(_TRANSFORMS)):
            break
        function = frame.f_code.co_name
        owner = frame.f_locals.get("self") if "self" in frame.f_code.co_varnames[:1] else None
        if owner is not None and function in ("construct", "__call__"):
            return str(getattr(owner, "_public_name", type(owner).__name__))
        if owner is not None and function.startswith("__"):
            name = type(owner).__name__
        elif not any(part[0] in "_<" for part in (function, module.rpartition(".")[2], type(owner).__name__)):
            name = function
        frame = frame.f_back
    return name
