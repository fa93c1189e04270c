"""Tensor's methods that write to it, and so to all its views. Each gives the Tensor back."""

# mypy: disable-error-code="misc"
# These methods are only ever called on a Tensor, which their `self` says and mypy objects to.

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import error
from sorus._signatures import advertising, method
from sorus.common.dtype import bool_
from sorus.common.tensor_indexing import entry_indices
from sorus.ops import diagonals, scattering
from sorus.ops import functional as F
from sorus.ops._arguments import Operand, require_tensor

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

    zero_ = method(F.zero_)
    put_ = method(F.put_)
    clamp_ = method(F.clamp_)
    erfinv_ = method(F.erfinv_)
    tanh_ = method(F.tanh_)
    sigmoid_ = method(F.inplace_sigmoid)

    def copy_(self: Tensor, src: Tensor, non_blocking: bool = False) -> Tensor:
        """Takes the values of `src`, broadcast and cast to fit. `non_blocking` changes nothing on a CPU."""
        del non_blocking
        _core.assign(self, src)
        return self

    def fill_(self: Tensor, value: Operand) -> Tensor:
        """Sets every element to `value`."""
        _core.assign(self, value)
        return self

    def add_(self: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
        """Adds `alpha * other`."""
        return _updated(self, self.add(other, alpha=alpha))

    @advertising(lambda self, other, alpha=1: None)
    def sub_(self: Tensor, other: Any = None, alpha: float = 1, *, y: Any = None) -> Tensor:
        """Subtracts `alpha * other`."""
        return _updated(self, self.sub(other, alpha=alpha, y=y))

    def mul_(self: Tensor, other: Operand) -> Tensor:
        """Multiplies by `other`."""
        return _updated(self, _core.mul(self, other))

    def div_(self: Tensor, other: Operand, rounding_mode: str | None = None) -> Tensor:
        """Divides by `other`."""
        return _updated(self, self.div(other, rounding_mode=rounding_mode))

    def exp_(self: Tensor) -> Tensor:
        """Replaces each element by its exponential."""
        return _updated(self, _core.exp(self))

    def log_(self: Tensor) -> Tensor:
        """Replaces each element by its logarithm."""
        return _updated(self, _core.log(self))

    def masked_fill_(self: Tensor, mask: Tensor, value: Operand) -> Tensor:
        """Puts `value` where `mask` holds."""
        return _updated(self, self.masked_fill(mask, value))

    def floor_(self: Tensor) -> Tensor:
        """Rounds each element down."""
        return _updated(self, _core.floor(self))

    def sign_(self: Tensor) -> Tensor:
        """Replaces each element by its sign."""
        return _updated(self, _core.sign(self))

    def floor_divide_(self: Tensor, other: Operand) -> Tensor:
        """Divides by `other`, and rounds down."""
        return _updated(self, _core.floor_div(self, other))

    def remainder_(self: Tensor, other: Operand) -> Tensor:
        """Keeps the remainder of a division by `other`, which has the sign of `other`."""
        return _updated(self, _core.mod(self, other))

    def addmm_(self: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
        """Becomes `beta * self + alpha * mat1 @ mat2`."""
        return _updated(self, F.addmm(self, mat1, mat2, beta=beta, alpha=alpha))

    def masked_scatter_(self: Tensor, mask: Tensor, source: Tensor) -> Tensor:
        """Puts the first elements of `source`, in order, where `mask` holds."""
        return _updated(self, self.masked_scatter(mask, source))

    def fill_diagonal_(self: Tensor, fill_value: float, wrap: bool = False) -> Tensor:
        """Puts `fill_value` on the main diagonal, as `fill_diagonal` does in a copy."""
        diagonals.main_diagonal(self, wrap).fill_(fill_value)
        return self

    def scatter_(
        self: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None, reduce: str = "none"
    ) -> Tensor:
        """Puts `src`, a Tensor or one number, where `gather_elements` would read. `reduce` may "add" or "multiply"."""
        return _updated(self, self.scatter(dim, index, src, reduce, value=value))

    def scatter_add_(self: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
        """Adds `src` where `gather_elements` would read."""
        return self.scatter_(dim, index, require_tensor(src, "src"), reduce="add")

    def index_add_(self: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
        """Adds `alpha * source` to the entries of an axis that `index` lists."""
        places = entry_indices(self, dim, index, source)
        scattering.merge_into(self, places, source if alpha == 1 else source * alpha, "add", dim)
        return self

    def index_copy_(self: Tensor, dim: int, index: Tensor, tensor: Tensor) -> Tensor:
        """Puts the entries of `tensor` in those of an axis that `index` lists."""
        scattering.merge_into(self, entry_indices(self, dim, index, tensor), tensor, "set", dim)
        return self

    def index_fill_(self: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
        """Puts `value` in all the entries of an axis that `index` lists."""
        return _updated(self, F.index_fill(self, dim, index, value))

    def index_put_(self: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
        """Puts, or adds, `values` at `self[indices]`."""
        scattering.merge_into(self, scattering.positions_of(self, indices), values, "add" if accumulate else "set")
        return self
