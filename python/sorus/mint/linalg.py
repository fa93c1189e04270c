"""Linear algebra with PyTorch's signatures."""

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus.common.dtype import Type
from sorus.common.tensor import Tensor
from sorus.ops import norm
from sorus.ops._arguments import Axes, choose

inv = ops.inverse


def vector_norm(
    x: Tensor, ord: float = 2, dim: Axes = None, keepdim: bool = False, *, dtype: Type | None = None
) -> Tensor:
    """`sum(abs(x) ** ord) ** (1 / ord)` over any axes. An `ord` of 0 counts, and an infinite one takes an extreme."""
    return ops.vector_norm(x, ord, dim, keepdim, dtype=dtype)


def matrix_norm(
    A: Tensor, ord: float | str = "fro", dim: Axes = (-2, -1), keepdim: bool = False, *, dtype: Type | None = None
) -> Tensor:
    """A norm over two axes: "fro", "nuc", or the extreme column sum (±1), singular value (±2) or row sum (±inf)."""
    return ops.matrix_norm(A, ord, dim, keepdim, dtype=dtype)


def qr(A: Tensor, mode: str = "reduced") -> tuple[Tensor, Tensor]:
    """An orthonormal Q and an upper triangular R whose product is A. Q is square if "complete", and empty for "r"."""
    q, r = ops.qr(A, choose("mode", mode, {"reduced": "reduced", "complete": "complete", "r": "reduced"}))
    return _core.full(0, 0, r.dtype) if mode == "r" else q, r


__all__ = ["inv", "matrix_norm", "norm", "qr", "vector_norm"]
__getattr__ = missing_names(__name__)
