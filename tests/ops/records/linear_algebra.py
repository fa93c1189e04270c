"""Products, factorisations, norms and distances."""

import numpy as np
import scipy.linalg as sl
from scipy.spatial import distance

import sorus as ms
from sorus import ops

from ..table import Bad, Case, Op, X

DOUBLES = ("float32", "float64")
FIELDS = (*DOUBLES, "complex128")
RINGS = ("int32", *FIELDS)
PIVOTS = np.array([[3, 3, 3], [2, 2, 3]], np.int32)
TESTED_ELSEWHERE = {"geqrf", "Geqrf", "MatrixLogarithm"}


def h(x):
    return (x.conj() if "omplex" in str(x.dtype) else x).swapaxes(-1, -2)


def eye_like(x):
    identity = np.eye(*x.shape[-2:])
    return identity if isinstance(x, np.ndarray) else ms.Tensor(identity).astype(x.dtype)


def regular(x):
    return x + 8 * eye_like(x)


def definite(x):
    return x @ h(x) + 2 * eye_like(x)


def invoke(op, *args, **keywords):
    return op(**keywords)(*args) if isinstance(op, type) else op(*args, **keywords)


def prepared(name, reference, cases, prepare, dtypes=FIELDS, also=(), finish=lambda *results: results, at=0):
    """An op whose input `at` needs some structure, or whose results are unique only after `finish`."""

    def through(function, *args, **keywords):
        results = invoke(function, *args[:at], prepare(args[at]), *args[at + 1 :], **keywords)
        return finish(*results) if isinstance(results, tuple) else results

    return Op(name, lambda *a, **k: through(reference, *a, **k), cases, dtypes, also, call=through)


def batched(function, core_rank=2):
    def over_batch(x, *rest, **keywords):
        if x.ndim == core_rank:
            return function(x, *rest, **keywords)
        return np.stack([over_batch(*each, **keywords) for each in zip(x, *rest, strict=True)])

    return over_batch


def accumulating(product):
    return lambda x, a, b, beta=1, alpha=1: (beta * x + alpha * product(a, b)).astype(x.dtype)


def cross(a, b, dim=None):
    return np.cross(a, b, axis=a.shape.index(3) if dim is None else dim)


def tridiagonal(above, level, below, rhs):
    return (np.diag(above[0, :-1], 1) + np.diag(level[0]) + np.diag(below[0, 1:], -1)) @ rhs


def cholesky(a, upper=False):
    return h(np.linalg.cholesky(a)) if upper else np.linalg.cholesky(a)


def from_factor(factor, upper=False):
    lower = np.tril(h(factor) if upper else factor)
    return lower @ h(lower)


def unpack(packed, pivots):
    rows, rank = packed.shape[-2], pivots.shape[-1]
    permutation = np.tile(np.eye(rows, dtype=packed.dtype), (len(packed), 1, 1))
    for matrix, swaps in zip(permutation, pivots - 1, strict=True):
        for i, j in enumerate(swaps):
            matrix[:, [i, j]] = matrix[:, [j, i]]
    return permutation, np.tril(packed, -1)[..., :rank] + np.eye(rows, rank), np.triu(packed)[..., :rank, :]


def lu_solve(b, packed, pivots):
    permutation, lower, upper = unpack(packed, pivots)
    return np.linalg.solve(permutation @ lower @ upper, b)


def reflection(packed, tau):
    q = np.eye(len(packed))
    for v, scale in zip((np.tril(packed, -1) + eye_like(packed)).T, tau, strict=False):
        q = q - scale * np.outer(q @ v, v.conj())
    return q


def ormqr(packed, tau, other, left=True, transpose=False):
    q = h(reflection(packed, tau)) if transpose else reflection(packed, tau)
    return q @ other if left else other @ q


def svd(x, full_matrices=False, compute_uv=True):
    if not compute_uv:
        return np.linalg.svd(x, compute_uv=False)
    u, s, vh = np.linalg.svd(x, full_matrices)
    return s, u, h(vh)


