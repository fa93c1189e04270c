import pickle
from collections import Counter

import numpy as np
import pytest

import sorus as ms
from sorus.dataset import NumpySlicesDataset, config
from sorus.dataset import transforms as T

A = np.array
GRID = np.arange(12).reshape(3, 4)

CASES = [
    (T.OneHot(3), A(1, np.uint32), A([0, 1, 0], np.uint32)),
    (T.OneHot(3), A([[2], [-1]]), A([[0, 0, 1], [0, 0, 0]])),
    (T.OneHot(2, 0.5), A([1]), A([0.25, 0.75])),
    (T.Fill(3.7), A([1, 2]), A([3, 3])),
    (T.Fill("long"), A(["a", "b"]), A(["long", "long"])),
    (T.Slice(-1), GRID, GRID[2:]),
    (T.Slice([0, 2], [1, 3]), GRID, A([[1, 3], [9, 11]])),
    (T.Slice(..., slice(None, None, -2)), GRID, GRID[:, ::-2]),
    (T.Mask(T.Relational.GE, 2), A([1, 2, 3]), A([False, True, True])),
    (T.Mask(T.Relational.LT, "b", ms.float32), A(["a", "c"]), np.float32([1, 0])),
    (T.PadEnd([None, 2]), GRID, GRID[:, :2]),
    (T.PadEnd([2, 3], -1), np.int8([[1, 2]]), np.int8([[1, 2, -1], [-1, -1, -1]])),
    (T.PadEnd([3], "<pad>"), A(["a"]), A(["a", "<pad>", "<pad>"])),
    (T.Concatenate(0, A(["<s>"]), A(["."])), A(["ab"]), A(["<s>", "ab", "."])),
    (T.TypeCast(ms.string), A(["héllo"]), A(["héllo"])),
    (T.Compose([T.Duplicate(), T.Concatenate()]), A([1, 2]), A([1, 2, 1, 2])),
    (T.RandomApply([T.Compose([T.PadEnd([2]), T.OneHot(2)])], 1), A([1]), A([[0, 1], [1, 0]])),
    (T.RandomApply([T.Fill(0)], 0), A([1]), A([1])),
]


@pytest.mark.parametrize(("transform", "value", "expected"), CASES)
def test_directly_and_in_a_pipeline(transform, value, expected):
    (mapped,) = next(NumpySlicesDataset(value[None]).map(transform).create_tuple_iterator(output_numpy=True))
    for result in (mapped, pickle.loads(pickle.dumps(transform))(value)):
        assert result.dtype == expected.dtype or result.dtype.kind == expected.dtype.kind == "U"
        assert result.tolist() == expected.tolist()


def test_unique():
    values, places, counts = T.Unique()(A([[3, 1], [3, 2]]))
    assert (values.tolist(), places.tolist(), counts.tolist()) == ([3, 1, 2], [0, 1, 0, 2], [2, 1, 1])


@pytest.mark.parametrize("in_python", [False, True])
def test_random_combinations_do_not_depend_on_workers(in_python, workers, column):
    steps = [T.PadEnd([size], size) for size in (2, 3)]
    steps = [lambda x, step=step: step(x) for step in steps] if in_python else steps
    for transform, outcomes in [
        (T.RandomChoice(steps), {(0, 2): 100, (0, 3, 3): 100}),
        (T.RandomOrder(steps), {(0, 2, 3): 100, (0, 3): 100}),
        (T.RandomApply(steps, 0.25), {(0, 2, 3): 50, (0,): 150}),
    ]:
        data = NumpySlicesDataset(np.zeros((200, 1), int), shuffle=False)
        rows = column(data.map(transform, **workers))
        assert rows == column(data.map(transform, num_parallel_workers=1))
        assert Counter(map(tuple, rows)) == pytest.approx(outcomes, abs=25)


def test_direct_calls_follow_the_seed():
    def draws():
        config.set_seed(4)
        return [T.RandomChoice([T.Fill(n) for n in range(9)])(A(0)).item() for _ in range(9)]

    assert draws() == draws()
    assert len(set(draws())) > 2


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: T.OneHot(3)(3), RuntimeError, "label 3 is out of range for 3 classes"),
        (lambda: T.OneHot(3)(1.0), RuntimeError, "integers, but got Float64"),
        (lambda: T.OneHot(3, 2), ValueError, "smoothing_rate"),
        (lambda: T.Fill("a")(A([1])), RuntimeError, "'a' and int64"),
        (lambda: T.Slice(5)(GRID), RuntimeError, "5 is out of bounds for axis 0, of size 3"),
        (lambda: T.Slice(0, 0, 0)(GRID), RuntimeError, r"3 slices.*\(3, 4\)"),
        (lambda: T.Slice(1.5), TypeError, "1.5"),
        (lambda: T.PadEnd([2])(GRID), RuntimeError, r"1 sizes.*\(3, 4\)"),
        (lambda: T.PadEnd([2], 0)(A(["a"])), RuntimeError, "numeric and string"),
        (lambda: T.Concatenate(0, A([1.0]))(A([1])), RuntimeError, "float64, int64"),
        (lambda: T.Concatenate()(GRID), RuntimeError, r"1D.*\(3, 4\)"),
        (lambda: T.Duplicate()(1, 2), RuntimeError, "one column, but got 2"),
        (lambda: T.TypeCast(ms.string)([1]), RuntimeError, "cannot be cast to strings"),
        (lambda: T.RandomChoice([1]), TypeError, "callable"),
        (lambda: T.Plugin("lib.so", "decode"), NotImplementedError, "'Plugin'"),
    ],
)
def test_bad_input(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
