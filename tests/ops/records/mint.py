"""The functions of mint that have code of their own. Their references follow PyTorch."""

import numpy as np
from scipy import linalg, special, stats
from scipy.spatial.distance import cdist

import sorus as ms

from ..table import COMPLEX, EVERY, FLOATS, ORDERED, REALS, Bad, Case, Draw, Op, State, X, indices, mask

WIDE = ("float32", "float64")
BLOCK = X(2, 3, 4)
OVER_AXES = [Case(BLOCK), Case(BLOCK, 1), Case(BLOCK, dim=(0, -1), keepdim=True)]
ALONG_ONE = [Case(BLOCK), Case(BLOCK, 1), Case(BLOCK, dim=-1, keepdim=True)]
REPEATS = indices(3, 9, 3, low=0) // 2
SHAPE = (50, 60)


def reduced(function, **fixed):
    return lambda x, dim=None, keepdim=False: function(x, axis=dim, keepdims=keepdim, **fixed)


def widened(function):
    return lambda x, *args, **keywords: function(x if x.dtype.kind in "fc" else x.astype(np.int64), *args, **keywords)


def spread(function, with_mean=False):
    def reference(x, dim=None, correction=1, keepdim=False):
        result = function(x, axis=dim, ddof=correction, keepdims=keepdim)
        return (result, x.mean(dim, keepdims=keepdim)) if with_mean else result

    return reference


def extreme(values, positions, of_pair):
    def reference(x, dim=None, keepdim=False):
        if isinstance(dim, np.ndarray):
            return of_pair(x, dim)
        return values(x) if dim is None else (values(x, dim, keepdims=keepdim), positions(x, dim, keepdims=keepdim))

    return reference


def sort(x, dim=-1, descending=False, stable=False):
    order = np.argsort(-x if descending else x, dim, kind="stable")
    return np.take_along_axis(x, order, dim), order


def topk(x, k, dim=-1, largest=True):
    return tuple(each.take(range(k), dim) for each in sort(x, dim, largest))


def kthvalue(x, k, dim=-1, keepdim=False):
    return tuple(each.take([k - 1] if keepdim else k - 1, dim) for each in sort(x, dim))


