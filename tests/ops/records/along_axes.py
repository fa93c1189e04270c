import numpy as np
from scipy import special

import sorus as ms

from ..table import COMPLEX, EVERY, FLOATS, LARGE, NUMBERS, ORDERED, REALS, Bad, Case, Op, X, mask, same_dtype

NEAR_ONE = {"low": 0.999, "high": 1.001}
BAD_AXIS = Bad(ValueError, Case(X(2, 3), 5), "5")
EMPTY_AXIS = Bad(ValueError, Case(X(2, 0), 1), "0")
WITH_NAN = np.array([[1, np.nan, 3, np.nan], [np.inf, 2, -np.inf, 2]], np.float32)
TIES = np.array([[2, 1, 2, 1, 2], [0, 0, 0, 0, 0]], np.int32)


def over_axes(function):
    """Reads an empty tuple as all axes."""
    return lambda x, axis=None, keep_dims=False: np.asarray(
        function(x, axis=None if axis == () else axis, keepdims=keep_dims)
    )


def widened(function):
    return lambda x, **options: function(
        x.astype(np.int64) if x.dtype.kind in "biu" and x.dtype != np.uint64 else x, **options
    )


def reductions(*, empty=True, keep=True):
    cases = [Case(X(3, 4)), Case(X(2, 3, 19), -1), Case(X(2, 17, 3), 1), Case(X(2, 3), ()), Case(X()), Case(X(0, 3), 1)]
    if keep:
        cases += [Case(X(2, 3, 2, 2), (0, 2), True), Case(X(2, 5, 3, 2), (2, 3), True), Case(X(3, 1), 1, True)]
        cases += [Case(X(*LARGE, low=-1), axis) for axis in (None, 0, 1, 2, (0, 2))]
    return cases + ([Case(X(0, 3), 0)] if empty else [])


def reducing_class(name, function, dtypes, **options):
    cases = [Case(X(3, 4)), Case(X(2, 3, 4), (0, 2), keep_dims=True), Case(X(2, 3), -1)]
    return Op(name, same_dtype(over_axes(function)), cases, dtypes, errors=[BAD_AXIS], **options)


def with_positions(extreme, position):
    def reference(x, axis=None, keep_dims=False, initial=None, where=True):
        x = (
            x
            if initial is None
            else extreme([np.where(where, x, initial), np.full_like(x, initial)], axis=0).astype(x.dtype)
        )
        if axis is None:
            return extreme(x), np.int64(0)
        return extreme(x, axis, keepdims=keep_dims), position(x, axis, keepdims=keep_dims)

    return reference


def sort(x, axis=-1, descending=False):
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(-ranks if descending else ranks, axis, kind="stable")
    return np.take_along_axis(x, order, axis), order.astype(np.int32)


def topk(x, k, dim=-1, largest=True):
    return [each.take(range(k), dim) for each in sort(x, dim, largest)]


def unique(x):
    index_dtype = np.int64 if x.dtype == np.int64 else np.int32
    first_seen = list(dict.fromkeys(x.ravel().tolist()))
    places = [first_seen.index(each) for each in x.ravel().tolist()]
    return np.array(first_seen, x.dtype), np.array(places, index_dtype).reshape(x.shape)


def cumsum_class(x, axis, exclusive=False, reverse=False):
    totals = np.flip(np.cumsum(np.flip(x, axis), axis), axis) if reverse else np.cumsum(x, axis)
    return totals - x if exclusive else totals


def count_nonzero(x, axis=(), keep_dims=False, dtype=ms.int32):
    return over_axes(np.count_nonzero)(x, axis, keep_dims).astype(ms.dtype_to_nptype(dtype))


def spread(function):
    return lambda x, axis=None, ddof=0, keepdims=False: function(x, axis, ddof=ddof, keepdims=keepdims)


