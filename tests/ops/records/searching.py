"""Searching, counting, order statistics and scans."""

import itertools

import numpy as np
from scipy import integrate

import sorus as ms

from ..table import FLOATS, ORDERED, REALS, Bad, Case, Op, X, same_dtype

I32 = np.int32
FEW = ("int32", *FLOATS)
ASCENDING = np.array([[-2, -1, -1, 0, 2], [0, 0, 1, 2, 3]], np.float32)
REPEATS = np.array([[1, 1, 2], [1, 1, 2], [2, 2, 1]], I32)
GAPS = np.array([[1, np.nan, 4, 2], [np.nan] * 4, [3, 1, 0, 2]], np.float32)
SCORES = np.array([[1, 2, 2], [np.nan, 1, 2], [1, 2, 3], [3, 2, 1]], np.float32)


def search(rows, values, out_int32=False, right=False, side=None, sorter=None):
    side = side or ("right" if right else "left")
    if rows.ndim == 1:
        found = np.searchsorted(rows, values, side, sorter)
    else:
        found = [np.searchsorted(row, each, side) for row, each in zip(rows, values, strict=True)]
    return np.asarray(found, I32 if out_int32 else np.int64)


def histc(x, bins=100, min=0.0, max=0.0):
    return np.histogram(x, bins, None if min == max else (min, max))[0].astype(x.dtype)


def unique_consecutive(x, return_inverse=False, return_counts=False, dim=None):
    entries = x.ravel() if dim is None else np.moveaxis(x, dim, 0)
    counts = np.array([len(list(run)) for _, run in itertools.groupby(entries.tolist())], np.int64)
    kept = np.take(x, np.cumsum(counts) - counts, dim)
    places = np.repeat(np.arange(len(counts)), counts).reshape(x.shape if dim is None else -1)
    return (kept, *[places] * return_inverse, *[counts] * return_counts) if return_inverse or return_counts else kept


