"""Every formula of a distribution is checked against sums over its own density, and the densities against numbers."""

import copy
import math

import numpy as np
import pytest

import sorus as ms
from sorus.nn.probability import bijector as msb
from sorus.nn.probability import distribution as msd

# The family, its parameters, another member's, where the density lives, and the density at 1 (Beta: at 0.5).
CASES = [
    ("Normal", (1.0, 2.0), (0.5, 1.5), (-20, 20), 1 / math.sqrt(8 * math.pi)),
    ("Laplace", (1.0, 2.0), (0.5, 1.5), (-50, 50), 0.25),
    ("Logistic", (1.0, 2.0), None, (-50, 50), 0.125),
    ("StudentT", (9.0, 1.0, 2.0), None, (-100, 100), 0.1940175),
    ("Gumbel", (1.0, 2.0), (0.5, 2.5), (-8, 50), 0.5 / math.e),
    ("Uniform", (0.0, 1.5), (-1.0, 2.0), (0, 1.5), 1 / 1.5),
    ("Exponential", (2.0,), (0.5,), (0, 15), 2 / math.e**2),
    ("Gamma", (3.0, 2.0), (0.5, 1.5), (0, 20), 4 / math.e**2),
    ("Beta", (3.0, 2.0), (1.5, 2.5), (0, 1), 1.5),
    ("LogNormal", (0.0, 0.5), (0.5, 1.5), (0, 40), 2 / math.sqrt(2 * math.pi)),
    ("Bernoulli", (0.3,), (0.6,), 2, 0.3),
    ("Geometric", (0.3,), (0.6,), 80, 0.21),
    ("Poisson", (2.5,), (0.5,), 25, 2.5 * math.exp(-2.5)),
    ("Categorical", ([0.2, 0.3, 0.5],), ([0.6, 0.3, 0.1],), 3, 0.3),
]


def tensor(values):
    return ms.Tensor(values, ms.float32)


