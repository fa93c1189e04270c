"""The products, norms and solvers of `sorus.mint`."""

from __future__ import annotations

from sorus import _core, ops
from sorus._signatures import renamed
from sorus.common.dtype import Type
from sorus.common.tensor import Tensor
from sorus.ops import addbmm, addmm, addmv, baddbmm, cross, einsum, inverse, matmul, mm, outer
from sorus.ops._arguments import (
    Axes,
    as_number,
    choose,
    require_rank,
    require_shape,
    require_tensor,
)
from sorus.ops.factorisations import triangular_solve

bmm = renamed(ops.bmm, "input")
mv = renamed(ops.mv, "input")
_DISTANCE_MODES = ("use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist")


def dot(input: Tensor, other: Tensor) -> Tensor:
    """The inner product of two vectors."""
    return _core.matmul(require_rank(input, "input", 1), require_shape(other, "other", input.shape))


def vdot(input: Tensor, other: Tensor) -> Tensor:
    """`dot`, with the conjugate of `input`."""
    return dot(_core.conj(input), other)


def addr_(input: Tensor, vec1: Tensor, vec2: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    """Writes `beta * input + alpha * outer(vec1, vec2)` to `input`."""
    return require_tensor(input).copy_(ops.addr(input, vec1, vec2, beta=beta, alpha=alpha))


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    """The `p`-norm distance from each row of `x1` to each of `x2`. `compute_mode` is a hint that changes nothing."""
    choose("compute_mode", compute_mode, dict.fromkeys(_DISTANCE_MODES))
    return ops.cdist(x1, x2, p)


def norm(
    input: Tensor, p: float | str | None = "fro", dim: Axes = None, keepdim: bool = False, *, dtype: Type | None = None
) -> Tensor:
    """The vector `p`-norm over any axes, for which "fro" is 2; or, with "nuc", the nuclear norm over two."""
    if p == "nuc":
        return ops.matrix_norm(input, p, (-2, -1) if dim is None else dim, keepdim, dtype=dtype)
    return ops.vector_norm(input, 2 if p in ("fro", None) else as_number(p, "p"), dim, keepdim, dtype=dtype)


__all__ = [
    "addbmm", "addmm", "addmv", "addr_", "baddbmm", "bmm", "cdist", "cross", "dot", "einsum", "inverse", "matmul", "mm",
    "mv", "norm", "outer", "triangular_solve", "vdot",
]  # fmt: skip
