"""Behaviour at the points that the table's random inputs avoid: ties, kinks and zeros."""

import numpy as np
import pytest

import sorus as ms
from sorus import Tensor, ops


@pytest.mark.parametrize(
    ("function", "point", "slopes"),
    [
        (lambda x: x.max(), [2, 2, 1], [0.5, 0.5, 0]),
        (lambda x: ops.maximum(x, 2), [2, 3, 1], [0.5, 1, 0]),
        (lambda x: ops.clamp(x, 0, 1), [0, 1, 2], [1, 1, 0]),
        (ops.relu, [0, 1], [0, 1]),
        (ops.abs, [0, -1], [0, -1]),
        (ops.norm, [0, 0], [0, 0]),
        (ops.prod, [2, 0, 3], [0, 6, 0]),
        (ops.prod, [0, 0, 3], [0, 0, 0]),
        (lambda x: ops.cumprod(x, 0), [2, 0, 3], [1, 8, 0]),
        (lambda x: x**2, [0, -3], [0, -6]),
        (lambda x: x**0, [0, 2], [0, 0]),
        (lambda x: ops.pow(0.0, x), [1, 2], [0, 0]),
        (ops.softplus, [-200, 200], [0, 1]),
        (ops.sigmoid, [-200, 200], [0, 0]),
        (ops.silu, [-200, 200], [0, 1]),
        (ops.gelu, [-200, 200], [0, 1]),
        (lambda x: x.int() * 3, [1.5], [3]),
        (lambda x: x.half().double() * 3, [1.5], [3]),
        (lambda x: ops.max_pool2d(x.reshape(1, 1, 2, 2), 2), [1, 1, 1, 1], [1, 0, 0, 0]),
        (lambda x: ops.binary_cross_entropy_with_logits(x, ops.ones(2), reduction="sum"), [0, -200], [-0.5, -1]),
    ],
)
def test_gradients(function, point, slopes):
    np.testing.assert_allclose(ms.grad(function)(Tensor(point, ms.float32)).asnumpy(), slopes, atol=1e-6)


def test_the_gradient_of_dropout_uses_its_mask():
    values, gradient = ms.value_and_grad(ops.dropout)(ops.ones(100))
    assert set(values.tolist()) == {0, 2}
    assert gradient.tolist() == values.tolist()


def test_dropout_at_its_limits():
    x = ops.ones(50)
    assert ops.dropout(x, 0.9, training=False).tolist() == ops.dropout(x, 0.0).tolist() == [1] * 50
    assert ops.dropout(x, 1.0).tolist() == [0] * 50


def test_multinomial_without_replacement_takes_each_positive_weight_once():
    ms.set_seed(0)
    picks = ops.multinomial(Tensor([[1.0, 0.0, 3.0]] * 2000), 2, replacement=False).asnumpy()
    assert (np.sort(picks) == [0, 2]).all()
    assert (picks[:, 0] == 2).mean() == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize("dtype", [ms.int8, ms.int32, ms.int64], ids=str)
def test_integer_division_never_traps(dtype):
    lowest = np.iinfo(ms.dtype_to_nptype(dtype)).min
    x = Tensor([lowest, 5], dtype)
    assert ((x // -1).tolist(), (x % -1).tolist()) == ([lowest, -5], [0, 0])
    for divide in (ops.floor_divide, ops.truncate_div, ops.remainder, ops.fmod):
        assert divide(x, ops.zeros_like(x)).dtype is dtype


def test_long_sums_keep_their_precision():
    tenths = ops.full((2_000_000, 2), 0.1)
    assert tenths.sum().item() == pytest.approx(400_000, rel=1e-5)
    assert tenths.sum(0).tolist() == pytest.approx([200_000] * 2, rel=1e-5)
    assert ops.ones(100_000, ms.float16).mean().item() == 1


def test_a_tensor_too_large_for_memory_raises():
    for shape in ((2**50,), (2**40, 2**40)):
        with pytest.raises((MemoryError, ValueError)):
            ops.ones(shape).asnumpy()


def test_non_deterministic_ints_ignore_the_seed():
    draws = []
    for _ in range(2):
        ms.set_seed(0)
        draws.append(ops.NonDeterministicInts(ms.int32)(ms.Tensor([8, 16])))
    assert (draws[0].shape, draws[0].dtype) == ((8, 16), ms.int32)
    assert (draws[0] != draws[1]).any()
    assert draws[0].min() < 0 < draws[0].max()
