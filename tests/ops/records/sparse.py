import numpy as np
from scipy import special

import sorus as ms

from ..table import FLOATS, SIGNED, Bad, Case, Op, X

SHAPE = (3, 4)
PLACES = np.array([[0, 1], [0, 3], [2, 0], [2, 3]])
OTHER_PLACES = np.array([[0, 3], [1, 1], [2, 0]])
REPEATED = np.array([[2, 3], [0, 1], [2, 3], [0, 0]])
POINTERS, COLUMNS = np.array([0, 2, 2, 4]), PLACES[:, 1].copy()
NO_PLACES = np.zeros((0, 2), np.int64)
REALS = SIGNED + FLOATS


def dense(places, values, shape=SHAPE):
    result = np.zeros(tuple(shape), values.dtype)
    np.add.at(result, tuple(places.T), values)
    return result


def coo(values, places=PLACES):
    return ms.COOTensor(ms.Tensor(places), values, SHAPE)


def csr(values):
    return ms.CSRTensor(ms.Tensor(POINTERS), ms.Tensor(COLUMNS), values, SHAPE)


def on_csr(op, values, *rest, **keywords):
    result = op(csr(values), *rest, **keywords)
    return result if isinstance(result, ms.Tensor) else result.to_dense()


def on_values(op, values):
    return op(coo(values) if op.__name__.startswith("coo") else csr(values)).values


def row_softmax(values):
    return np.concatenate([special.softmax(values[:2]), special.softmax(values[2:])])


ON_VALUES = {
    "abs": np.abs, "acos": np.arccos, "acosh": np.arccosh, "asin": np.arcsin, "asinh": np.arcsinh, "atan": np.arctan,
    "atanh": np.arctanh, "ceil": np.ceil, "cos": np.cos, "cosh": np.cosh, "exp": np.exp, "expm1": np.expm1,
    "floor": np.floor, "inv": np.reciprocal, "isfinite": np.isfinite, "isinf": np.isinf, "isnan": np.isnan,
    "log": np.log, "log1p": np.log1p, "neg": np.negative, "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6), "round": np.round, "sigmoid": special.expit, "sin": np.sin, "sinh": np.sinh,
    "softsign": lambda x: x / (1 + abs(x)), "sqrt": np.sqrt, "square": np.square, "tan": np.tan, "tanh": np.tanh,
}  # fmt: skip
DOMAINS = {"acosh": (1.5, 3), "relu6": (-3, 9), **dict.fromkeys(("abs", "relu", "softsign", "round"), (-3, 3))}


def unary(name, reference):
    low, high = DOMAINS.get(name, (0.2, 0.8))
    cases = [Case(X(4, low=low, high=high))]
    return Op(f"coo_{name}", reference, cases, ["float32"], [f"csr_{name}"], name == "sin", call=on_values)