def median(x, axis=-1, keepdims=False, skip_nan=False):
    numbers = (x == x).sum(axis, keepdims=True)
    middle = np.where(skip_nan | (numbers == x.shape[axis]), np.maximum(numbers - 1, 0) // 2, numbers)
    positions = np.take_along_axis(np.argsort(x, axis, "stable"), middle, axis)
    return tuple(
        each if keepdims else each.squeeze(axis) for each in (np.take_along_axis(x, positions, axis), positions)
    )


def quantile(x, q, axis=None, keepdims=False):
    return np.quantile(x, q, axis, keepdims=keepdims).astype(x.dtype)


def running(extreme, dtype):
    def reference(x, axis):
        values = extreme.accumulate(x, axis)
        steps = np.indices(x.shape)[axis]
        return values, np.maximum.accumulate(np.where((x == values) | (x != x), steps, 0), axis).astype(dtype)

    return reference


def scan(merge, first):
    def reference(x, axis, exclusive=False, reverse=False):
        rows = np.moveaxis(x, int(axis), 0)[:: -1 if reverse else 1]
        totals = merge.accumulate(rows).astype(x.dtype)
        if exclusive:
            totals = np.concatenate([np.full_like(rows[:1], first), totals[:-1]])
        return np.moveaxis(totals[:: -1 if reverse else 1], 0, int(axis))

    return reference


def with_mean(spread):
    return lambda x, axis=None, ddof=0, keepdims=False: (
        spread(x, axis, ddof=ddof, keepdims=keepdims),
        x.mean(axis, keepdims=keepdims),
    )


def counting(name, reference, cases, dtypes=("float32",), **options):
    return Op(name, reference, cases, dtypes, differentiable=False, **options)


RUNNING = [Case(X(3, 4), 0), Case(X(2, 5), -1), Case(REPEATS, 1), Case(GAPS, 1), Case(X(0, 2), 0)]
MEDIANS = [Case(X(3, 4)), Case(X(5, 2), 0, True), Case(REPEATS), Case(GAPS), Case(X(2, 700))]
SPREADS = [Case(X(3, 4)), Case(X(2, 3, 4), (0, 2), True, True)]
TARGETS = np.array([1, 2, 5, 1], I32)

SEARCHES = [
    counting(
        "searchsorted",
        search,
        [
            Case(ASCENDING, X(2, 70)),
            Case(ASCENDING[0], X(2, 3), side="right", out_int32=True),
            Case(GAPS[0], GAPS, sorter=np.argsort(GAPS[0])),
            Case(np.sort(GAPS), GAPS, right=True),
            Case(np.arange(4), 1.5),
            Case(X(0), X(2)),
        ],
        FEW,
        errors=[
            Bad(ValueError, Case(X(2, 3), X(3, 3)), "(2, 3)"),
            Bad(ValueError, Case(X(1), X(1), side="left", right=True)),
        ],
    ),
    counting(
        "SearchSorted",
        lambda rows, values, **_: search(rows, values, True, True),
        [Case(ASCENDING, X(2, 3), dtype=ms.int32, right=True)],
    ),
    counting("LowerBound", lambda rows, values: search(rows, values, True), [Case(ASCENDING, ASCENDING)]),
    counting("UpperBound", lambda rows, values: search(rows, values, True, True), [Case(ASCENDING, ASCENDING)]),
    counting(
        "bucketize",
        lambda x, edges, right=False: search(np.array(edges), x, True, right),
        [Case(X(3, 4), [-1.0, 0.5, 2.0]), Case(X(9), [0, 1], right=True)],
        REALS,
        errors=[Bad(ValueError, Case(X(2), [2, 1]), "[2, 1]")],
    ),
    counting(
        "Bucketize",
        lambda x, boundaries: search(np.array(boundaries), x, True, True),
        [Case(ASCENDING, boundaries=[0.0, 2.0])],
    ),
    Op(
        "bincount",
        lambda x, weights=None, minlength=0: np.bincount(x, weights, minlength).astype(
            np.float32 if weights is None else weights.dtype
        ),
        [Case(TARGETS, X(4), 8), Case(TARGETS), Case(TARGETS[:0])],
        ("float32", "float64"),
        errors=[Bad(ValueError, Case(-TARGETS), "-5"), Bad(TypeError, Case(X(2)), "integer")],
    ),
    Op(
        "Bincount",
        lambda x, size, weights: np.bincount(x, weights if weights.size else None)[:size].astype(weights.dtype),
        [Case(TARGETS, np.array(3), X(4)), Case(TARGETS, np.array(3), X(0))],
    ),
    counting(
        "histc",
        histc,
        [Case(X(5, 9), 4), Case(X(40), 4, -2, 2), Case(GAPS, 4, 0, 4)],
        ("int32", "float32", "float64"),
        errors=[Bad(ValueError, Case(X(2), 3, 2, 1), "[2, 1]")],
    ),
    counting("Histogram", histc, [Case(X(40), bins=3, min=-1.0, max=2.0)]),
    counting(
        "HistogramFixedWidth",
        lambda x, ends, nbins: histc(x.clip(*ends), nbins, *ends).astype(I32),
        [Case(X(40), np.float32([-2, 2]), nbins=4)],
        FEW,
    ),
    counting("EqualCount", lambda x, y: np.array([(x == y).sum()], x.dtype), [Case(REPEATS, REPEATS.T)]),
    counting(
        "CountNonZero",
        lambda x, dims=None: np.asarray(np.count_nonzero(x, dims)),
        [Case(ASCENDING), Case(ASCENDING, dims=(1,))],
    ),
    Op(
        "unique_consecutive",
        unique_consecutive,
        [
            Case(X(4)),
            Case(REPEATS, True, True),
            Case(REPEATS, False, True, 0),
            Case(REPEATS, True, False, -1),
            Case(X(0), True, True),
        ],
    ),
    counting("UniqueConsecutive", unique_consecutive, [Case(REPEATS, return_inverse=True, return_counts=True, dim=1)]),
    counting(
        "unique_with_pad",
        lambda *_: (np.array([1, 2, 5, 9], I32), np.array([0, 1, 2, 0], I32)),
        [Case(TARGETS, 9)],
        also=["UniqueWithPad"],
    ),
    counting(
        "ListDiff",
        lambda x, y: (x[~np.isin(x, y)], np.flatnonzero(~np.isin(x, y)).astype(I32)),
        [Case(X(9), X(3)), Case(GAPS[0], GAPS[1])],
        FEW,
    ),
    counting("intopk", lambda *_: np.array([True, False, False, False]), [Case(SCORES, TARGETS, 1)]),
    counting("InTopK", lambda *_, k: np.array([True, False, False, True]), [Case(SCORES, TARGETS, k=2)]),
]

SUMMARIES = [
    Op("median", median, MEDIANS, ORDERED, errors=[Bad(ValueError, Case(X(2, 0)), "(2, 0)")]),
    Op("nanmedian", lambda *args: median(*args, skip_nan=True), MEDIANS[:4], FEW),
    Op(
        "Median",
        lambda x, global_median=False: (median(x.ravel())[0], np.int64(0)) if global_median else median(x, 0),
        [Case(X(4, 2)), Case(X(3, 2), global_median=True)],
    ),
    Op(
        "NthElement",
        lambda x, n, reverse=False: np.sort(x)[..., ~n if reverse else n],
        [Case(X(2, 5), 1), Case(X(4), np.array(1), reverse=True)],
        errors=[Bad(ValueError, Case(X(2), 2), "2")],
    ),
    Op(
        "quantile",
        quantile,
        [
            Case(X(3, 4), 0.3),
            Case(X(4, 3), np.array([0, 0.4, 1]), 0, True),
            Case(X(5), X(2, low=0.1, high=0.9)),
            Case(GAPS, 0.5, 1),
        ],
        errors=[Bad(ValueError, Case(X(2), 1.5), "1.5")],
    ),
    Op("nanquantile", same_dtype(np.nanquantile), [Case(X(3, 4), 0.3, -1), Case(GAPS[::2], np.array([0.2, 1]), 1)]),
    Op(
        "Quantile",
        lambda x, q, dim, keep_dims: quantile(x, q, dim, keep_dims),
        [Case(X(3, 4), 0.7, dim=1, keep_dims=True)],
    ),
    Op("nansum", same_dtype(np.nansum), [Case(X(2, 3)), Case(GAPS, 1)], FEW),
    Op("nanmean", lambda x, axis=None: np.nanmean(x, axis), [Case(X(2, 3)), Case(GAPS, 0)], FEW),
    Op("var_mean", with_mean(np.var), SPREADS),
    Op("std_mean", with_mean(np.std), SPREADS),
    Op("ReduceStd", lambda x, axis=None: with_mean(np.std)(x, axis, 1), [Case(X(3, 4)), Case(X(3, 4), axis=1)]),
    Op("SquareSumAll", lambda x, y: ((x * x).sum(), (y * y).sum()), [Case(X(2, 3), X(2, 3))]),
    Op(
        "aminmax",
        lambda x, axis=0, keepdims=False: tuple(each.reduce(x, axis, keepdims=keepdims) for each in (np.fmin, np.fmax)),
        [Case(X(3, 4)), Case(X(3, 4), axis=None, keepdims=True), Case(GAPS, axis=1)],
        FEW,
    ),
    Op("msort", lambda x: np.sort(x, 0), [Case(X(3, 4))], FEW),
    Op("cummax", running(np.maximum, np.int64), RUNNING, ORDERED),
    Op("cummin", running(np.minimum, I32), RUNNING, ORDERED),
    Op("Cummax", running(np.maximum, np.int64), [Case(X(2, 4), axis=1)]),
    Op("Cummin", running(np.minimum, I32), [Case(X(2, 4), axis=1)]),
    Op(
        "logcumsumexp",
        scan(np.logaddexp, None),
        [Case(X(3, 4), 0), Case(X(2, 6, low=-200, high=200), -1), Case(X(0), 0)],
    ),
    Op("CumulativeLogsumexp", scan(np.logaddexp, None), [Case(X(3, 4), np.array(1), reverse=True)]),
    Op("CumProd", scan(np.multiply, 1), [Case(X(2, 4), 1), Case(X(3, 2), 0, exclusive=True, reverse=True)], FEW),
    Op(
        "diff",
        np.diff,
        [Case(X(2, 4)), Case(X(4, 2), 2, 0), Case(X(2, 3), 1, 1, X(), X(2, 2)), Case(X(2), 3)],
        ("bool", *FEW),
    ),
    Op(
        "trapz",
        lambda y, x=None, dx=1.0, dim=-1: integrate.trapezoid(y, x, dx, dim),
        [Case(X(2, 4), dx=0.5), Case(X(3, 2), X(3), dim=0), Case(X(2, 3), X(2, 3))],
        errors=[Bad(ValueError, Case(X(3), X(2)), "(2,)")],
    ),
]

OPS = [*SEARCHES, *SUMMARIES]