ALONG = [Case(X(3, 19), 1), Case(X(5, 3, 2), 0), Case(X(2, 4, 3), -2), Case(X(0, 3), 1)]
ALONG_LARGE = [Case(X(*LARGE), 1), Case(X(*LARGE), 2)]
POSITIONS = [
    *ALONG,
    *ALONG_LARGE,
    Case(X(3, 4)),
    Case(X(3, 4), 0, True),
    Case(TIES, 1),
    Case(WITH_NAN, 1),
    Case(X(*LARGE)),
]
EXTREMES = [*reductions(empty=False), Case(WITH_NAN, 1)]
BOUNDED = [Case(X(3, 4), 1, initial=1, where=mask(4))]
SPREADS = [
    Case(X(3, 4)),
    Case(X(2, 3, 19), -1, 1),
    Case(X(2, 5, 3), (0, 1), 0, True),
    Case(X(*LARGE, low=100, high=101), (1, 2)),
]
SORTS = [
    Case(X(3, 19)),
    Case(X(5, 3), axis=0, descending=True),
    Case(X(0, 3)),
    Case(TIES),
    Case(TIES, descending=True),
    Case(WITH_NAN),
    Case(WITH_NAN, descending=True),
    Case(X(*LARGE), axis=1),
]
BY_AXIS = [Case(X(3, 4)), Case(X(3, 4), axis=1, keep_dims=True)]
SOFTMAXES = [
    Case(X(3, 19)),
    Case(X(5, 3, 2), axis=0),
    Case(X(2, 4, 3, low=-900, high=900), axis=1),
    Case(X(0, 3)),
    Case(X(3, 1)),
    Case(X(*LARGE)),
    Case(X(*LARGE), axis=1),
    Case(np.array([-np.inf, 1, 2], np.float32)),
]
TOO_FAR = Bad(ValueError, Case(X(2, 3), axis=5), "5")