OPS = [
    *(unary(name, reference) for name, reference in ON_VALUES.items()),
    Op("csr_to_dense", lambda v: dense(PLACES, v), [Case(X(4))], REALS, also=["csr_to_coo"], call=on_csr),
    Op(
        "dense_to_sparse_coo",
        lambda x: x,
        [Case(X(3, 4)), Case(X(0, 2))],
        REALS,
        also=["dense_to_sparse_csr"],
        call=lambda op, x: op(x).to_dense(),
    ),
    Op(
        "coo2csr",
        lambda rows, height: np.searchsorted(rows, np.arange(height + 1)),
        [Case(PLACES[:, 0].copy(), 4)],
        differentiable=False,
        errors=[Bad(ValueError, Case(np.array([5]), 3), "[5]", "(3,)")],
    ),
    Op(
        "csr2coo",
        lambda pointers, _: np.repeat(np.arange(len(pointers) - 1), np.diff(pointers)),
        [Case(POINTERS, 4), Case(np.array([0, 0, 1, 1]), 1), Case(np.array([0]), 0)],
        differentiable=False,
        errors=[Bad(ValueError, Case(np.array([0, 3, 2]), 2), "[0 3 2]"), Bad(ValueError, Case(POINTERS, 5), "5")],
    ),
    Op("csr_gather", lambda p, c, x, _: x[tuple(PLACES.T)], [Case(POINTERS, COLUMNS, X(3, 4), SHAPE)]),
    Op(
        "coalesce",
        lambda i, v, shape: (np.array([[0, 0, 2], [0, 1, 3]]), np.array([v[3], v[1], v[0] + v[2]]), shape),
        [Case(REPEATED.T.copy(), X(4), np.array(SHAPE))],
        also=["Coalesce"],
    ),
    Op(
        "coo_add",
        lambda a, b, least: (total := dense(PLACES, a) + dense(OTHER_PLACES, b)) * (abs(total) >= least),
        [Case(X(4), X(3), 0), Case(X(4), X(3), 1)],
        call=lambda op, a, b, least: op(coo(a), coo(b, OTHER_PLACES), ms.Tensor(least)).to_dense(),
    ),
    Op(
        "coo_concat",
        lambda a, b, axis: np.concatenate([dense(PLACES, a), dense(OTHER_PLACES, b)], axis),
        [Case(X(4), X(3), 0), Case(X(4), X(3), -1)],
        call=lambda op, a, b, axis: op([coo(a), coo(b, OTHER_PLACES)], axis).to_dense(),
        errors=[Bad(IndexError, Case(X(4), X(3), 2), "concat_dim", "2")],
    ),
    Op(
        "csr_add",
        lambda a, b: 2 * dense(PLACES, a) - dense(OTHER_PLACES, b),
        [Case(X(4), X(3))],
        call=lambda op, a, b: on_csr(op, a, coo(b, OTHER_PLACES).to_csr(), ms.Tensor(2), ms.Tensor(-1)),
    ),
    Op(
        "csr_mul",
        lambda v, x: dense(PLACES, v) * x,
        [Case(X(4), X(3, 4)), Case(X(4), X(3, 1))],
        call=on_csr,
        errors=[Bad(ValueError, Case(X(4), X(2, 3, 4)), "(2, 3, 4)")],
    ),
    Op("csr_div", lambda v, x: v / x[COLUMNS], [Case(X(4), X(4, low=1))], call=on_csr),
    Op("csr_mv", lambda v, x: dense(PLACES, v) @ x, [Case(X(4), X(4, 1))], call=on_csr),
    Op(
        "csr_mm",
        lambda a, b, x: (dense(PLACES, a) @ dense(REPEATED, b).T, dense(PLACES, a).T @ x),
        [Case(X(4), X(4), X(3, 2))],
        ["float32", "float64"],
        call=lambda op, a, b, x: (on_csr(op, a, coo(b, REPEATED).to_csr(), trans_b=True), on_csr(op, a, x, True)),
    ),
    Op(
        "csr_reduce_sum",
        lambda v, axis: dense(PLACES, v).sum(axis, keepdims=True),
        [Case(X(4), 1), Case(X(4), -2)],
        call=on_csr,
    ),
    Op("csr_softmax", row_softmax, [Case(X(4))], call=lambda op, v: op(csr(v), v.dtype).values),
    Op(
        "SparseToDense",
        dense,
        [Case(REPEATED, X(4), SHAPE), Case(NO_PLACES, X(0), SHAPE), Case(np.array([[1, 0, 1]]), X(1), (2, 1, 2))],
        REALS,
        errors=[
            Bad(ValueError, Case(np.array([[0, -1]]), X(1), SHAPE), "[0, -1]", "(3, 4)"),
            Bad(ValueError, Case(PLACES, X(3), SHAPE), "(4, 2)", "(3,)"),
            Bad(TypeError, Case(X(4, 2), X(4), SHAPE), "indices"),
        ],
    ),
    Op("SparseTensorDenseAdd", lambda i, v, _, x: dense(i, v) + x, [Case(REPEATED, X(4), np.array(SHAPE), X(3, 4))]),
    Op(
        "SparseTensorDenseMatmul",
        lambda i, v, _, x, adjoint_st=False, adjoint_dt=False: (
            (dense(i, v).conj().T if adjoint_st else dense(i, v)) @ (x.conj().T if adjoint_dt else x)
        ),
        [Case(PLACES, X(4), SHAPE, X(2, 3), adjoint_st=True, adjoint_dt=True), Case(REPEATED, X(4), SHAPE, X(4, 2))],
        ["float32", "float64", "complex128"],
        errors=[Bad(ValueError, Case(PLACES, X(4), SHAPE, X(3, 2)), "(3, 4)", "(3, 2)")],
    ),
    Op(
        "SparseSlice",
        lambda i, v, *_: (np.array([[0, 0], [0, 2], [2, 2]]), v[[0, 1, 3]], np.array([3, 3])),
        [Case(PLACES, X(4), np.array(SHAPE), np.array([0, 1]), np.array([3, 9]))],
    ),
]
