"""Every check of every record."""

import inspect
from functools import partial

import numpy as np
import pytest
from scipy import stats

import sorus as ms
from sorus import mint, ops

from .harness import (
    LAYOUTS,
    Sample,
    assert_close,
    assert_matches,
    find,
    first_and_compiled,
    is_large,
    lay_out,
    leaves,
    to_numpy,
)
from .records import CHOSEN, DRAWS, OPS, TESTED_ELSEWHERE
from .table import Case, State, X

LAYOUTS_OF_LARGE_INPUTS = ("dense", "channels_last", "window")
DTYPES_OF_LARGE_INPUTS = ("float64", "int32")
STEP = 1e-6
ABOUT_ALL_FAMILIES = pytest.mark.skipif(bool(CHOSEN), reason="only some families are loaded")


def each(records):
    return pytest.mark.parametrize("record", records, ids=[record.name for record in records])


DIFFERENTIABLE = [record for record in OPS if record.differentiable]


def usual_dtype(record):
    return "float32" if "float32" in record.dtypes else record.dtypes[-1]


def laid_out_samples(record, dtype):
    for case in record.cases:
        plain = Sample(case, dtype)
        for layout in LAYOUTS_OF_LARGE_INPUTS if is_large(case) else LAYOUTS:
            yield Sample(case, dtype, equal_rows=True) if layout == "broadcast" else plain, layout


@ABOUT_ALL_FAMILIES
def test_every_public_op_has_exactly_one_record():
    names = [name for record in (*OPS, *DRAWS) for name in (record.name, *getattr(record, "also", ()))]
    own_to_mint = {f"mint.{name}" for name in mint.__all__ if getattr(mint, name).__module__.startswith("sorus.mint")}
    assert (set(ops.__all__) | own_to_mint) - TESTED_ELSEWHERE - set(names) == set()
    assert sorted(names) == sorted(set(names))


@ABOUT_ALL_FAMILIES
def test_every_public_op_is_documented_and_has_a_signature():
    for name in set(ops.__all__) - TESTED_ELSEWHERE:
        assert inspect.getdoc(find(name)), name
        assert inspect.signature(find(name)) is not None


@each(OPS)
def test_values_in_every_layout(record):
    for sample, layout in laid_out_samples(record, usual_dtype(record)):
        assert_matches(sample.actual(record, layout), sample.expected(record), sample.dtype, f"{layout} {sample.case}")


@each(OPS)
def test_values_in_every_dtype(record):
    for dtype in record.dtypes:
        for case in record.cases:
            if dtype not in DTYPES_OF_LARGE_INPUTS and is_large(case):
                continue
            sample = Sample(case, dtype)
            if sample.specs or dtype == usual_dtype(record):
                assert_matches(sample.actual(record), sample.expected(record), dtype, f"{dtype} {case}")


@each([record for record in OPS if record.also])
def test_other_names(record):
    for case in record.cases:
        if is_large(case):
            continue
        sample = Sample(case, usual_dtype(record))
        for name in record.also:
            if not name.startswith("Tensor.") or isinstance(case.args[0], (X, np.ndarray)):
                assert_matches(
                    sample.actual(record, name=name), sample.expected(record), sample.dtype, f"{name} {case}"
                )


class Loss:
    """A scalar function of a sample's differentiable inputs, to which every floating output contributes."""

    def __init__(self, record, sample, layout="dense", *, curved=False):
        self.record, self.sample, self.layout, self.curved = record, sample, layout, curved
        self.free = [position for position, spec in enumerate(sample.specs) if not spec.state]

    def start(self):
        tensors = self.sample.tensors(self.layout)
        return [tensors[position] for position in self.free]

    def __call__(self, *inputs):
        tensors = self.sample.tensors(self.layout) if len(inputs) < len(self.sample.specs) else list(inputs)
        for position, tensor in zip(self.free, inputs, strict=True):
            tensors[position] = tensor
        total, rng = 0, np.random.default_rng(1)
        result = self.sample.actual(self.record, self.layout, tensors)
        outputs = [each for each in result if not isinstance(each, State)] if isinstance(result, tuple) else result
        for output in leaves(outputs):
            for part in (output.real(), output.imag()) if output.dtype.is_complex else (output,):
                if part.dtype.is_floating_point:
                    # A curve makes the cotangent depend on the inputs, which tests a linear op's backward too.
                    term = part + 0.1 * part * part if self.curved else part
                    total = total + (term * self._weights(part, rng)).sum()
        return total

    def _weights(self, output, rng):
        weights = np.asarray(
            rng.uniform(0.5, 1.5, output.shape[1:] if self.sample.has_equal_rows else output.shape), np.float32
        )
        return lay_out(weights, output.dtype, "dense" if self.layout == "broadcast" else self.layout)