def without_phases(s, u, v):
    return s, abs(u) ** 2, abs(v) ** 2, u[..., : s.shape[-1]] @ h(v[..., : s.shape[-1]])


def in_any_order(values, vectors):
    return (values**3).sum(-1), (abs(vectors) ** 2 * abs(values)[..., None, :]).sum(-1)


def complex_eig(x, compute_v=True):
    return tuple(part.astype(complex) for part in np.linalg.eig(x))


def slogdet(x):
    return tuple(np.asarray(part, x.dtype) for part in np.linalg.slogdet(x))


def pinv(x, rtol=1e-12, hermitian=False):
    return np.linalg.pinv(np.tril(x) + h(np.tril(x, -1)) if hermitian else x, rtol)


def ridge(a, b, weight, fast=True):
    return np.linalg.solve(h(a) @ a + weight * np.eye(a.shape[-1]), h(a) @ b) if fast else np.linalg.pinv(a) @ b


def vector_norm(x, ord=2, axis=None, keepdims=False):
    if np.isinf(ord):
        return (np.max if ord > 0 else np.min)(abs(x), axis, keepdims=keepdims)
    return (abs(x) ** ord).sum(axis, keepdims=keepdims) ** (1 / ord)


def renorm(x, p, dim, maxnorm):
    others = tuple(axis for axis in range(x.ndim) if axis != dim % x.ndim)
    return x * np.minimum(1, maxnorm / vector_norm(x, p, others, True))


def cdist(a, b, p=2.0):
    return vector_norm(a[..., None, :] - b[..., None, :, :], p, -1)


def pdist(x, p=2.0):
    return distance.pdist(x, "minkowski", p=p)


def cosine_similarity(a, b, dim=1):
    return (a * b).sum(dim) / (vector_norm(a, 2, dim) * vector_norm(b, 2, dim))


SQUARE, SQUARES, TALL, WIDE = X(3, 3), X(2, 3, 3), X(4, 3), X(2, 2, 4)
NOT_SQUARE = [Bad(ValueError, Case(TALL), "square", "(4, 3)")]

