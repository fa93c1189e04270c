"""Functions with PyTorch's signatures. Those that `sorus.ops` spells the same way are the same objects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.dtype import Type, float32
from sorus.common.tensor import Tensor
from sorus.common.tensor_data import require_cpu
from sorus.ops import (
    abs,
    acos,
    acosh,
    arange,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    broadcast_to,
    ceil,
    clamp,
    cos,
    cosh,
    div,
    divide,
    eq,
    erf,
    erfc,
    exp,
    expm1,
    eye,
    flip,
    floor,
    floor_divide,
    fmod,
    full,
    full_like,
    greater,
    greater_equal,
    gt,
    isclose,
    isfinite,
    isinf,
    isnan,
    le,
    less,
    less_equal,
    log,
    log1p,
    log2,
    log10,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    logsumexp,
    lt,
    masked_select,
    matmul,
    maximum,
    minimum,
    mm,
    mul,
    ne,
    neg,
    nonzero,
    not_equal,
    ones_like,
    outer,
    pow,
    reciprocal,
    remainder,
    reshape,
    roll,
    round,
    rsqrt,
    sigmoid,
    sign,
    sin,
    sinh,
    square,
    sum,
    swapaxes,
    tan,
    tanh,
    tile,
    tril,
    triu,
    trunc,
    unbind,
    unsqueeze,
    where,
    zeros_like,
)  # fmt: skip
from sorus.ops._arguments import Axes, Operand, Shape, require_default, scaled, unpacked
from sorus.ops.creation import evenly_spaced


def zeros(size: Shape, *, dtype: Type | None = None) -> Tensor:
    """Zeros, in float32 unless told otherwise."""
    return ops.zeros(size, dtype)


def ones(size: Shape, *, dtype: Type | None = None) -> Tensor:
    """Ones, in float32 unless told otherwise."""
    return ops.ones(size, dtype)


def empty(*size: Shape, dtype: Type | None = None, device: str | None = None) -> Tensor:
    """A tensor whose values are not to be relied on."""
    require_cpu(device)
    return ops.zeros(unpacked(size), dtype)


def linspace(start: Operand, end: Operand, steps: int, *, dtype: Type | None = None) -> Tensor:
    """`steps` evenly spaced numbers that include both ends, in float32 unless told otherwise."""
    return evenly_spaced(start, end, steps, dtype or float32)


def _require_own_generator(generator: None, device: str | None) -> None:
    require_default("generator", generator, None)
    require_cpu(device)


def rand(*size: Shape, generator: None = None, dtype: Type | None = None, device: str | None = None) -> Tensor:
    """Uniform draws from [0, 1)."""
    _require_own_generator(generator, device)
    return ops.rand(*size, dtype=dtype)


def randn(*size: Shape, generator: None = None, dtype: Type | None = None, device: str | None = None) -> Tensor:
    """Standard normal draws."""
    _require_own_generator(generator, device)
    return ops.randn(*size, dtype=dtype)


def randint(*args: Any, generator: None = None, dtype: Type | None = None, device: str | None = None) -> Tensor:
    """Integers drawn evenly from [low, high), given (low, high, size) or (high, size)."""
    _require_own_generator(generator, device)
    if len(args) not in (2, 3):
        raise error(TypeError, f"the arguments must be (low, high, size) or (high, size), but got {args}.")
    low, high, size = (0, *args)[-3:]
    return ops.randint(low, high, size, dtype=dtype)


def rand_like(input: Tensor, *, dtype: Type | None = None, device: str | None = None) -> Tensor:
    """`rand` in the shape of `input`."""
    require_cpu(device)
    return ops.rand_like(input, dtype=dtype)


def randn_like(input: Tensor, *, dtype: Type | None = None, device: str | None = None) -> Tensor:
    """`randn` in the shape of `input`."""
    require_cpu(device)
    return ops.randn_like(input, dtype=dtype or ops.dtype(input))


def add(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """`input + alpha * other`."""
    return _core.add(input, scaled(other, alpha))


def sub(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """`input - alpha * other`."""
    return _core.sub(input, scaled(other, alpha))


def sqrt(input: Tensor) -> Tensor:
    """The square root of each element."""
    return _core.sqrt(input)


def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joins tensors along an axis that they have."""
    return _core.concat(tensors, dim)


def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joins tensors along a new axis."""
    return _core.stack(tensors, dim)


def permute(input: Tensor, dims: Sequence[int]) -> Tensor:
    """Reorders the axes."""
    return _core.permute(input, dims)


def squeeze(input: Tensor, dim: Axes = None) -> Tensor:
    """Removes those of the given axes, or of all, that have size one."""
    return ops.squeeze(input, dim)


def mean(input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: Type | None = None) -> Tensor:
    """The average, after any cast to `dtype`."""
    return ops.mean(input if dtype is None else _core.cast(input, dtype), dim, keepdim)


def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of batches of matrices."""
    return ops.bmm(input, mat2)


__all__ = [
    "abs", "acos", "acosh", "add", "arange", "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_or",
    "bitwise_xor", "bmm", "broadcast_to", "cat", "ceil", "clamp", "cos", "cosh", "div", "divide", "empty", "eq", "erf",
    "erfc", "exp", "expm1", "eye", "flip", "floor", "floor_divide", "fmod", "full", "full_like", "greater",
    "greater_equal", "gt", "isclose", "isfinite", "isinf", "isnan", "le", "less", "less_equal", "linspace", "log",
    "log1p", "log2", "log10", "logical_and", "logical_not", "logical_or", "logical_xor", "logsumexp", "lt",
    "masked_select", "matmul", "maximum", "mean", "minimum", "mm", "mul", "ne", "neg", "nonzero", "not_equal", "ones",
    "ones_like", "outer", "permute", "pow", "rand", "rand_like", "randint", "randn", "randn_like", "reciprocal",
    "remainder", "reshape", "roll", "round", "rsqrt", "sigmoid", "sign", "sin", "sinh", "sqrt", "square", "squeeze",
    "stack", "sub", "sum", "swapaxes", "tan", "tanh", "tile", "tril", "triu", "trunc", "unbind", "unsqueeze", "where",
    "zeros", "zeros_like",
]  # fmt: skip
__getattr__ = missing_names(__name__)
