import numpy as np
from scipy import stats

import sorus as ms

from ..table import LARGE, Bad, Case, Draw, X

SHAPE = (61, 67)
WEIGHTS = np.array([1, 0, 4, 2, 3, 0], np.float32)
BY_WEIGHT = stats.rv_discrete(values=(range(6), WEIGHTS.astype(float) / 10))
KEPT = stats.rv_discrete(values=([0, 4], [0.75, 0.25]))
ONES = np.ones(SHAPE, np.float32)


def kept_values(op, x, **settings):
    values, kept = op(**settings)(x)
    np.testing.assert_array_equal(values.asnumpy(), 4 * kept.asnumpy())
    return values


def ranks(op, n, **options):
    order = op(n, **options)
    assert sorted(order.tolist()) == list(range(n))
    return order % 8


DRAWS = [
    Draw(
        "rand",
        Case(*LARGE),
        stats.uniform(),
        "float32",
        errors=[
            Bad(ValueError, Case(-2), "-2"),
            Bad(ValueError, Case(2, seed=-1), "-1"),
            Bad(TypeError, Case(2, dtype=ms.int32), "Int32"),
        ],
    ),
    Draw("randn", Case(LARGE), stats.norm(), "float32"),
    Draw("rand_like", Case(X(*SHAPE), dtype=ms.float64), stats.uniform(), "float64"),
    Draw("randn_like", Case(X(*SHAPE), dtype=ms.float64), stats.norm(), "float64"),
    Draw(
        "randint",
        Case(-3, 8, SHAPE),
        stats.randint(-3, 8),
        "int64",
        errors=[Bad(ValueError, Case(5, 5, (2,)), "5"), Bad(ValueError, Case(0, 300, (2,), dtype=ms.int8), "300")],
    ),
    Draw("standard_normal", Case(SHAPE), stats.norm(), "float32"),
    Draw("normal", Case((67,), np.full((61, 1), 2, np.float32), 3.0), stats.norm(2, 3), "float32"),
    Draw("uniform", Case(SHAPE, np.array(-1, np.float32), np.array(3, np.float32)), stats.uniform(-1, 4), "float32"),
    Draw(
        "bernoulli",
        Case(X(*SHAPE), 0.2),
        stats.bernoulli(0.2),
        "float32",
        errors=[Bad(ValueError, Case(X(2), 1.5), "1.5")],
    ),
    Draw("randperm", Case(4000), stats.randint(0, 8), "int64", call=ranks, errors=[Bad(ValueError, Case(-1), "-1")]),
    Draw(
        "multinomial",
        Case(np.tile(WEIGHTS, (3, 1)), 1500),
        BY_WEIGHT,
        "int32",
        errors=[Bad(ValueError, Case(-WEIGHTS, 1), "-1"), Bad(ValueError, Case(WEIGHTS, 5, False), "5")],
    ),
    Draw(
        "dropout",
        Case(np.ones(LARGE, np.float32), 0.75),
        KEPT,
        "float32",
        errors=[Bad(ValueError, Case(X(2), 1.5), "1.5")],
    ),
    Draw("Dropout", Case(ONES, keep_prob=0.25), KEPT, "float32", "Seed0", call=kept_values),
    Draw("StandardNormal", Case(SHAPE), stats.norm(), "float32"),
    Draw("UniformReal", Case(SHAPE), stats.uniform(), "float32", "seed2"),
    Draw("UniformInt", Case(SHAPE, np.array(2, np.int32), np.array(9, np.int32)), stats.randint(2, 9), "int32"),
    Draw(
        "mint.rand",
        Case(*SHAPE, dtype=ms.float16),
        stats.uniform(),
        "float16",
        None,
        [Bad(TypeError, Case(2, generator=1), "generator")],
    ),
    Draw("mint.randn", Case(*SHAPE, dtype=ms.bfloat16), stats.norm(), "bfloat16", None),
    Draw("mint.randint", Case(5, SHAPE, dtype=ms.uint8), stats.randint(0, 5), "uint8", None),
    Draw("mint.rand_like", Case(X(*SHAPE)), stats.uniform(), "float32", None),
    Draw("mint.randn_like", Case(X(*SHAPE)), stats.norm(), "float32", None),
    Draw("Tensor.normal_", Case(X(*SHAPE), 1, 2), stats.norm(1, 2), "float32", None),
    Draw("Tensor.uniform_", Case(X(*SHAPE), 1, 3), stats.uniform(1, 2), "float32", None),
]