PRODUCTS = [
    Op("mv", np.matmul, [Case(TALL, X(3))], RINGS, errors=[Bad(ValueError, Case(TALL, TALL), "'vec'")]),
    Op("ger", np.outer, [Case(X(3), X(2))], RINGS, ["Ger"]),
    Op("inner", np.inner, [Case(SQUARES, TALL), Case(X(), X(2)), Case(X(3), X(3))], RINGS),
    Op("kron", np.kron, [Case(X(2, 3), X(2, 1, 2))], RINGS),
    Op("vecdot", lambda x, y, axis=-1: (x.conj() * y).sum(axis), [Case(TALL, X(3)), Case(TALL, TALL, axis=0)], FIELDS),
    Op(
        "cross",
        cross,
        [Case(X(2, 3, 3), SQUARES), Case(SQUARE, X(1, 3), dim=-1)],
        RINGS,
        ["Cross"],
        errors=[Bad(ValueError, Case(X(2, 2), X(2, 2)), "size 3")],
    ),
    Op(
        "addmm",
        accumulating(np.matmul),
        [Case(X(3), TALL, SQUARE, beta=2, alpha=-3), Case(TALL, TALL, SQUARE, beta=0)],
        RINGS,
        errors=[Bad(ValueError, Case(TALL, SQUARE, SQUARE), "(4, 3)", "broadcast")],
    ),
    Op("addmv", accumulating(np.matmul), [Case(X(4), TALL, X(3), alpha=2)], RINGS),
    Op("addr", accumulating(np.outer), [Case(TALL, X(4), X(3), beta=2)], RINGS),
    Op("baddbmm", accumulating(np.matmul), [Case(X(3, 1), SQUARES, X(2, 3, 2), beta=2, alpha=3)], RINGS),
    Op("addbmm", accumulating(lambda a, b: (a @ b).sum(0)), [Case(X(3, 2), SQUARES, X(2, 3, 2), alpha=2)], RINGS),
    Op(
        "batch_dot",
        lambda a, b, axes=None: np.einsum("bij,bki->bjk", a, b) if axes else a @ b,
        [Case(WIDE, X(2, 4, 3)), Case(WIDE, X(2, 3, 2), (1, -1))],
        DOUBLES,
        errors=[Bad(ValueError, Case(WIDE, WIDE, 0), "batch axis")],
    ),
    Op(
        "bidense",
        lambda a, b, weight, bias=0: np.einsum("...i,kij,...j->...k", a, weight, b) + bias,
        [Case(X(3, 2), X(3, 4), WIDE, X(2)), Case(X(2), X(4), WIDE)],
        DOUBLES,
    ),
    Op(
        "Dense",
        lambda x, weight, bias=0: x @ weight.T + bias,
        [Case(SQUARES, TALL, X(4)), Case(TALL, X(3), X()), Case(X(3), TALL, X())],
        FIELDS,
    ),
    Op("TridiagonalMatMul", batched(tridiagonal), [Case(X(2, 1, 3), X(2, 1, 3), X(2, 1, 3), X(2, 3, 2))], FIELDS),
    Op(
        "einsum",
        np.einsum,
        [
            Case("...ij,...jk->...ik", X(2, 1, 2, 3), X(3, 3, 2)),
            Case("iji", X(3, 2, 3)),
            Case("ab,cd,bc", X(2, 3), X(2, 4), X(3, 2)),
            Case("ij,ij->i", X(4, 1), TALL),
            Case("bi, bj, -> jb", TALL, X(4, 2), X()),
            Case(SQUARES, [..., 0, 1], X(3), [1], [0, ...]),
        ],
        RINGS,
        errors=[
            Bad(ValueError, Case("ij,jk", TALL, TALL), "'j'", "(4, 3)"),
            Bad(ValueError, Case("i", TALL), "2 dimensions"),
            Bad(ValueError, Case("ij->k", TALL), "result"),
            Bad(ValueError, Case("i,i", X(3)), "2 terms"),
        ],
    ),
    Op("Einsum", lambda xs, equation: np.einsum(equation, *xs), [Case((TALL, X(3)), equation="ij,j->i")], DOUBLES),
]