def gradients(function, inputs):
    return leaves(ms.grad(function, tuple(range(len(inputs))))(*inputs))


def assert_gradients_match_differences(function, inputs, context):
    rng = np.random.default_rng(2)
    for position, gradient in enumerate(gradients(function, inputs)):
        point = inputs[position].asnumpy()
        assert (gradient.shape, gradient.dtype) == (point.shape, inputs[position].dtype), context
        direction = rng.normal(size=point.shape) + (1j * rng.normal(size=point.shape) if gradient.is_complex() else 0)
        ahead, behind = (
            float(function(*inputs[:position], ms.Tensor(point + step * direction), *inputs[position + 1 :]))
            for step in (STEP, -STEP)
        )
        slope = (gradient.asnumpy().conj() * direction).sum().real
        noise = 1e-6 + 1e-8 * abs(ahead)
        assert slope == pytest.approx((ahead - behind) / (2 * STEP), rel=1e-5, abs=noise), (
            f"input {position} of {context}"
        )


def small_losses(record, **options):
    samples = (Sample(case, "float64") for case in record.cases if not is_large(case))
    return [loss for sample in samples if (loss := Loss(record, sample, **options)).free]


@each(DIFFERENTIABLE)
def test_gradients(record):
    losses = small_losses(record)
    assert losses
    for loss in losses:
        assert_gradients_match_differences(loss, loss.start(), loss.sample.case)


@each(DIFFERENTIABLE)
def test_second_order_gradients(record):
    for loss in small_losses(record, curved=True):

        def slope(*inputs, loss=loss):
            rng = np.random.default_rng(3)
            return sum((part * ms.Tensor(rng.normal(size=part.shape))).sum() for part in gradients(loss, inputs))

        assert_gradients_match_differences(slope, loss.start(), loss.sample.case)


@each(DIFFERENTIABLE)
def test_float32_gradients_in_every_layout_match_float64(record):
    known = {}
    for sample, layout in laid_out_samples(record, "float32"):
        loss = Loss(record, sample, layout)
        if not loss.free:
            continue
        key = sample.case, sample.has_equal_rows
        if key not in known:
            exact = Loss(record, Sample(sample.case, "float64", equal_rows=sample.has_equal_rows))
            known[key] = gradients(exact, exact.start())
        for position, (got, wanted) in enumerate(zip(gradients(loss, loss.start()), known[key], strict=True)):
            context = f"input {position} of {layout} {sample.case}"
            assert (got.shape, got.dtype) == (wanted.shape, ms.float32), context
            assert_close(got.asnumpy(), wanted.asnumpy(), 5e-4, context)


@each([record for record in DIFFERENTIABLE if "float16" in record.dtypes])
def test_float16_gradients_match_float64(record):
    half, exact = Sample(record.cases[0], "float16"), Sample(record.cases[0], "float64")
    exact.arrays = half.arrays
    losses = Loss(record, half), Loss(record, exact)
    for got, wanted in zip(*(gradients(loss, loss.start()) for loss in losses), strict=True):
        assert got.dtype is ms.float16
        assert_close(got.asnumpy(), wanted.asnumpy(), 3e-2, str(half.case))


@each([record for record in DIFFERENTIABLE if "complex128" in record.dtypes])
def test_complex_gradients(record):
    loss = Loss(record, Sample(record.cases[0], "complex128"))
    assert_gradients_match_differences(loss, loss.start(), loss.sample.case)


def assert_deferred_matches_eager(function, context):
    wanted = leaves(function())
    for result in first_and_compiled(function):
        for got, expected in zip(leaves(result), wanted, strict=True):
            if not isinstance(expected, ms.Tensor):
                np.testing.assert_equal(got, expected, context)
                continue
            assert (got.shape, got.dtype) == (expected.shape, expected.dtype), context
            if to_numpy(got).tobytes() != to_numpy(expected).tobytes():
                np.testing.assert_array_equal(to_numpy(got), to_numpy(expected), context)


