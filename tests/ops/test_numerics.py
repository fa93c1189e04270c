"""What the op table cannot say about elementwise ops: accuracy in the tails, gradients at kinks, and draws."""

import numpy as np
import pytest
from scipy import special, stats

import sorus as ms
from sorus import _core, mint, ops

TINY = np.geomspace(1e-30, 0.9, 200)
BROAD = np.geomspace(1e-30, 1e30, 400)


def both_signs(values):
    return np.concatenate([-values, values])


def slopes(function, *values):
    inputs = [ms.Tensor(each, ms.float32) for each in values]
    result = ms.grad(function, tuple(range(len(inputs))))(*inputs)
    return [each.tolist() for each in result] if len(inputs) > 1 else result.tolist()


@pytest.mark.parametrize(
    ("name", "reference", "points"),
    [
        ("expm1", np.expm1, both_signs(TINY * 90)),
        ("log1p", np.log1p, np.concatenate([-TINY, BROAD])),
        ("log2", np.log2, BROAD),
        ("log10", np.log10, BROAD),
        ("tan", np.tan, both_signs(np.concatenate([TINY * 1.5, BROAD]))),
        ("asin", np.arcsin, both_signs(TINY / 0.9)),
        ("acos", np.arccos, both_signs(TINY / 0.9)),
        ("atan", np.arctan, both_signs(BROAD)),
        ("sinh", np.sinh, both_signs(TINY * 99)),
        ("cosh", np.cosh, both_signs(TINY * 99)),
        ("asinh", np.arcsinh, both_signs(BROAD)),
        ("acosh", np.arccosh, 1 + BROAD),
        ("atanh", np.arctanh, both_signs(TINY)),
        ("erfc", special.erfc, np.linspace(-5, 5, 400)),
        ("erfinv", special.erfinv, both_signs(np.concatenate([TINY, 1 - TINY]))),
        ("softplus", lambda x: np.logaddexp(0, x), np.linspace(-80, 80, 400)),
        ("exp2", np.exp2, np.linspace(-125, 127.9, 400)),
        ("lgamma", special.gammaln, np.concatenate([BROAD, np.linspace(0.01, 20, 300), -TINY])),
        ("digamma", special.digamma, BROAD),
        ("bessel_i0", special.i0, TINY * 90),
        ("bessel_k1", special.k1, TINY * 80),
        ("round", np.round, both_signs(np.concatenate([np.arange(9) / 2, BROAD]))),
        ("floor", np.floor, both_signs(BROAD)),
    ],
)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 3e-6), (np.float64, 1e-13)])
def test_the_relative_error_is_small_over_the_whole_range(name, reference, points, dtype, tolerance):
    x = np.random.default_rng(0).permutation(points).astype(dtype)  # neighbours in a vector take different branches
    got = getattr(ops, name)(ms.Tensor(x)).asnumpy()
    np.testing.assert_allclose(got, reference(x.astype(np.float64)), rtol=tolerance)


