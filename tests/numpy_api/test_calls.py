"""The values, dtypes and gradients of every call in the table, against NumPy."""

import numpy as np
import pytest

import sorus as ms
import sorus.numpy as mnp

from .calls import CALLS

each_call = pytest.mark.parametrize("call", CALLS, ids=[call.name for call in CALLS])
NARROWED = {"float64": "float32", "int64": "int32", "complex128": "complex64"}
TESTED_ELSEWHERE = {"array_str", "promote_types", "rand", "randint", "randn", "result_type"}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")


def converted(convert, tree):
    if isinstance(tree, dict):
        return {key: converted(convert, value) for key, value in tree.items()}
    if isinstance(tree, (tuple, list)):
        return type(tree)(converted(convert, each) for each in tree)
    return convert(tree) if isinstance(tree, np.ndarray) else tree


def results(function, call, convert, first=None):
    def flat(tree):
        return [leaf for each in tree for leaf in flat(each)] if isinstance(tree, (tuple, list)) else [tree]

    args = converted(convert, call.args)
    return flat(function(*(args if first is None else (first, *args[1:])), **converted(convert, call.keywords)))


@each_call
def test_values_and_dtypes(call):
    expected = results(call.reference, call, np.copy)
    for actual, wanted in zip(results(getattr(mnp, call.name), call, ms.Tensor), expected, strict=True):
        if not isinstance(actual, ms.Tensor):
            assert actual == wanted
            continue
        wanted = np.asarray(wanted)
        assert actual.shape == wanted.shape
        assert actual.asnumpy().dtype == (call.gives or NARROWED.get(wanted.dtype.name, wanted.dtype))
        np.testing.assert_allclose(actual.asnumpy(), wanted, rtol=2e-5, atol=2e-5)


def is_differentiable(call):
    first = call.args[0]
    is_real = isinstance(first, np.ndarray) and first.dtype == np.float32 and first.size > 0
    return is_real and not np.isinf(first).any() and not call.name.startswith(("histogram", "setdiff1d"))


@pytest.mark.parametrize("call", list(filter(is_differentiable, CALLS)), ids=lambda call: call.name)
def test_gradients(call):
    def widened(array):
        return array.astype(np.float64 if array.dtype == np.float32 else array.dtype)

    def expected(x):
        parts = map(np.asarray, results(call.reference, call, widened, x))
        return sum(np.sin(part).sum() for part in parts if part.dtype.kind == "f")

    def actual(x):
        parts = results(getattr(mnp, call.name), call, lambda array: ms.Tensor(widened(array)), x)
        reals = [part for part in parts if isinstance(part, ms.Tensor) and part.dtype.is_floating_point]
        return sum((mnp.sin(part).sum() for part in reals), ms.Tensor(0.0))

    start = widened(call.args[0])
    direction = np.random.default_rng(0).normal(size=start.shape)
    slope = (expected(start + 1e-7 * direction) - expected(start - 1e-7 * direction)) / 2e-7
    assert (ms.grad(actual)(ms.Tensor(start)).asnumpy() * direction).sum() == pytest.approx(slope, rel=1e-3, abs=1e-4)


def test_every_function_is_called():
    own = {name for name in mnp.__all__ if callable(getattr(mnp, name))}
    assert own - TESTED_ELSEWHERE == {call.name for call in CALLS}