FACTORISATIONS = [
    prepared("cholesky", cholesky, [Case(SQUARES), Case(SQUARE, upper=True)], definite, also=["Cholesky"]),
    prepared(
        "cholesky_inverse",
        lambda factor, upper=False: np.linalg.inv(from_factor(factor, upper)),
        [Case(SQUARES), Case(SQUARE, upper=True)],
        regular,
        also=["CholeskyInverse"],
    ),
    prepared(
        "cholesky_solve",
        lambda b, factor, upper=False: np.linalg.solve(from_factor(factor, upper), b),
        [Case(X(2, 3, 2), SQUARE), Case(X(3, 1), SQUARE, upper=True)],
        regular,
        also=["CholeskySolve"],
        at=1,
    ),
    prepared("inverse", np.linalg.inv, [Case(SQUARES)], regular),
    Op("adjoint", h, [Case(X(2, 3, 4))], ("float32", "float64", "complex64"), ["Tensor.adjoint", "Tensor.mH"]),
    prepared("MatrixInverse", lambda x, adjoint: np.linalg.inv(h(x)), [Case(SQUARE, adjoint=True)], regular),
    prepared(
        "matrix_solve",
        lambda a, b, adjoint=False: np.linalg.solve(h(a) if adjoint else a, b),
        [Case(SQUARES, X(2, 3, 2), adjoint=True), Case(SQUARE, X(2, 3, 1))],
        regular,
        also=["MatrixSolve"],
    ),
    prepared(
        "MatrixTriangularSolve",
        lambda a, b, lower=True, adjoint=False: sl.solve_triangular(a, b, "C" if adjoint else "N", lower),
        [Case(SQUARE, X(3, 2), adjoint=True), Case(SQUARE, X(3, 2), lower=False)],
        regular,
    ),
    prepared("lu_solve", lu_solve, [Case(X(2, 3, 2), SQUARES, PIVOTS)], regular, also=["LuSolve"], at=1),
    Op(
        "lu_unpack",
        unpack,
        [Case(X(2, 4, 3), PIVOTS), Case(X(2, 3, 4), PIVOTS)],
        FIELDS,
        ["LuUnpack"],
        errors=[Bad(ValueError, Case(SQUARES, PIVOTS + 1), "row 4")],
    ),
    Op(
        "det",
        np.linalg.det,
        [Case(SQUARES), Case(X(2, 0, 0))],
        FIELDS,
        ["matrix_determinant", "MatrixDeterminant"],
        errors=NOT_SQUARE,
    ),
    Op("slogdet", slogdet, [Case(SQUARES)], FIELDS, ["log_matrix_determinant", "LogMatrixDeterminant"]),
    prepared("logdet", lambda x: np.log(np.linalg.det(x)), [Case(SQUARES)], definite),
    Op(
        "qr",
        lambda *args: tuple(np.linalg.qr(*args)),
        [Case(X(2, 4, 3)), Case(X(2, 3, 2), "complete"), Case(WIDE), Case(SQUARES)],
        DOUBLES,
        errors=[Bad(ValueError, Case(TALL, "raw"), "'mode'")],
    ),
    prepared(
        "Qr",
        lambda x, full_matrices: tuple(np.linalg.qr(x, "complete")),
        [Case(X(2, 4, 2), full_matrices=True)],
        lambda x: x,
        finish=lambda q, r: (q[..., :2], q[..., 2:] @ h(q[..., 2:]), r),
    ),
    Op(
        "orgqr",
        batched(lambda packed, tau: reflection(packed, tau)[:, : packed.shape[1]]),
        [Case(X(2, 4, 3), X(2, 2))],
        FIELDS,
        ["Orgqr"],
    ),
    Op(
        "ormqr",
        ormqr,
        [Case(TALL, X(3), X(4, 2), transpose=True), Case(TALL, X(2), X(2, 4), left=False)],
        FIELDS,
        ["Ormqr"],
    ),
    prepared(
        "svd",
        svd,
        [Case(X(2, 4, 3)), Case(WIDE), Case(X(2, 3, 4), True), Case(SQUARES, False, False)],
        lambda x: x,
        finish=without_phases,
    ),
    prepared("Svd", svd, [Case(X(2, 2, 3), full_matrices=True)], lambda x: x, finish=without_phases),
    prepared("eig", complex_eig, [Case(X(2, 4, 4))], lambda x: x, finish=in_any_order),
    prepared("Eig", complex_eig, [Case(SQUARES, compute_v=True)], lambda x: x, finish=in_any_order),
    Op(
        "eigvals",
        lambda x: np.trace(x @ x, 0, -1, -2).astype(complex),
        [Case(SQUARES)],
        FIELDS,
        call=lambda op, x: ops.square(op(x)).sum(-1),
    ),
    Op("pinv", pinv, [Case(X(2, 4, 3)), Case(WIDE), Case(SQUARES, hermitian=True)], FIELDS),
    prepared(
        "lstsq", lambda a, b: np.linalg.pinv(a) @ b, [Case(TALL, X(4, 2)), Case(X(2, 3), X(2))], regular, also=["Lstsq"]
    ),
    prepared(
        "MatrixSolveLs",
        ridge,
        [Case(TALL, X(4, 2), 0.5), Case(WIDE, X(2, 2, 1), 0.5), Case(TALL, X(4, 2), 0.5, fast=False)],
        regular,
    ),
    Op(
        "matrix_exp",
        sl.expm,
        [Case(SQUARES), Case(X(2, 2, low=-0.1, high=0.1))],
        FIELDS,
        ["MatrixExp"],
        errors=NOT_SQUARE,
    ),
    prepared(
        "matrix_power",
        np.linalg.matrix_power,
        [Case(SQUARES, n=5), Case(SQUARE, n=-2), Case(SQUARES, n=0)],
        lambda x: regular(x) / 8,
        also=["MatrixPower"],
    ),
]

