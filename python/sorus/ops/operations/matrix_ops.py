"""The classes of the products, factorisations, norms and Fourier transforms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import error
from sorus.ops import _matrices as M
from sorus.ops import contraction, factorisations, fourier, norms, products
from sorus.ops._arguments import Axes, Ints, as_int, as_ints, require_rank
from sorus.ops._precision import widened
from sorus.ops.primitive import Primitive, configurable, plain

if TYPE_CHECKING:
    from collections.abc import Sequence

    from sorus.common.tensor import Tensor

_FIRST_AXIS_OF_THREE = -65530

Dense = plain("Dense", products.dense)
Ger = plain("Ger", products.outer)
TridiagonalMatMul = plain("TridiagonalMatMul", products.tridiagonal_matmul)
Geqrf = plain("Geqrf", factorisations.geqrf)
Orgqr = plain("Orgqr", factorisations.orgqr)
LuSolve = plain("LuSolve", factorisations.lu_solve)
MatrixDeterminant = plain("MatrixDeterminant", factorisations.det)
LogMatrixDeterminant = plain("LogMatrixDeterminant", factorisations.slogdet)
MatrixExp = plain("MatrixExp", factorisations.matrix_exp)


def _matrix_logarithm(x: Tensor) -> Tensor:
    """The principal logarithm of each matrix, which is complex."""
    return _core.matrix_log(x)


def _l2_loss(input_x: Tensor) -> Tensor:
    """Half the sum of the squares."""
    x = M.inexact(input_x, "input_x")
    return _core.cast(_core.sum(_core.square(widened(x)), None, False) / 2, x.dtype)


MatrixLogarithm = plain("MatrixLogarithm", _matrix_logarithm)
L2Loss = plain("L2Loss", _l2_loss)


@configurable
class Einsum(Primitive):
    """Sums products of a tuple of operands, as the equation says."""

    equation: str

    def __call__(self, operands: Sequence[Tensor]) -> Tensor:
        return contraction.einsum(self.equation, operands)


@configurable
class Cross(Primitive):
    """The cross products along `dim`, by default the first axis of size 3."""

    dim: int = _FIRST_AXIS_OF_THREE

    def __call__(self, input: Tensor, other: Tensor) -> Tensor:
        return products.cross(input, other, None if self.dim == _FIRST_AXIS_OF_THREE else self.dim)


@configurable
class Cholesky(Primitive):
    """The triangular factor of a positive definite matrix."""

    upper: bool = False

    def __call__(self, input_x: Tensor) -> Tensor:
        return factorisations.cholesky(input_x, self.upper)


@configurable
class CholeskyInverse(Primitive):
    """The inverse of the matrix whose Cholesky factor is given."""

    upper: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        return factorisations.cholesky_inverse(x, self.upper)


@configurable
class CholeskySolve(Primitive):
    """Solves `A @ x = x1`, given the Cholesky factor of A as `x2`."""

    upper: bool = False

    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor:
        return factorisations.cholesky_solve(x1, x2, self.upper)


@configurable
class MatrixInverse(Primitive):
    """The inverse of each matrix, or of its adjoint."""

    adjoint: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        inverse = factorisations.inverse(x)
        return M.adjoint(inverse) if self.adjoint else inverse


@configurable
class MatrixPower(Primitive):
    """Each matrix to the integer power `n`."""

    n: int

    def __call__(self, x: Tensor) -> Tensor:
        return factorisations.matrix_power(x, self.n)


@configurable
class MatrixSolve(Primitive):
    """Solves `matrix @ x = rhs`, or the same with the adjoint."""

    adjoint: bool = False

    def __call__(self, matrix: Tensor, rhs: Tensor) -> Tensor:
        return factorisations.matrix_solve(matrix, rhs, self.adjoint)


@configurable
class MatrixTriangularSolve(Primitive):
    """Solves with one triangle of a matrix, or with the adjoint of that."""

    lower: bool = True
    adjoint: bool = False

    def __call__(self, matrix: Tensor, rhs: Tensor) -> Tensor:
        left = M.adjoint(M.require_square(matrix, "matrix")) if self.adjoint else matrix
        return _core.solve_triangular(left, rhs, self.lower != self.adjoint, False)


@configurable
class MatrixSolveLs(Primitive):
    """Least squares: if `fast`, by the regularised normal equations, and otherwise by the pseudo-inverse."""

    fast: bool = True

    def __call__(self, matrix: Tensor, rhs: Tensor, l2_regularizer: Tensor | float) -> Tensor:
        return factorisations.least_squares(matrix, rhs, l2_regularizer if self.fast else None)


@configurable
class Lstsq(Primitive):
    """The shortest y that brings `x @ y` nearest to `a`. Only the `fast` way is regularised."""

    fast: bool = True
    l2_regularizer: float = 0.0

    def __call__(self, x: Tensor, a: Tensor) -> Tensor:
        return factorisations.least_squares(x, a, (self.l2_regularizer or None) if self.fast else None)


@configurable
class LuUnpack(Primitive):
    """The P, L and U of packed factors, with pivots that count from 1. What is not unpacked is None."""

    unpack_data: bool = True
    unpack_pivots: bool = True

    def __call__(self, LU_data: Tensor, LU_pivots: Tensor) -> tuple[Any, Any, Any]:
        return factorisations.lu_unpack(LU_data, LU_pivots, self.unpack_data, self.unpack_pivots)


@configurable
class Qr(Primitive):
    """An orthonormal Q and an upper triangular R whose product is the input."""

    full_matrices: bool = False

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return factorisations.qr(x, "complete" if self.full_matrices else "reduced")


@configurable
class Ormqr(Primitive):
    """Multiplies by the Q that the two results of `Geqrf` stand for, or by its adjoint."""

    left: bool = True
    transpose: bool = False

    def __call__(self, x: Tensor, tau: Tensor, other: Tensor) -> Tensor:
        return factorisations.ormqr(x, tau, other, self.left, self.transpose)


@configurable
class Svd(Primitive):
    """The singular values, then the left and right vectors, for which zeros stand in without `compute_uv`."""

    full_matrices: bool = False
    compute_uv: bool = True

    def __call__(self, input: Tensor) -> Any:
        found = factorisations.svd(input, self.full_matrices, self.compute_uv)
        return found if self.compute_uv else (found, _core.full(1, 0, found.dtype), _core.full(1, 0, found.dtype))


@configurable
class Eig(Primitive):
    """The complex eigenvalues, and the eigenvectors, for which a zero stands in without `compute_v`."""

    compute_v: bool = False

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        if self.compute_v:
            return factorisations.eig(x)
        values = factorisations.eigvals(x)
        return values, _core.full((), 0, values.dtype)


@configurable
class Eigh(Primitive):
    """The ascending eigenvalues of a Hermitian matrix, with any eigenvectors. Only `linalg_ops` offers this name."""

    compute_eigenvectors: bool = True
    lower: bool = True

    def __call__(self, x: Tensor) -> Any:
        matrix = M.mirrored(M.require_square(x, "x"), self.lower)
        return tuple(_core.eigh(matrix, "full")) if self.compute_eigenvectors else _core.eigh(matrix, "none")[0]


@configurable
class LpNorm(Primitive):
    """The p-norm over some axes, which is taken to be at least `epsilon`."""

    axis: Ints
    p: int = 2
    keep_dims: bool = False
    epsilon: float = 1e-12

    def __call__(self, input: Tensor) -> Tensor:
        return _core.maximum(norms.vector_norm(input, self.p, self.axis, self.keep_dims), self.epsilon)


@configurable
class EuclideanNorm(Primitive):
    """The 2-norm over some axes, in the dtype of the input."""

    keep_dims: bool = False

    def __call__(self, x: Tensor, axes: Any) -> Tensor:
        return _core.cast(norms.vector_norm(x, 2, as_ints(axes, "axes"), self.keep_dims), x.dtype)


@configurable
class NuclearNorm(Primitive):
    """The sum of the singular values of the matrices on two axes."""

    dim: Axes = None
    keepdim: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        return norms.norm(require_rank(x, "x", at_least=2), "nuc", self.dim, self.keepdim)


@configurable
class Renorm(Primitive):
    """Scales down each slice along `dim` whose p-norm exceeds `maxnorm`."""

    p: float
    dim: int
    maxnorm: float

    def __call__(self, x: Tensor) -> Tensor:
        return norms.renorm(x, self.p, self.dim, self.maxnorm)


@configurable
class Cdist(Primitive):
    """The p-norm distance from each row of one matrix to each row of another."""

    p: float = 2.0

    def __call__(self, input_x: Tensor, input_y: Tensor) -> Tensor:
        return norms.cdist(input_x, input_y, self.p)


@configurable
class Pdist(Primitive):
    """The p-norm distance from each row to each later one."""

    p: float = 2.0

    def __call__(self, x: Tensor) -> Tensor:
        return norms.pdist(x, self.p)


@configurable
class STFT(Primitive):
    """The Fourier transforms of sliding frames of a signal that is not padded."""

    n_fft: int
    hop_length: int
    win_length: int
    normalized: bool
    onesided: bool
    return_complex: bool

    def __call__(self, x: Tensor, window: Tensor) -> Tensor:
        return fourier.stft(
            x,
            self.n_fft,
            self.hop_length,
            self.win_length,
            window,
            False,
            "CONSTANT",
            self.normalized,
            self.onesided,
            self.return_complex,
        )


@configurable
class FFTWithSize(Primitive):
    """`fftn`, `ifftn`, `rfftn` or `irfftn` over the last `signal_ndim` axes. Only `irfftn` reads `signal_sizes`."""

    signal_ndim: int
    inverse: bool
    real: bool
    norm: str = "backward"
    onesided: bool = True
    signal_sizes: Sequence[int] = ()

    def __call__(self, x: Tensor) -> Tensor:
        count = as_int(self.signal_ndim, "signal_ndim", at_least=1)
        require_rank(x, "x", at_least=count)
        half = ("input" if self.inverse else "output") if self.real and self.onesided else ""
        sizes = tuple(self.signal_sizes) if half == "input" and self.signal_sizes else None
        if sizes and (*sizes[:-1], sizes[-1] // 2 + 1) != x.shape[-count:]:
            raise error(ValueError, f"a signal of the sizes {sizes} has no half spectrum of shape {x.shape[-count:]}.")
        result = fourier.transform(x, sizes, range(-count, 0), self.norm, inverse=self.inverse, half=half)
        return _core.real(result) if self.real and self.inverse else result


__all__ = [
    "STFT",
    "Cdist",
    "Cholesky",
    "CholeskyInverse",
    "CholeskySolve",
    "Cross",
    "Dense",
    "Eig",
    "Einsum",
    "EuclideanNorm",
    "FFTWithSize",
    "Geqrf",
    "Ger",
    "L2Loss",
    "LogMatrixDeterminant",
    "LpNorm",
    "Lstsq",
    "LuSolve",
    "LuUnpack",
    "MatrixDeterminant",
    "MatrixExp",
    "MatrixInverse",
    "MatrixLogarithm",
    "MatrixPower",
    "MatrixSolve",
    "MatrixSolveLs",
    "MatrixTriangularSolve",
    "NuclearNorm",
    "Orgqr",
    "Ormqr",
    "Pdist",
    "Qr",
    "Renorm",
    "Svd",
    "TridiagonalMatMul",
]  # fmt: skip