def median(x, dim=None, keepdim=False):
    return median(x.ravel(), 0)[0] if dim is None else kthvalue(x, (x.shape[dim] + 1) // 2, dim, keepdim)


def cummin(x, dim):
    steps = [x.take(range(end + 1), dim).argmin(dim) for end in range(x.shape[dim])]
    return np.minimum.accumulate(x, dim), np.stack(steps, dim)


def unique(x, sorted=True, return_inverse=False, return_counts=False, dim=None):
    return np.unique(x, False, return_inverse, return_counts, dim)


def added_at(x, places, values):
    np.add.at(x, places, values)
    return x


def scatter_add(x, dim, index, src):
    places = list(np.indices(index.shape))
    places[dim] = index
    return added_at(x, tuple(places), src)


def norm(x, p="fro", dim=None, keepdim=False):
    if p == "nuc":
        return np.linalg.norm(x, p, dim or (-2, -1), keepdim)
    return np.linalg.vector_norm(x, ord=2 if p == "fro" else p, axis=dim, keepdims=keepdim)


def conv_tbc(x, weight, bias, pad=0):
    x = np.pad(x, ((pad, pad), (0, 0), (0, 0)))
    return sum(x[tap : len(x) - len(weight) + tap + 1] @ weight[tap] for tap in range(len(weight))) + bias


def gathered_stats(x, mean, invstd, running_mean, running_var, momentum, eps, counts):
    shares = counts[:, None] / counts.sum()
    centre = (shares * mean).sum(0)
    variance = (shares * (invstd**-2 - eps + mean**2)).sum(0) - centre**2
    latest = (centre, variance * counts.sum() / (counts.sum() - 1))
    kept = State(
        (1 - momentum) * old + momentum * new for old, new in zip((running_mean, running_var), latest, strict=True)
    )
    return centre, (variance + eps) ** -0.5, kept


def inverse_deviation(x, eps):
    return x.mean((0, 2)), (x.var((0, 2)) + eps) ** -0.5


SPREADS = [*OVER_AXES, Case(BLOCK, 0, correction=0)]
SORTS = [Case(BLOCK), Case(BLOCK, 1, True, True)]
EXTREMES = [*ALONG_ONE, Case(X(3), X(2, 3))]
STATE = X(3, low=1, state=True)

OPS = [
    Op("mint.prod", widened(reduced(np.prod)), OVER_AXES, ("int32", *WIDE)),
    Op(
        "mint.nansum",
        widened(reduced(np.nansum)),
        [*OVER_AXES, Case(np.array([1, np.nan], np.float32))],
        ("int8", *FLOATS),
    ),
    Op("mint.cumsum", widened(np.cumsum), [Case(BLOCK, 1)], ("bool", "int32", *FLOATS)),
    Op("mint.cumprod", widened(np.cumprod), [Case(BLOCK, 1)], ("int32", *WIDE)),
    Op("mint.cummin", cummin, [Case(BLOCK, 1), Case(BLOCK, dim=-1)], WIDE),
    Op("mint.count_nonzero", lambda x, dim=None: np.int64(np.count_nonzero(x, dim)), OVER_AXES[:2], EVERY, (), False),
    Op(
        "mint.trace",
        widened(np.trace),
        [Case(X(3, 4))],
        REALS[:4] + FLOATS,
        errors=[Bad(ValueError, Case(BLOCK), "2 dim")],
    ),
    Op("mint.var", spread(np.var), SPREADS),
    Op("mint.std", spread(np.std), SPREADS),
    Op("mint.var_mean", spread(np.var, True), SPREADS),
    Op("mint.std_mean", spread(np.std, True), SPREADS),
    Op("mint.amax", reduced(np.max), OVER_AXES, WIDE),
    Op("mint.amin", reduced(np.min), OVER_AXES, WIDE),
    Op("mint.max", extreme(np.max, np.argmax, np.maximum), EXTREMES, ORDERED),
    Op("mint.min", extreme(np.min, np.argmin, np.minimum), EXTREMES, ORDERED),
    Op("mint.argmax", reduced(np.argmax), [*ALONG_ONE, Case(BLOCK, None, True)], ORDERED, (), False),
    Op("mint.argmin", reduced(np.argmin), [*ALONG_ONE, Case(BLOCK, None, True)], ORDERED, (), False),
    Op("mint.median", median, ALONG_ONE, WIDE),
    Op("mint.sort", sort, SORTS, WIDE),
    Op("mint.argsort", lambda *args: sort(*args)[1], SORTS, WIDE, (), False),
    Op("mint.topk", topk, [Case(BLOCK, 2), Case(BLOCK, 1, 0, False)], WIDE),
    Op(
        "mint.kthvalue",
        kthvalue,
        [Case(BLOCK, 2), Case(BLOCK, 3, 1, True)],
        WIDE,
        ["Tensor.kthvalue"],
        errors=[Bad(ValueError, Case(X(3), 4), "[1, 3]", "4")],
    ),
    Op(
        "mint.unique",
        unique,
        [
            Case(X(3, 4)),
            Case(X(3, 4), True, True, True),
            Case(X(5, 3), return_counts=True, dim=0),
            Case(REPEATS, True, True, True, 0),
            Case(REPEATS.T.reshape(1, 3, 9), return_inverse=True, dim=-1),
            Case(X(0), True, True, True),
        ],
        ORDERED,
        ["Tensor.unique"],
        False,
    ),
    Op(
        "mint.unique_consecutive",
        lambda x, *_: (x[[0, 2, 3]], np.array([0, 0, 1, 2]), np.array([2, 1, 1])),
        [Case(np.array([4, 4, 2, 4], np.int32), True, True)],
        ("int32",),
        differentiable=False,
    ),
    Op("mint.bincount", np.bincount, [Case(indices(4, 9)), Case(indices(4, 9), X(9), 6)], WIDE),
    Op(
        "mint.histc",
        lambda x, bins, *ends: np.histogram(x, bins, ends)[0].astype(x.dtype),
        [Case(X(30), 3, -2, 2.5)],
        WIDE,
        ["Tensor.histc"],
        False,
    ),
    Op("mint.flatten", lambda x, start=0: x.reshape(*x.shape[:start], -1), [Case(BLOCK), Case(BLOCK, 1)]),
    Op("mint.select", lambda x, dim, index: x.take(index, dim), [Case(BLOCK, 1, -1)]),
    Op(
        "mint.diag",
        np.diag,
        [Case(X(3)), Case(X(2), -1), Case(X(3, 4), 2)],
        errors=[Bad(ValueError, Case(BLOCK), "1 or 2")],
    ),
    Op(
        "mint.repeat_interleave",
        lambda x, repeats, dim=None, output_size=None: x.repeat(repeats, dim),
        [Case(X(2, 2), 2), Case(X(2, 2), np.array([1, 2]), 1, output_size=3)],
        errors=[Bad(ValueError, Case(X(2), 2, output_size=3), "4", "3")],
    ),
    Op("mint.scatter_add", scatter_add, [Case(X(2, 3), 1, indices(3, 2, 4), X(2, 4))], also=["Tensor.scatter_add"]),
    Op(
        "mint.index_add",
        lambda x, dim, index, source, alpha=1: added_at(x, (slice(None), index), alpha * source),
        [Case(X(2, 3), 1, indices(3, 4), X(2, 4), alpha=2)],
        also=["Tensor.index_add"],
        errors=[Bad(ValueError, Case(X(2, 3), 1, indices(3, 4), X(2, 1)), "(2, 4)", "(2, 1)")],
    ),
    Op("mint.meshgrid", lambda *lines: np.meshgrid(*lines, indexing="ij"), [Case(X(2), X(3))]),
    Op("mint.where", np.where, [Case(mask(2, 3), X(3), X(2, 1)), Case(mask(2, 3))]),
    Op("mint.dot", np.dot, [Case(X(3), X(3))], errors=[Bad(ValueError, Case(X(2, 2), X(2, 2)), "1 dim")]),
    Op("mint.vdot", np.vdot, [Case(X(3), X(3))], FLOATS + COMPLEX),
    Op("mint.addr_", lambda x, a, b, beta: beta * x + np.outer(a, b), [Case(X(2, 3, state=True), X(2), X(3), 2)]),
    Op(
        "mint.cdist",
        lambda a, b, p=2: cdist(a, b, "minkowski", p=p),
        [Case(X(2, 3), X(4, 3)), Case(X(2, 3), X(4, 3), 3)],
        WIDE,
    ),
    Op("mint.norm", norm, [Case(BLOCK), Case(X(2, 3), 1), Case(BLOCK, 3, (0, 2), True), Case(X(3, 3), "nuc")], WIDE),
    Op(
        "mint.triangular_solve",
        lambda b, a, upper, transpose: (linalg.solve_triangular(a, b, int(transpose), not upper), a),
        [Case(X(3, 2), X(3, 3, low=1), False, True), Case(X(3, 2), X(3, 3, low=1), True, False)],
        WIDE,
        ["Tensor.triangular_solve"],
    ),
    Op("mint.softmax", special.softmax, [Case(BLOCK, 1)]),
    Op("mint.conv_tbc", conv_tbc, [Case(X(5, 2, 3), X(2, 3, 4), X(4), 1)], WIDE),
    Op("mint.batch_norm_stats", inverse_deviation, [Case(BLOCK, 0.1)], WIDE),
    Op(
        "mint.batch_norm_elemt",
        lambda x, weight, bias, mean, invstd: ((x.swapaxes(1, 2) - mean) * invstd * weight + bias).swapaxes(1, 2),
        [Case(BLOCK, X(3), X(3), X(3), X(3))],
        WIDE,
    ),
    Op(
        "mint.batch_norm_gather_stats_with_counts",
        gathered_stats,
        [Case(X(1, 3), X(2, 3), X(2, 3, low=1), STATE, STATE, 0.25, 1e-3, np.array([3, 5]))],
        WIDE,
        call=lambda op, *args: (*op(*args), State(args[3:5])),
    ),
]

DRAWS = [
    Draw("mint.normal", Case(1, 2, SHAPE), stats.norm(1, 2), "float32", None, [Bad(ValueError, Case(0, -1, 2), "-1")]),
    Draw("mint.randint_like", Case(X(*SHAPE), 2, 6), stats.randint(2, 6), "float32", None),
    Draw("mint.randperm", Case(2500, dtype=ms.float32), stats.uniform(0, 2500), "float32", None),
    Draw("mint.bernoulli", Case(np.full(SHAPE, 0.25, np.float32)), stats.bernoulli(0.25), "float32", None),
    Draw("mint.multinomial", Case(np.array([1.0, 3.0]), 3000, True), stats.bernoulli(0.75), "int64", None),
    Draw("Tensor.uniform", Case(X(*SHAPE), 1, 3), stats.uniform(1, 2), "float32", None),
    Draw("Tensor.cauchy", Case(X(*SHAPE), 1, 2), stats.cauchy(1, 2), "float32", None),
    Draw("Tensor.log_normal", Case(X(*SHAPE), 0, 0.5), stats.lognorm(0.5), "float32", None),
]

TESTED_ELSEWHERE = {"mint.allclose", "mint.conv2d", "mint.empty_like", "mint.equal", "mint.item"}
