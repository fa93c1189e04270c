import numpy as np
from scipy import stats

import sorus as ms

from ..table import Bad, Case, Draw, X

SHAPE = (61, 67)
WEIGHTS = np.array([1, 0, 4, 2, 3, 0], np.float32)
BY_WEIGHT = stats.rv_discrete(values=(range(6), WEIGHTS.astype(float) / 10))
LOGITS = np.where(WEIGHTS > 0, np.log(np.maximum(WEIGHTS, 1)), -np.inf).astype(np.float32)[None]
KEPT = stats.rv_discrete(values=([0, 4], [0.75, 0.25]))
EIGHTHS = stats.randint(0, 8)
ZIPF = stats.rv_discrete(values=(range(9), np.diff(np.log(np.arange(1, 11))) / np.log(10)))
CLASSES = np.array([[1], [3]])


def number(value):
    return np.array(value, np.float32)


def called(op, *args, **keywords):
    return op(**keywords)(*args) if isinstance(op, type) else op(*args, **keywords)


def first(op, *args, **keywords):
    return called(op, *args, **keywords)[0]


def ranks(op, *args, **keywords):
    order = called(op, *args, **keywords)
    assert sorted(order.tolist()) == list(range(4000))
    return order % 8


def chosen_ranks(op, mask, **keywords):
    return ranks(lambda: first(op, mask, **keywords)[:, 0])


def channels(op, x, **keywords):
    values = called(op, x, **keywords)
    if isinstance(values, tuple):
        values, kept = values
        np.testing.assert_array_equal(values.asnumpy(), 4 * kept.asnumpy())
    rows = values.reshape(61 * 67, -1)
    assert (rows == rows[:, :1]).all()
    return rows[:, 0]


def masked(op, shape, **seeds):
    mask = op(**seeds)(shape, ms.Tensor(0.25))
    assert (mask.shape, mask.dtype) == ((512,), ms.uint8)
    return ms.ops.DropoutDoMask()(ms.ops.ones(shape), mask, ms.Tensor(0.25))


def winners(op, logits):
    return op(logits, 0.5, hard=True).argmax(-1)


def ones(spatial):
    return np.ones((*SHAPE, *[2] * spatial), np.float32)