def deferred_samples(record):
    """Every case, dtype and layout, though not in every combination."""
    small = min(record.cases, key=is_large)
    usual = usual_dtype(record)
    yield from ((Sample(case, usual), "dense") for case in record.cases)
    yield from ((Sample(small, dtype), "dense") for dtype in record.dtypes if dtype != usual)
    for layout in list(LAYOUTS)[1:]:
        yield Sample(small, usual, equal_rows=layout == "broadcast"), layout


@each(OPS)
def test_deferred_values_equal_eager_ones(record):
    for sample, layout in deferred_samples(record):
        if sample.specs or sample.dtype == usual_dtype(record):
            context = f"{sample.dtype} {layout} {sample.case}"
            assert_deferred_matches_eager(partial(sample.actual, record, layout), context)


@each(DIFFERENTIABLE)
def test_deferred_gradients_equal_eager_ones(record):
    for sample, layout in deferred_samples(record):
        loss = Loss(record, sample, layout, curved=True)
        if loss.free and sample.dtype == "float32":
            assert_deferred_matches_eager(lambda loss=loss: gradients(loss, loss.start()), f"{layout} {sample.case}")


def assert_raises(record, kind, case, fragments):
    with pytest.raises(kind) as raised:
        Sample(case, usual_dtype(record) if hasattr(record, "dtypes") else "float32").actual(record)
    for fragment in (f"For '{record.name.rpartition('.')[2]}'", *fragments):
        assert fragment in str(raised.value)


@each([record for record in (*OPS, *DRAWS) if record.errors])
def test_errors(record):
    for bad in record.errors:
        assert_raises(record, bad.kind, bad.case, bad.fragments)


@each(
    [
        op
        for op in OPS
        if op.call is None and "Tensor." not in op.name and any(isinstance(arg, X) for arg in op.cases[0].args)
    ]
)
def test_an_input_that_is_no_tensor_is_a_type_error(record):
    case = record.cases[0]
    for position, arg in enumerate(case.args):
        if isinstance(arg, (X, np.ndarray)):
            spoilt = Case(*case.args[:position], object(), *case.args[position + 1 :], **case.keywords)
            assert_raises(record, TypeError, spoilt, ())


def drawn(record, **keywords):
    case = Case(*record.case.args, **record.case.keywords, **keywords)
    return Sample(case, "float32").actual(record)


@each(DRAWS)
def test_draws_follow_their_distribution(record):
    ms.set_seed(0)
    tensor = drawn(record)
    assert str(tensor.dtype).lower() == record.dtype
    values = to_numpy(tensor).ravel().astype(np.float64)
    assert values.size >= 2000
    if hasattr(record.distribution, "pmf"):
        seen, counts = np.unique(values, return_counts=True)
        assert record.distribution.pmf(seen).sum() == pytest.approx(1)
        assert stats.chisquare(counts, record.distribution.pmf(seen) * values.size).pvalue > 1e-4
    else:
        assert stats.kstest(values, record.distribution.cdf).pvalue > 1e-4
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 5 / np.sqrt(values.size)


@each(DRAWS)
def test_draws_are_fresh_and_repeat_after_set_seed(record):
    runs = []
    for seed in (1, 1, 2):
        ms.set_seed(seed)
        runs.append([drawn(record).asnumpy().tobytes() for _ in range(2)])
    assert runs[0] == runs[1]
    assert len({*runs[0], *runs[2]}) == 4


@each(DRAWS)
def test_deferred_draws_equal_eager_ones(record):
    def draw_twice():
        ms.set_seed(1)
        return drawn(record), drawn(record)

    assert_deferred_matches_eager(draw_twice, record.name)


@each([record for record in DRAWS if record.seed_keyword])
def test_a_seed_of_its_own_fixes_the_draws(record):
    runs = []
    for process_seed, own in ((1, 5), (2, 5), (1, 6)):
        ms.set_seed(process_seed)
        runs.append(drawn(record, **{record.seed_keyword: own}).asnumpy().tobytes())
    assert runs[0] == runs[1] != runs[2]