def test_float32_remainders_are_exact():
    rng = np.random.default_rng(0)
    x, y = (rng.normal(size=4000).astype(np.float32) * 10 ** rng.integers(-5, 5, 4000).astype(np.float32) for _ in "xy")
    y[:3] = np.inf, 0, np.nan
    with np.errstate(invalid="ignore"):
        for op, reference in ((ops.fmod, np.fmod), (ops.remainder, np.remainder)):
            np.testing.assert_array_equal(op(ms.Tensor(x), ms.Tensor(y)).asnumpy(), reference(x, y))
        np.testing.assert_allclose(ops.floor_divide(ms.Tensor(x), ms.Tensor(y)).asnumpy()[2:], x[2:] // y[2:], 3e-7)


def test_float32_powers_are_rounded_once():
    x, y = np.linspace(-9, 9, 181, dtype=np.float32)[:, None], np.arange(-60, 60, 0.5, dtype=np.float32)
    with np.errstate(all="ignore"):
        wanted = (x.astype(np.float64) ** y).astype(np.float32)
    np.testing.assert_allclose(ops.pow(ms.Tensor(x), ms.Tensor(y)).asnumpy(), wanted, rtol=1.2e-7, atol=1e-44)


def test_special_functions_of_large_arguments():
    a = np.array([[6e4], [1e6], [1e10]])
    x = a + np.sqrt(a) * np.array([-3, -1, 0, 0.5, 3])
    np.testing.assert_allclose(ops.igamma(ms.Tensor(a), ms.Tensor(x)).asnumpy(), special.gammainc(a, x), 1e-9)
    np.testing.assert_allclose(ops.igammac(ms.Tensor(a), ms.Tensor(x)).asnumpy(), special.gammaincc(a, x), 1e-9)
    s, q = np.array([[2.0], [3.0]]), np.array([-0.25, -7.6])
    np.testing.assert_allclose(ops.zeta(ms.Tensor(s), ms.Tensor(q)).asnumpy(), special.zeta(s, q), 1e-12)
    assert ops.zeta(2, ms.Tensor(-1e12 - 0.5, ms.float64)).item() == pytest.approx(np.pi**2)


def test_the_gradient_of_an_integer_maximum_keeps_its_dtype():
    x, y = ms.Tensor([1, 5], ms.uint16), ms.Tensor([2, 3], ms.uint16)
    assert [each.tolist() for each in ms.grad(ops.maximum, (0, 1))(x, y)] == [[0, 1], [1, 0]]


@pytest.mark.parametrize("exponent", [0.5, -0.5, -1, -2, 3])
def test_the_common_powers(exponent):
    x = np.array([0.0, 0.3, 2, np.inf, np.nan, -2])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose((ms.Tensor(x) ** exponent).asnumpy(), x**exponent, rtol=1e-15)
    assert slopes(lambda t: t**exponent, [4]) == pytest.approx([exponent * 4 ** (exponent - 1)])


def test_gradients_at_kinks_and_removable_gaps():
    assert slopes(ops.relu6, [0, 6, 7]) == [0, 1, 0]
    assert slopes(ops.hardtanh, [-1, 0, 1]) == [0.5, 1, 0.5]
    assert slopes(ops.hardswish, [-3, 3]) == [-0.5, 1.5]
    assert slopes(ops.hardsigmoid, [-3, 3]) == [0, 0]
    assert slopes(lambda x: ops.clamp(x, 0, 1), [0, 1, 2]) == [1, 1, 0]
    assert slopes(lambda x: ops.logit(x, 0.25), [0, 0.5, 1]) == [0, 4, 0]
    assert slopes(ops.sinc, [0]) == [0]
    assert slopes(ops.bessel_j1, [0]) == slopes(ops.bessel_i1, [0]) == [0.5]
    assert slopes(ops.nan_to_num, [np.nan, np.inf, 1]) == [0, 0, 1]
    assert slopes(ops.hypot, [0], [0]) == slopes(ops.xlogy, [0], [0]) == slopes(ops.xdivy, [0], [0]) == [[0], [0]]
    assert slopes(ops.DivNoNan(), [1], [0]) == [[0], [0]]
    assert slopes(ops.logaddexp, [-np.inf], [-np.inf]) == [[0.5], [0.5]]
    assert slopes(ops.fmax, [1, np.nan], [1, 1]) == [[1, 0], [0, 1]]
    assert slopes(ops.nextafter, [1], [2]) == [[1], [0]]


def test_a_bound_that_is_nan_spreads_and_one_out_of_range_does_not_wrap():
    assert ops.clamp(ms.Tensor([1.0]), float("nan")).isnan().all()
    assert ops.clamp(ms.Tensor([5, 200], ms.uint8), -1, 300).tolist() == [5, 200]


def test_a_formula_rounds_half_precision_once():
    large = ms.Tensor([300.0], ms.float16)
    assert ops.addcmul(large * 0, large, large, 1 / 300).tolist() == [300]


def test_a_formula_is_one_kernel_with_its_neighbours_in_a_graph():
    report = ms.explain(lambda x: ops.selu(x + 1) * 2)(ms.Tensor(np.ones((3, 5), np.float32)))
    assert [len(segment.kernels) for segment in report.segments] == [1]


@pytest.mark.parametrize("wrap", [lambda function: function, ms.jit])
def test_gradients_pass_through_vmap(wrap):
    x = ms.Tensor(np.linspace(0.5, 2, 6).reshape(2, 3))

    def function(row):
        return ops.softsign(ops.lgamma(row))

    np.testing.assert_allclose(wrap(ms.grad(ms.vmap(function)))(x).asnumpy(), ms.grad(function)(x).asnumpy())


def test_gradients_at_kinks_are_the_same_under_vmap():
    x, y = ms.Tensor([0.0, 0.0]), ms.Tensor([4.0, 0.0])
    assert ms.vmap(ms.grad(ops.xlogy))(x, y).tolist() == pytest.approx([np.log(4), 0])
    assert ms.vmap(ms.grad(ops.xdivy))(x, y).tolist() == [0.25, 0]
    assert ms.vmap(ms.grad(lambda each: ops.clamp(each, 0, 4)))(y).tolist() == [1, 1]


def test_the_dtypes_that_are_named_like_builtins():
    assert (ms.bool, ms.int, ms.float) == (ms.bool_, ms.int32, ms.float32)


def test_an_unsound_formula_is_refused():
    with pytest.raises(ValueError, match="no value 1"):
        _core.define_formula(1, [], [("neg", [1])], [], False)
    with pytest.raises(ValueError, match="'add' takes 1"):
        _core.define_formula(1, [], [("add", [0])], [], False)
    mixed = _core.define_formula(1, [], [("isnan", [0]), ("mul", [0, 1])], [], False)
    with pytest.raises(TypeError, match="mixes"):
        _core.apply_formula(mixed, [ms.Tensor([1.0])])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_nextafter_and_eps(dtype):
    x = np.array([np.nan, np.inf, -np.inf, 0, 1, -1, 2.5], dtype)
    for op in (ops.nextafter, ops.NextAfter()):
        got = op(ms.Tensor(x[:, None]), ms.Tensor(x)).asnumpy()
        np.testing.assert_array_equal(got, np.nextafter(x[:, None], x), strict=True)
    for op in (ops.eps, ops.Eps()):
        np.testing.assert_array_equal(op(ms.Tensor(x)).asnumpy(), np.full_like(x, np.finfo(dtype).eps), strict=True)


def test_powers_that_need_double_precision():
    result = ops.float_power(ms.Tensor([10], ms.int32), 100)
    assert (result.dtype, result.item()) == (ms.float64, 1e100)
    assert ops.float_power(0.1, ms.Tensor([2.0])).item() == 0.1**2
    assert ops.ldexp(ms.Tensor([2.0**-100]), ms.Tensor([200])).item() == 2.0**100


def test_an_op_in_place_refuses_to_drop_fractions():
    with pytest.raises(TypeError, match=r"For 'tanh_'.*Int64"):
        ops.tanh_(ms.Tensor([1]))


def test_clip_by_norm_can_report_a_norm_that_is_not_finite():
    with pytest.raises(RuntimeError, match="inf"):
        ops.clip_by_norm(ms.Tensor([np.inf]), 1, error_if_nonfinite=True)


def test_rrelu_draws_a_slope_for_each_element():
    ms.set_seed(0)
    assert ops.rrelu(ms.Tensor([2.0])).tolist() == [2]
    drawn = -ops.rrelu(-ops.ones(3000), 0.2, 0.6).asnumpy()
    assert stats.kstest(drawn, stats.uniform(0.2, 0.4).cdf).pvalue > 1e-4


def test_gumbel_softmax_draws_classes_by_their_probabilities():
    ms.set_seed(0)
    shares = np.array([0.1, 0.3, 0.6])
    logits = ms.Tensor(np.tile(np.log(shares)[:, None], 3000))
    hard = ops.gumbel_softmax(logits, 0.5, True, 0).asnumpy()
    assert set(np.unique(hard)) == {0, 1}
    assert stats.chisquare(hard.sum(1), shares * 3000).pvalue > 1e-4

    def gradient(is_hard):
        ms.set_seed(1)
        return ms.grad(lambda x: ops.gumbel_softmax(x, 2.0, is_hard, 0)[0])(logits).asnumpy()

    np.testing.assert_allclose(gradient(True), gradient(False))
    assert np.abs(gradient(True)).max() > 0.01


def test_mint_special():
    x = np.linspace(-2, 2.5, 6).reshape(2, 3)
    references = {"erfc": special.erfc, "exp2": np.exp2, "expm1": np.expm1, "round": np.round, "sinc": np.sinc}
    for name, reference in (references | {"log_softmax": lambda x: special.log_softmax(x, 1)}).items():
        np.testing.assert_allclose(getattr(mint.special, name)(ms.Tensor(x)).asnumpy(), reference(x), atol=1e-12)
    assert mint.special.log_softmax(ms.Tensor(x), 0, dtype=ms.float32).dtype is ms.float32