DRAWS = [
    Draw("randint_like", Case(np.zeros(SHAPE, np.int16), 2, 6), stats.randint(2, 6), "int16"),
    Draw(
        "normal_", Case(X(*SHAPE), 1, 2), stats.norm(1, 2), "float32", None, [Bad(ValueError, Case(X(2), 0, -1), "-1")]
    ),
    Draw(
        "uniform_",
        Case(X(*SHAPE), 1, 3),
        stats.uniform(1, 2),
        "float32",
        None,
        [Bad(ValueError, Case(X(2), 3, 1), "3")],
    ),
    Draw(
        "random_",
        Case(X(*SHAPE), -2, 3),
        stats.randint(-2, 3),
        "float32",
        None,
        [Bad(ValueError, Case(X(2), 3, 3), "3")],
    ),
    Draw("bernoulli_", Case(X(*SHAPE), number(0.25)), stats.bernoulli(0.25), "float32", None),
    Draw(
        "exponential_",
        Case(X(*SHAPE), 4),
        stats.expon(0, 0.25),
        "float32",
        None,
        [Bad(ValueError, Case(X(2), -1), "-1")],
    ),
    Draw("Bernoulli", Case(X(*SHAPE), 0.2), stats.bernoulli(0.2), "float32"),
    Draw(
        "gamma",
        Case(SHAPE, number(2.5), number(3)),
        stats.gamma(2.5, 0, 3),
        "float32",
        errors=[Bad(ValueError, Case((2,), number(-4), number(1)), "-4")],
    ),
    Draw("Gamma", Case((67,), np.full((61, 1), 0.25, np.float32), number(1)), stats.gamma(0.25), "float32"),
    Draw("random_gamma", Case(np.array([61]), np.ones(67)), stats.gamma(1), "float64"),
    Draw("RandomGamma", Case(np.array(SHAPE), number(90)), stats.gamma(90), "float32"),
    Draw("standard_laplace", Case(SHAPE), stats.laplace(), "float32"),
    Draw("StandardLaplace", Case(SHAPE), stats.laplace(), "float32"),
    Draw("laplace", Case(SHAPE, number(1), number(3)), stats.laplace(1, 3), "float32"),
    Draw("Cauchy", Case(size=list(SHAPE), median=1.0, sigma=2.0), stats.cauchy(1, 2), "float32", None),
    Draw("LogNormalReverse", Case(X(*SHAPE), std=0.5), stats.lognorm(0.5, 0, np.e), "float32", None),
    Draw("TruncatedNormal", Case(np.array(SHAPE)), stats.truncnorm(-2, 2), "float32"),
    Draw(
        "ParameterizedTruncatedNormal",
        Case(SHAPE, number([1] * 61), number(2), number(0), number(9)),
        stats.truncnorm(-0.5, 4, 1, 2),
        "float32",
        errors=[Bad(ValueError, Case((2, 2), number(0), number(1), number(3), number(2)), "3")],
    ),
    Draw(
        "Multinomial",
        Case(WEIGHTS, 4000, dtype=ms.int64),
        BY_WEIGHT,
        "int64",
        errors=[Bad(ValueError, Case(0 * WEIGHTS, 1), "sum")],
    ),
    Draw("multinomial_with_replacement", Case(WEIGHTS, 0, 0, 4000, True), BY_WEIGHT, "int64", None),
    Draw(
        "MultinomialWithReplacement", Case(WEIGHTS, 0, 0, numsamples=4000, replacement=True), BY_WEIGHT, "int64", None
    ),
    Draw("random_categorical", Case(LOGITS, 4000), BY_WEIGHT, "int64"),
    Draw("RandomCategorical", Case(LOGITS, 4000, dtype=ms.int16), BY_WEIGHT, "int16", None),
    Draw("gumbel_softmax", Case(np.tile(LOGITS, (4000, 1))), BY_WEIGHT, "int64", None, call=winners),
    Draw(
        "rrelu",
        Case(-np.ones(SHAPE, np.float32), 1, 3),
        stats.uniform(-3, 2),
        "float32",
        None,
        [Bad(ValueError, Case(X(2), 3, 1), "3")],
    ),
    Draw("shuffle", Case(np.arange(4000)), EIGHTHS, "int64", call=ranks),
    Draw("RandomShuffle", Case(np.arange(4000)), EIGHTHS, "int64", call=ranks),
    Draw(
        "RandpermV2",
        Case(4000),
        EIGHTHS,
        "int64",
        call=ranks,
        errors=[Bad(ValueError, Case(300, dtype=ms.int8), "300")],
    ),
    Draw(
        "Randperm",
        Case(np.array([4000]), max_length=4000),
        EIGHTHS,
        "int32",
        None,
        [Bad(ValueError, Case(np.array([7])), "7")],
        ranks,
    ),
    Draw("choice_with_mask", Case(np.ones(4000, bool), count=4000), EIGHTHS, "int32", call=chosen_ranks),
    Draw("RandomChoiceWithMask", Case(np.ones(4000, bool), count=4000), EIGHTHS, "int32", call=chosen_ranks),
    *(
        Draw(
            f"dropout{n}d",
            Case(ones(n), p=0.75),
            KEPT,
            "float32",
            None,
            [Bad(ValueError, Case(X(2)), "(2,)")],
            channels,
        )
        for n in (1, 2, 3)
    ),
    *(Draw(f"Dropout{n}D", Case(ones(n), keep_prob=0.25), KEPT, "float32", None, call=channels) for n in (2, 3)),
    Draw("DropoutGenMask", Case(SHAPE), KEPT, "float32", "Seed0", call=masked),
    *(
        Draw(
            name,
            Case(CLASSES, num_true=1, num_sampled=4000, unique=False, range_max=9),
            law,
            "int64",
            call=first,
            errors=[Bad(ValueError, Case(CLASSES, num_true=1, num_sampled=7, unique=True, range_max=5), "7")],
        )
        for name, law in {
            "uniform_candidate_sampler": stats.randint(0, 9),
            "UniformCandidateSampler": stats.randint(0, 9),
            "log_uniform_candidate_sampler": ZIPF,
            "LogUniformCandidateSampler": ZIPF,
        }.items()
    ),
]

TESTED_ELSEWHERE = {"ComputeAccidentalHits", "DropoutDoMask", "Poisson", "RandomPoisson", "poisson", "random_poisson"}
