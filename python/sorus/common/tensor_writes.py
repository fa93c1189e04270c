"""Tensor's methods that write to it, and so to all its views. Each gives the Tensor back."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Tensor, which their `self` says and mypy objects to.

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import bool_
from sorus.ops import writes
from sorus.ops._arguments import Operand, require_default

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _updated(target: Tensor, result: Tensor) -> Tensor:
    """Writes the result of arithmetic, which unlike a copy may not lose its fractional or imaginary part."""
    kind, own = result.dtype, target.dtype
    if (kind.is_complex, kind.is_floating_point, kind is not bool_) > (
        own.is_complex,
        own.is_floating_point,
        own is not bool_,
    ):
        raise error(TypeError, f"a result of {kind} cannot be written to a Tensor of {own}.")
    _core.assign(target, result)
    return target


class WritingMethods:
    """A part of Tensor."""

    __slots__ = ()

    def copy_(self: Tensor, src: Tensor, non_blocking: bool = False) -> Tensor:
        """Takes the values of `src`, broadcast and cast to fit. `non_blocking` changes nothing on a CPU."""
        del non_blocking
        _core.assign(self, src)
        return self

    def assign_value(self: Tensor, value: Tensor) -> Tensor:
        """Takes the values of a Tensor of the same shape."""
        return writes.assign(self, value)

    def fill_(self: Tensor, value: Operand) -> Tensor:
        """Sets every element to `value`."""
        _core.assign(self, value)
        return self

    def zero_(self: Tensor) -> Tensor:
        """Sets every element to zero."""
        return self.fill_(0)

    def add_(self: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
        """Adds `alpha * other`."""
        return _updated(self, self.add(other, alpha=alpha))

    def sub_(self: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
        """Subtracts `alpha * other`."""
        return _updated(self, self.sub(other, alpha=alpha))

    def mul_(self: Tensor, other: Operand) -> Tensor:
        """Multiplies by `other`."""
        return _updated(self, _core.mul(self, other))

    def div_(self: Tensor, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
        """Divides by `other`."""
        return _updated(self, self.div(other, rounding_mode=rounding_mode))

    def clamp_(self: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        """Limits each element to [min, max]."""
        return _updated(self, self.clamp(min, max))

    def exp_(self: Tensor) -> Tensor:
        """Replaces each element by its exponential."""
        return _updated(self, _core.exp(self))

    def log_(self: Tensor) -> Tensor:
        """Replaces each element by its logarithm."""
        return _updated(self, _core.log(self))

    def masked_fill_(self: Tensor, mask: Tensor, value: Operand) -> Tensor:
        """Puts `value` where `mask` holds."""
        return _updated(self, self.masked_fill(mask, value))

    def scatter_(self: Tensor, dim: int, index: Tensor, src: Operand) -> Tensor:
        """Puts `src` where `gather_elements` would read."""
        return _updated(self, self.scatter(dim, index, src))

    def normal_(self: Tensor, mean: float = 0, std: float = 1, *, generator: None = None) -> Tensor:
        """Fills with normal draws."""
        require_default("generator", generator, None)
        return _updated(self, _core.normal(self.shape, self.dtype, None) * std + mean)

    def uniform_(self: Tensor, from_: float = 0, to: float = 1, *, generator: None = None) -> Tensor:
        """Fills with uniform draws from [from_, to)."""
        require_default("generator", generator, None)
        return _updated(self, _core.uniform(self.shape, self.dtype, None) * (to - from_) + from_)
