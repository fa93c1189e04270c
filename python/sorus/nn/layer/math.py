"""Mathematical functions, of sparse tensors too, as layers."""

from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.common.dtype import float32, float64, int32
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, real_number
from sorus.nn.cell import Cell
from sorus.nn.layer.activation import _Fixed
from sorus.nn.layer.basic import checked_axes
from sorus.ops._arguments import require_tensor
from sorus.ops._precision import floating

__all__ = [
    "DiGamma", "IGamma", "LBeta", "LGamma", "MatDet", "MatInverse", "MatMul", "Moments", "Range", "ReduceLogSumExp",
    "SparseTensorDenseMatmul", "SparseToDense",
]  # fmt: skip


class ReduceLogSumExp(Cell):
    """`ops.logsumexp` as a layer."""

    def __init__(self, axis: int | tuple[int, ...], keep_dims: bool = False) -> None:
        super().__init__()
        self.axis, self.keep_dims = checked_axes(axis), flag(keep_dims, "keep_dims")

    def construct(self, x: Tensor) -> Tensor:
        return ops.logsumexp(x, self.axis, self.keep_dims)


class Moments(Cell):
    """The mean and the biased variance, by default of all elements."""

    def __init__(self, axis: int | tuple[int, ...] | None = None, keep_dims: bool | None = None) -> None:
        super().__init__()
        self.axis, self.keep_dims = checked_axes(axis), keep_dims is not None and flag(keep_dims, "keep_dims")

    def construct(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return ops.mean(floating(x, "x"), self.axis, self.keep_dims), ops.var(x, self.axis, 0, self.keep_dims)


class Range(Cell):
    """Called with nothing, gives what `range` would, as int32, or as float32 if a setting is a float."""

    def __init__(self, start: float, limit: float | None = None, delta: float = 1) -> None:
        super().__init__()
        real_number(start, "start")
        if limit is not None:
            real_number(limit, "limit")
        if real_number(delta, "delta") == 0:
            raise error(ValueError, "the 'delta' must not be 0.")
        self._bounds: tuple[float, float, float] = (0, start, delta) if limit is None else (start, limit, delta)

    def construct(self) -> Tensor:
        whole = all(hasattr(each, "__index__") for each in self._bounds)
        return _core.arange(*self._bounds, int32 if whole else float32)


class LGamma(_Fixed):
    """`ops.lgamma` as a layer."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.lgamma(x)


class DiGamma(_Fixed):
    """`ops.digamma` as a layer."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.digamma(x)


class IGamma(_Fixed):
    """`ops.igamma` as a layer."""

    def construct(self, a: Tensor, x: Tensor) -> Tensor:
        return ops.igamma(a, x)


class LBeta(_Fixed):
    """The logarithm of the beta function."""

    def construct(self, x: Tensor, y: Tensor) -> Tensor:
        # For large arguments the three terms nearly cancel.
        a, b = _core.cast(floating(x, "x"), float64), _core.cast(floating(y, "y"), float64)
        return _core.cast(ops.lgamma(a) + ops.lgamma(b) - ops.lgamma(a + b), _core.result_type(x, y))


class MatMul(Cell):
    """`ops.matmul`, after exchanging the last two axes of either input, if it has two."""

    def __init__(self, transpose_x1: bool = False, transpose_x2: bool = False) -> None:
        super().__init__()
        self.transpose_x1, self.transpose_x2 = flag(transpose_x1, "transpose_x1"), flag(transpose_x2, "transpose_x2")

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        if self.transpose_x1 and require_tensor(x1, "x1").ndim > 1:
            x1 = _core.swap_axes(x1, -1, -2)
        if self.transpose_x2 and require_tensor(x2, "x2").ndim > 1:
            x2 = _core.swap_axes(x2, -1, -2)
        return ops.matmul(x1, x2)


class MatInverse(_Fixed):
    """The inverse of each positive definite matrix."""

    def construct(self, a: Tensor) -> Tensor:
        return ops.cholesky_inverse(ops.cholesky(a))


class MatDet(_Fixed):
    """The determinant of each positive definite matrix."""

    def construct(self, a: Tensor) -> Tensor:
        return _core.square(ops.prod(ops.diagonal(ops.cholesky(a), 0, -2, -1), -1))


class SparseToDense(_Fixed):
    """The `to_dense` of a COOTensor as a layer."""

    def construct(self, sparse_tensor: Any) -> Any:
        if not hasattr(sparse_tensor, "to_dense"):
            raise error(TypeError, f"the input must be a COOTensor, but got {describe(sparse_tensor)}.")
        return sparse_tensor.to_dense()


class SparseTensorDenseMatmul(Cell):
    """`ops.SparseTensorDenseMatmul` as a layer."""

    def __init__(self, adjoint_st: bool = False, adjoint_dt: bool = False) -> None:
        super().__init__()
        self.adj_st, self.adj_dt = flag(adjoint_st, "adjoint_st"), flag(adjoint_dt, "adjoint_dt")

    def construct(self, indices: Tensor, values: Tensor, sparse_shape: tuple[int, int], dense: Tensor) -> Tensor:
        return ops.SparseTensorDenseMatmul(self.adj_st, self.adj_dt)(indices, values, sparse_shape, dense)


__getattr__ = missing_names(__name__)