def close(actual, expected, tolerance=2e-3):
    np.testing.assert_allclose(actual.asnumpy(), expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(("name", "own", "other", "support", "density"), CASES, ids=[case[0] for case in CASES])
def test_formulas_agree_with_the_density(name, own, other, support, density):
    family = getattr(msd, name)
    d = family(*own)
    close(d.prob(tensor(0.5 if name == "Beta" else 1)), density, 1e-5)
    if isinstance(support, int):
        x, width = np.arange(support), 1
    else:
        width = (support[1] - support[0]) / 40000
        x = support[0] + width * (np.arange(40000) + 0.5)
    grid = tensor(x)
    logs = d.log_prob(grid).asnumpy().astype(np.float64)
    mass = np.exp(logs) * width
    mean, below = mass @ x, mass.cumsum()
    variance = mass @ (x - mean) ** 2
    close(d.cdf(grid), below)
    close(d.survival_function(grid), 1 - below)
    close(d.log_cdf(grid).exp() + d.log_survival(grid).exp(), 1)
    close(d.mean(), mean)
    close(d.sd(), variance**0.5)
    close(family(*other or own)("var", *map(tensor, own)), variance)
    if name != "Uniform":
        close(d.mode(), x[mass.argmax()], 1e-2)
    if name != "Poisson":
        close(d.entropy(), -mass @ logs)
    if other:
        close(d.kl_loss(name, *map(tensor, other)), mass @ (logs - family(*other).log_prob(grid).asnumpy()))
    ms.set_seed(0)
    draws = d.sample((50, 400))
    assert (draws.shape, draws.dtype) == ((50, 400), d.dtype)
    places = np.searchsorted(below, [0.1, 0.5, 0.9])
    np.testing.assert_allclose([(draws.asnumpy() <= x[at]).mean() for at in places], below[places], atol=0.015)


def test_half_normal():
    close(msd.HalfNormal(1.0, 2.0).prob(tensor([-1, 0.3, 2])), [0, 0.3752, 0.3521])


def test_cauchy():
    d = msd.Cauchy(1.0, 2.0)
    close(d.cdf(tensor([-1, 1, 3])), [0.25, 0.5, 0.75])
    close(d.prob(tensor(1)), 1 / (2 * math.pi))
    close(d.cross_entropy("Cauchy", tensor(1), tensor(1)), math.log(8 * math.pi * 9 / 8))
    ms.set_seed(0)
    np.testing.assert_allclose(np.quantile(d.sample((20000,)).asnumpy(), [0.25, 0.75]), [-1, 3], atol=0.15)
    with pytest.raises(ValueError, match="no mean"):
        d.mean()


def test_categorical_batches_and_a_policy_gradient():
    probs = tensor([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])
    d = msd.Categorical()
    assert d.sample((4,), probs).tolist() == [[1, 2]] * 4
    actions = ms.Tensor([1, 2])
    close(ms.grad(lambda p: d.log_prob(actions, p).sum())(probs), probs.asnumpy())
    assert ms.grad(lambda p: d.entropy(p).sum())(probs).isfinite().all()


def test_parameters_are_trained_through_samples(mode):
    d = copy.deepcopy(msd.Normal(ms.Parameter(tensor([1.0]), "mean"), 1.0))
    (gradient,) = ms.grad(lambda: d("sample", (5,)).sum(), None, d.trainable_params())()
    close(gradient, [5])


def test_a_seed_repeats_the_samples():
    runs = []
    for global_seed in (1, 2):
        ms.set_seed(global_seed)
        d = msd.TransformedDistribution(msb.Exp(), msd.Normal(0.0, 1.0), seed=7)
        runs.append([d.sample((3,)).tolist(), d.sample((3,)).tolist()])
    assert runs[0] == runs[1]
    assert runs[0][0] != runs[0][1]


@pytest.mark.parametrize(
    ("b", "image"),
    [
        (msb.Exp(), math.exp(0.5)),
        (msb.PowerTransform(0.5), 1.25**2),
        (msb.ScalarAffine(-2.0, 3.0), 2),
        (msb.Softplus(2.0), math.log1p(math.e) / 2),
        (msb.GumbelCDF(0.5, 2.0), 1 / math.e),
        (msb.Invert(msb.Exp()), math.log(0.5)),
    ],
)
def test_bijectors(b, image):
    x = tensor([0.5, 1.5])
    y = b("forward", x)
    close(y[0], image, 1e-5)
    close(b.inverse(y), x.asnumpy(), 1e-5)
    slopes = ms.grad(b.forward)(x).abs().log().asnumpy()
    close(b.forward_log_jacobian(x) + 0 * x, slopes, 1e-5)
    close(b.inverse_log_jacobian(y) + 0 * x, -slopes, 1e-5)


@pytest.mark.parametrize(
    ("b", "same"), [(msb.Exp(), msd.LogNormal(0.0, 1.0)), (msb.ScalarAffine(-2.0, 1.0), msd.Normal(1.0, 2.0))]
)
def test_transformed_distributions(b, same):
    d, x = b(msd.Normal(0.0, 1.0)), tensor([0.3, 2])
    for function in ("prob", "cdf", "log_cdf", "survival_function", "log_survival"):
        close(d(function, x), same(function, x).asnumpy(), 1e-5)


def test_a_subclass_gets_what_follows_from_its_formulas():
    class Ramp(msd.Distribution):
        def __init__(self, end):
            super().__init__(None, ms.float32, "Ramp", {"param_dict": {"end": end}})
            self._add_parameter(end, "end")

        def _cdf(self, value, end=None):
            return (value / self._check_param_type(end)) ** 2

    close(Ramp(2.0).log_survival(tensor(1)), math.log(0.75))
    close(Ramp(None).survival_function(tensor(1), end=tensor(4)), 15 / 16)
    with pytest.raises(NotImplementedError, match="Ramp has no 'mean'"):
        Ramp(2.0).mean()


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: msd.Normal(0.0, 0.0), ValueError, "For 'Normal', the 'sd' must be greater than 0"),
        (lambda: msd.Normal([0.0, 1.0], [1.0, 2.0, 3.0]), ValueError, "broadcast"),
        (lambda: msd.Normal(0.0, 1.0, dtype=ms.int32), TypeError, "dtype"),
        (lambda: msd.Normal().mean(), ValueError, "'mean' was given neither"),
        (lambda: msd.Normal(0.0, 1.0).prob(1.0), TypeError, "value"),
        (lambda: msd.Normal(0.0, 1.0).mean(rate=1.0), TypeError, "rate"),
        (lambda: msd.Normal(0.0, 1.0).sample(3), TypeError, "shape"),
        (lambda: msd.Normal(0.0, 1.0).kl_loss("Gamma", 1.0, 1.0), TypeError, "Gamma"),
        (lambda: msd.Uniform(1.0, 1.0), ValueError, "less than"),
        (lambda: msd.Bernoulli(1.0), ValueError, "probs"),
        (lambda: msd.Categorical([0.2, 0.3]), ValueError, "sum to 1"),
        (lambda: msb.PowerTransform(-1.0), ValueError, "power"),
        (lambda: msb.Exp().forward(ms.Tensor([1])), TypeError, "value"),
    ],
)
def test_mistakes(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