OPS = [
    Op(
        "sum",
        over_axes(widened(np.sum)),
        reductions(),
        EVERY,
        ["Tensor.sum"],
        errors=[BAD_AXIS, Bad(ValueError, Case(X(2, 3), (1, 1)), "1")],
    ),
    Op(
        "prod",
        over_axes(widened(np.prod)),
        [*reductions(keep=False), Case(X(*LARGE, **NEAR_ONE), 1), Case(X(2, 3, 2), (0, 2), True)],
        NUMBERS,
        ["Tensor.prod"],
        errors=[BAD_AXIS],
    ),
    Op(
        "mean",
        same_dtype(over_axes(np.mean)),
        reductions(empty=False),
        NUMBERS,
        ["Tensor.mean", "mint.mean"],
        errors=[BAD_AXIS],
    ),
    Op(
        "amax",
        over_axes(np.max),
        EXTREMES,
        ORDERED,
        ["Tensor.amax"],
        errors=[BAD_AXIS, EMPTY_AXIS, Bad(ValueError, Case(X(2), where=mask(2)), "initial")],
    ),
    Op("amin", over_axes(np.min), EXTREMES, ORDERED, ["Tensor.amin"], errors=[BAD_AXIS, EMPTY_AXIS]),
    Op("all", over_axes(np.all), reductions(), ORDERED, ["Tensor.all"], False, [BAD_AXIS]),
    Op("any", over_axes(np.any), reductions(), ORDERED, ["Tensor.any"], False, [BAD_AXIS]),
    Op("reduce_sum", same_dtype(over_axes(np.sum)), reductions(keep=False), NUMBERS),
    Op("reduce_mean", over_axes(np.mean), reductions(keep=False, empty=False)),
    Op("reduce_max", over_axes(np.max), reductions(keep=False, empty=False)),
    Op("reduce_min", over_axes(np.min), reductions(keep=False, empty=False)),
    reducing_class("ReduceSum", np.sum, NUMBERS),
    reducing_class("ReduceMean", np.mean, NUMBERS),
    reducing_class("ReduceProd", np.prod, NUMBERS),
    reducing_class("ReduceMax", np.max, REALS),
    reducing_class("ReduceMin", np.min, REALS),
    reducing_class("ReduceAll", np.all, ("bool",), differentiable=False),
    reducing_class("ReduceAny", np.any, ("bool",), differentiable=False),
    Op(
        "count_nonzero",
        count_nonzero,
        [*reductions(keep=False), Case(X(4), (), True, ms.float32)],
        EVERY,
        differentiable=False,
    ),
    Op(
        "logsumexp",
        over_axes(special.logsumexp),
        [
            *ALONG[:3],
            *ALONG_LARGE,
            Case(X(2, 3, low=-900, high=900), (0, 1), True),
            Case(np.array([[-np.inf, -np.inf], [np.inf, 1]], np.float32), 1),
        ],
        also=["Tensor.logsumexp"],
        errors=[BAD_AXIS],
    ),
    Op("var", spread(np.var), SPREADS, FLOATS + COMPLEX, ["Tensor.var"], errors=[BAD_AXIS]),
    Op("std", spread(np.std), SPREADS, FLOATS + COMPLEX, ["Tensor.std"], errors=[BAD_AXIS]),
    Op(
        "cumsum",
        same_dtype(np.cumsum),
        [*ALONG, Case(X(3, 0), 1), Case(X(*LARGE, low=0), 1)],
        NUMBERS,
        ["Tensor.cumsum"],
        errors=[BAD_AXIS],
    ),
    Op(
        "cumprod",
        same_dtype(np.cumprod),
        [*ALONG[1:], Case(X(3, 19, low=0.5, high=1.5), 1), Case(X(*LARGE, **NEAR_ONE), 2)],
        NUMBERS,
        ["Tensor.cumprod"],
        errors=[BAD_AXIS],
    ),
    Op(
        "CumSum",
        same_dtype(cumsum_class),
        [Case(X(3, 4), 1, exclusive=a, reverse=b) for a in (False, True) for b in (False, True)],
        REALS,
    ),
    Op(
        "norm",
        lambda x, ord=None, dim=None, keepdim=False: np.linalg.norm(x, ord, dim, keepdim),
        [
            Case(X(2, 3, 4)),
            Case(X(3, 4), None, 1, True),
            *(Case(X(3, 4), order, 0) for order in (0, 1, 2, 3, np.inf, -np.inf)),
            *(Case(X(3, 4), order) for order in ("fro", 1, -1, np.inf)),
            Case(X(2, 3, 4), 1, (2, 0), True),
        ],
        NUMBERS,
        ["Tensor.norm"],
        errors=[
            Bad(ValueError, Case(X(2, 2, 2), 1), "(2, 2, 2)"),
        ],
    ),
    Op(
        "L2Normalize",
        lambda x, axis=0, epsilon=1e-4: x / np.sqrt(np.maximum((x * x).sum(axis, keepdims=True), epsilon)),
        [Case(X(3, 4)), Case(X(3, 4), axis=1, epsilon=100.0)],
    ),
    Op("max", with_positions(np.max, np.argmax), POSITIONS + BOUNDED, REALS, errors=[BAD_AXIS, EMPTY_AXIS]),
    Op("min", with_positions(np.min, np.argmin), POSITIONS + BOUNDED, REALS, errors=[BAD_AXIS, EMPTY_AXIS]),
    Op(
        "ArgMaxWithValue",
        lambda x, axis=0, **options: with_positions(np.max, np.argmax)(x, axis, **options)[::-1],
        BY_AXIS,
        REALS,
    ),
    Op(
        "ArgMinWithValue",
        lambda x, axis=0, **options: with_positions(np.min, np.argmin)(x, axis, **options)[::-1],
        BY_AXIS,
        REALS,
    ),
    Op("argmax", over_axes(np.argmax), POSITIONS, ORDERED, ["Tensor.argmax"], False, [BAD_AXIS, EMPTY_AXIS]),
    Op(
        "argmin",
        lambda *args: over_axes(np.argmin)(*args).astype(np.int32),
        POSITIONS,
        ORDERED,
        ["Tensor.argmin"],
        False,
        [BAD_AXIS],
    ),
    Op(
        "Argmax",
        lambda x, axis=-1: x.argmax(axis).astype(np.int32),
        [Case(X(3, 4)), Case(X(3, 4), axis=0)],
        REALS,
        differentiable=False,
    ),
    Op(
        "Argmin",
        lambda x, axis=-1: x.argmin(axis).astype(np.int32),
        [Case(X(3, 4)), Case(X(3, 4), axis=0)],
        REALS,
        differentiable=False,
    ),
    Op("sort", sort, SORTS, ORDERED, ["Sort", "Tensor.sort"], errors=[TOO_FAR]),
    Op("argsort", lambda *args, **options: sort(*args, **options)[1], SORTS[:5], REALS, ["Tensor.argsort"], False),
    Op(
        "topk",
        topk,
        [
            Case(X(3, 19), 4),
            Case(X(5, 3), 5, 0, False),
            Case(X(3), 0),
            Case(TIES, 4),
            Case(WITH_NAN, 3),
            Case(X(*LARGE), 3, 1),
        ],
        REALS,
        ["Tensor.topk"],
        errors=[Bad(ValueError, Case(X(3), 4), "3", "4"), Bad(ValueError, Case(X(3), -1), "-1")],
    ),
    Op("top_k", topk, [Case(X(3, 5), 2)], REALS, ["TopK"]),
    Op("unique", unique, [Case(X(19)), Case(TIES), Case(X(0))], REALS, ["Unique"], False),
    Op(
        "softmax",
        lambda x, axis=-1: special.softmax(x, axis),
        SOFTMAXES,
        also=["Softmax", "Tensor.softmax"],
        errors=[TOO_FAR],
    ),
    Op(
        "log_softmax", lambda x, axis=-1: special.log_softmax(x, axis), SOFTMAXES, also=["LogSoftmax"], errors=[TOO_FAR]
    ),
]
