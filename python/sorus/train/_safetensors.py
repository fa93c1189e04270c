"""The safetensors format: the length of a JSON header, that header, and each tensor's row-major bytes."""

import json
import math
import os
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from sorus._errors import error
from sorus.common import dtype
from sorus.common.tensor import Tensor

_DTYPES = {
    "BOOL": dtype.bool_, "U8": dtype.uint8, "I8": dtype.int8, "U16": dtype.uint16, "I16": dtype.int16,
    "U32": dtype.uint32, "I32": dtype.int32, "U64": dtype.uint64, "I64": dtype.int64, "F16": dtype.float16,
    "BF16": dtype.bfloat16, "F32": dtype.float32, "F64": dtype.float64, "C64": dtype.complex64,
}  # fmt: skip
_CODES = {kind: code for code, kind in _DTYPES.items()}
_METADATA = "__metadata__"


def write(path: str, values: Mapping[str, Tensor | str]) -> None:
    """Strings go into the metadata. A failure leaves the old file whole."""
    tensors = {name: value for name, value in values.items() if isinstance(value, Tensor)}
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    header: dict[str, Any] = {_METADATA: texts} if texts else {}
    end = 0
    for name, tensor in tensors.items():
        if tensor.dtype not in _CODES:
            raise error(TypeError, f"the format 'safetensors' cannot hold '{name}', of dtype {tensor.dtype}.")
        start, end = end, end + tensor.nbytes
        header[name] = {"dtype": _CODES[tensor.dtype], "shape": tensor.shape, "data_offsets": (start, end)}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)

    path = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(path), f".sorus-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(len(text).to_bytes(8, "little") + text)
            for tensor in tensors.values():
                file.write(tensor.copy().asnumpy().reshape(-1).view(np.uint8).data)  # a copy: `asnumpy` pins memory
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def readers(path: str) -> dict[str, Callable[[], Tensor | str]]:
    """Checks the header against the file's size, and gives a function that reads each value."""
    try:
        with open(path, "rb") as file:
            start, size = 8 + int.from_bytes(file.read(8), "little"), os.fstat(file.fileno()).st_size
            if start > size:
                raise ValueError(f"its header would end at byte {start} of {size}")
            header = json.loads(file.read(start - 8))
        texts = header.pop(_METADATA, None) or {}
        found = {name: _reader(path, name, entry, start, size) for name, entry in header.items()}
        found |= {name: text.__str__ for name, text in texts.items() if name not in found}
    except OSError as problem:
        raise error(ValueError, f"the checkpoint file '{path}' cannot be opened: {problem.strerror}.") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as problem:
        raise error(ValueError, f"'{path}' is not a sound safetensors file: {problem}.") from None
    if not found:
        raise error(ValueError, f"the checkpoint file '{path}' holds no values.")
    return found


def _reader(path: str, name: str, entry: Any, data_start: int, size: int) -> Callable[[], Tensor | str]:
    if entry["dtype"] not in _DTYPES:
        raise ValueError(f"'{name}' has the dtype {entry['dtype']}, which Sorus lacks")
    kind = np.dtype(dtype.dtype_to_nptype(_DTYPES[entry["dtype"]]))
    shape, (start, end) = entry["shape"], entry["data_offsets"]
    if not all(type(number) is int and number >= 0 for number in (*shape, start, end)):
        raise ValueError(f"'{name}' has the shape {shape} and the offsets {start} and {end}")
    if end - start != math.prod(shape) * kind.itemsize or data_start + end > size:
        raise ValueError(f"'{name}', of shape {shape}, does not fit bytes {start} to {end} of {size - data_start}")
    return lambda: Tensor(np.fromfile(path, np.uint8, end - start, offset=data_start + start).view(kind).reshape(shape))
