"""Generators, and what the table's one case for each distribution does not reach."""

import numpy as np
import pytest
from scipy import stats

import sorus as ms
from sorus import _core, ops


@pytest.fixture(autouse=True)
def _seeded():
    ms.set_seed(0)


def test_a_generator_is_apart_from_the_process():
    generator = ms.Generator().manual_seed(-5)
    assert generator.initial_seed() == -5
    before, state = ms.get_rng_state(), generator.get_state()
    draws = [ops.normal_(ops.zeros(3), generator=generator).tolist() for _ in range(2)]
    assert draws[0] != draws[1]
    assert ms.get_rng_state().tolist() == before.tolist()
    generator.set_state(state)
    assert ops.normal_(ops.zeros(3), generator=generator).tolist() == draws[0]


def test_the_state_of_the_process_comes_back():
    assert ms.manual_seed(3) is ms.default_generator
    ops.rand(2)
    state, first = ms.get_rng_state(), ops.dropout(ops.ones(99)).tolist()
    assert ms.seed() == ms.initial_seed() != 3
    ms.set_rng_state(state)
    assert (ops.dropout(ops.ones(99)).tolist(), ms.initial_seed()) == (first, 3)


def test_bad_generators_are_refused():
    with pytest.raises(TypeError, match=r"'generator'.*7"):
        ops.uniform_(ops.zeros(2), generator=7)
    with pytest.raises(ValueError, match=r"\(2,\)"):
        ms.set_rng_state(ops.zeros(2))
    with pytest.raises(TypeError, match=r"1\.5"):
        ms.manual_seed(1.5)


@pytest.mark.parametrize("rate", [0.3, 9.5, 10, 75, 1e6])
@pytest.mark.parametrize("op", [ops.poisson, ops.Poisson(), ops.random_poisson, ops.RandomPoisson()])
def test_poisson(op, rate):
    values = op((20_000,), ms.Tensor(float(rate))).asnumpy()
    # Jitter within each step of the distribution function makes it exactly uniform.
    levels = stats.poisson.cdf(values, rate) - np.random.rand(values.size) * stats.poisson.pmf(values, rate)
    assert stats.kstest(levels, "uniform").pvalue > 1e-4


def test_the_axes_of_a_rate_come_last():
    draws = ops.random_poisson(ms.Tensor([3, 1]), ms.Tensor([0.0, 900.0]), dtype=ms.int32)
    assert (draws.shape, draws.dtype) == ((3, 1, 2), ms.int32)
    assert draws[..., 0].max() == 0 < draws[..., 1].min()


@pytest.mark.parametrize("bounds", [(-0.5, 0.7), (0, np.inf), (5, 5.2), (3, 9), (-np.inf, -30), (-np.inf, np.inf)])
def test_truncation_anywhere(bounds):
    draws = ops.ParameterizedTruncatedNormal()((1, 5000), *(ms.Tensor(np.float64(each)) for each in (0, 1, *bounds)))
    assert stats.kstest(draws.asnumpy()[0], stats.truncnorm(*bounds).cdf).pvalue > 1e-4


def test_draws_do_not_depend_on_the_threads():
    usual, runs = _core.kernel_threads(), []
    try:
        for count in (1, 3):
            _core.set_kernel_threads(count)
            ms.set_seed(1)
            runs.append((ops.gamma((9001,), 0.5, 1.0).tolist(), ops.multinomial(ops.ones((3, 9)), 3001).tolist()))
    finally:
        _core.set_kernel_threads(usual)
    assert runs[0] == runs[1]


@pytest.mark.parametrize("draw", [ops.shuffle, lambda x: ops.multinomial(x, 20), lambda x: ops.gamma((), x, 1.0)])
def test_each_mapped_example_draws_for_itself(draw):
    first, second = ms.vmap(draw)(ops.arange(1.0, 21.0).tile((2, 1))).tolist()
    assert first != second


@pytest.mark.parametrize(("dtype", "largest"), [(ms.bool_, 1), (ms.int8, 127), (ms.uint8, 255), (ms.bfloat16, 256)])
def test_random_fills_the_range_of_its_dtype(dtype, largest):
    values = ops.random_(ops.zeros(9000, dtype)).astype(ms.int64)
    assert (values.min().item(), values.max().item()) == (0, largest)


def test_fills_refuse_what_the_dtype_cannot_hold():
    with pytest.raises(ValueError, match="Float16"):
        ops.random_(ops.zeros(2, ms.float16), 0, 10**6)
    with pytest.raises(TypeError, match="Int32"):
        ops.normal_(ops.zeros(2, ms.int32))


def test_short_choices_are_padded():
    places, used = ops.choice_with_mask(ms.Tensor([[False, True], [True, False]]), 3)
    assert (sorted(places.tolist()[:2]), places.tolist()[2], used.tolist()) == ([[0, 1], [1, 0]], [0, 0], [1, 1, 0])
    assert ops.Randperm(3, -7)(ms.Tensor([1])).tolist() == [0, -7, -7]


def test_candidates_and_their_expected_counts():
    classes = ms.Tensor([[1], [3]])
    drawn, of_true, of_drawn = ops.uniform_candidate_sampler(classes, 1, 3, True, 5, remove_accidental_hits=True)
    assert (sorted(drawn.tolist()), of_true.shape, of_drawn.shape) == ([0, 2, 4], (2, 1), (3,))
    of_true = ops.log_uniform_candidate_sampler(classes, 1, 3, False, 5)[1]
    np.testing.assert_allclose(of_true.asnumpy(), 3 * np.log([[3 / 2], [5 / 4]]) / np.log(6), rtol=1e-6)


def test_accidental_hits():
    rows, places, weights = ops.ComputeAccidentalHits(2)(ms.Tensor([[7, 2], [9, 9], [5, 7]]), ms.Tensor([2, 7]))
    assert (rows.tolist(), places.tolist(), rows.dtype) == ([0, 0, 2], [1, 0, 1], ms.int32)
    assert weights.tolist() == [np.finfo(np.float32).min] * 3


@pytest.mark.parametrize("op", [ops.dropout1d, ops.rrelu])
def test_the_gradient_uses_the_same_draws(op):
    x = -ops.ones((9, 4))
    values, gradient = ms.value_and_grad(op)(x)
    assert gradient.tolist() == (-values).tolist()


def test_a_hard_gumbel_softmax_has_the_soft_gradient():
    gradients = []
    for hard in (False, True):
        ms.set_seed(0)
        gradients.append(ms.grad(lambda x, hard=hard: ops.gumbel_softmax(x, hard=hard)[0])(ops.ones(3)).tolist())
    assert gradients[0] == gradients[1] != [0, 0, 0]
