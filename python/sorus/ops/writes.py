"""Functions that write to a Tensor or Parameter, and give it back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.ops._arguments import Operand, require_tensor

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _fitted(variable: Tensor, value: Operand) -> Operand:
    """Nothing broadcasts here, but one element fits one element whatever their ranks."""
    if require_tensor(variable, "variable").size != 1:
        shape = getattr(value, "shape", ())
        if shape != variable.shape:
            raise error(ValueError, f"the 'value' must have the variable's shape {variable.shape}, but got {shape}.")
    elif isinstance(value, _core.TensorBase) and value.shape != variable.shape:
        return _core.reshape(value, variable.shape)
    return value


def assign(variable: Tensor, value: Operand) -> Tensor:
    """Overwrites `variable` with `value`, cast to its dtype."""
    _core.assign(variable, _fitted(variable, value))
    return variable


def assign_add(variable: Tensor, value: Operand) -> Tensor:
    """Adds `value` to `variable`."""
    _core.assign(variable, _core.add(variable, _fitted(variable, value)))
    return variable


def assign_sub(variable: Tensor, value: Operand) -> Tensor:
    """Subtracts `value` from `variable`."""
    _core.assign(variable, _core.sub(variable, _fitted(variable, value)))
    return variable


def zero_(input: Tensor) -> Tensor:
    """Sets every element to zero."""
    _core.assign(input, False)
    return input


__all__ = [
    "assign", "assign_add", "assign_sub", "zero_",
]  # fmt: skip