NORMS = [
    Op(
        "vector_norm",
        vector_norm,
        [Case(SQUARES), Case(SQUARES, 3, (0, 2), True), Case(TALL, -1, 0), Case(TALL, 0.5), Case(TALL, -np.inf, 1)],
        ("float16", *FIELDS),
    ),
    prepared("cond", np.linalg.cond, [Case(TALL), Case(WIDE, -2), Case(SQUARES, 1), Case(SQUARE, "fro")], regular),
    Op(
        "matrix_norm",
        lambda x, ord="fro", axis=(-2, -1), keepdims=False: np.linalg.norm(x, ord, axis, keepdims),
        [
            Case(WIDE, "nuc", (2, 0), True),
            Case(WIDE),
            Case(WIDE, 2),
            Case(WIDE, -2),
            Case(TALL, -1),
            Case(TALL, np.inf),
        ],
        FIELDS,
        errors=[Bad(ValueError, Case(TALL, 3), "'ord'"), Bad(ValueError, Case(TALL, 1, (0, 0)), "different axes")],
    ),
    Op("LpNorm", lambda x, axis, p: vector_norm(x, p, axis), [Case(SQUARES, axis=(0, 1), p=3)]),
    Op(
        "EuclideanNorm",
        lambda x, axes: vector_norm(x, 2, tuple(axes)).astype(x.dtype),
        [Case(SQUARES, np.array([0, 2]))],
        FIELDS,
    ),
    Op("NuclearNorm", lambda x, dim: np.linalg.norm(x, "nuc", dim), [Case(SQUARES, dim=(1, 2))], DOUBLES),
    Op("L2Loss", lambda x: (x * x).sum() / 2, [Case(TALL)]),
    Op("renorm", renorm, [Case(SQUARES, 2, 1, 4.5), Case(X(4), 1, 0, 1.0)], DOUBLES),
    Op("Renorm", renorm, [Case(TALL, p=1, dim=-2, maxnorm=4.1)]),
    Op("dist", lambda a, b, p=2: vector_norm(a - b, p), [Case(TALL, X(3)), Case(TALL, TALL, 3)], DOUBLES),
    Op(
        "cdist",
        cdist,
        [Case(SQUARES, TALL), *(Case(TALL, SQUARE, p=p) for p in (1.0, 2.5, np.inf))],
        ("float16", *DOUBLES),
        ["Cdist"],
        errors=[Bad(ValueError, Case(TALL, WIDE), "(2, 2, 4)"), Bad(ValueError, Case(TALL, TALL, -1.0), "'p'")],
    ),
    Op("pdist", batched(pdist), [Case(TALL), Case(SQUARES, p=3.0)], DOUBLES, ["Pdist"]),
    Op("cosine_similarity", cosine_similarity, [Case(TALL, X(1, 3)), Case(SQUARES, SQUARES, -1)]),
    Op(
        "cov",
        lambda x, correction=1, **weights: np.cov(x, ddof=correction, **weights),
        [
            Case(X(3, 4)),
            Case(X(4), correction=0),
            Case(TALL, fweights=np.array([1, 3, 2]), aweights=np.array([1.0, 2, 4])),
        ],
        FIELDS,
    ),
]

OPS = [*PRODUCTS, *FACTORISATIONS, *NORMS]
