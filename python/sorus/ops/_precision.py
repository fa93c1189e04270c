"""The dtypes that composite ops take and compute in."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import float32, float64
from sorus.ops._arguments import require_tensor

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def floating(x: Tensor, argument: str = "input") -> Tensor:
    """Gives back a Tensor of a floating-point dtype."""
    if not require_tensor(x, argument).dtype.is_floating_point:
        raise error(TypeError, f"the '{argument}' must have a floating-point dtype, but got {x.dtype}.")
    return x


def widened(x: Tensor) -> Tensor:
    """Integers and half-precision values as float32, and any others as they are."""
    return x if x.dtype is float32 or x.dtype is float64 or x.dtype.is_complex else _core.cast(x, float32)
