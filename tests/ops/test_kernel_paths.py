"""Kernels choose their path by size, layout and dtype. Every path must give the same values."""

import numpy as np
import pytest

import sorus as ms
from sorus import ops


def integers(*shape, seed=0):
    return np.random.default_rng(seed).integers(-3, 4, shape)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "complex128"])
@pytest.mark.parametrize("rows", [1, 3, 64, 65, 256, 257, 1024, 1025, 8192])
def test_elementwise_ops_on_both_sides_of_each_size_limit(rows, dtype):
    x, row, turned = (integers(*shape).astype(dtype) for shape in [(rows, 4), (4,), (4, rows)])
    a, b, c = ms.Tensor(x), ms.Tensor(row), ms.Tensor(turned).T
    pairs = [
        (a * 2, x * 2),
        (b[2] - a, row[2] - x),
        (a - b, x - row),
        (a - c, x - turned.T),
        (c - a, turned.T - x),
        (-c, -turned.T),
        (c.astype(ms.complex64), turned.T),
        (ops.select(a == 1, c, a), np.where(x == 1, turned.T, x)),
    ]
    for got, wanted in pairs:
        np.testing.assert_array_equal(got.asnumpy(), wanted)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize(("left", "right"), [((2, 1, 3), (4, 1)), ((3,), (2, 3)), ((2, 3), ()), ((1, 1), (5,))])
def test_matmul_broadcasts_batches(left, right, dtype):
    a, b = integers(*left, 2, 5).astype(dtype), integers(*right, 3, 5, seed=1).astype(dtype)
    got = ms.Tensor(a) @ ms.Tensor(b).swapaxes(-1, -2)
    np.testing.assert_array_equal(got.asnumpy(), a @ b.swapaxes(-1, -2))


@pytest.mark.parametrize("dtype", [ms.float16, ms.bfloat16])
@pytest.mark.parametrize("rows", [15, 16, 70])
def test_half_precision_products(rows, dtype):
    x, weight, bias = integers(rows, 24), integers(40, 24, seed=1), integers(40, seed=2)
    a, w, b = (ms.Tensor(array).astype(dtype) for array in (x, weight, bias))
    pairs = [
        (ops.dense(a, w, b), x @ weight.T + bias),
        (a @ w.T.copy(), x @ weight.T),
        (a @ w[::2].T, x @ weight[::2].T),
    ]
    for got, wanted in pairs:
        assert got.dtype == dtype
        np.testing.assert_array_equal(got.float().asnumpy(), wanted)
