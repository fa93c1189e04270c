"""What the records of the array ops cannot say: writes through views, extreme values, and exact zeros."""

import numpy as np
import pytest

import sorus as ms
from sorus import Tensor, ops


def test_is_tensor_and_reshape_alias():
    assert [ops.is_tensor(each) for each in (Tensor(1), ms.Parameter(Tensor(1.0)), np.ones(1))] == [True, True, False]
    assert ops.reshape_(ops.ones(4), (2, 2)).shape == (2, 2)


def test_a_family_file_offers_the_classes_of_the_others():
    assert (ops.operations.array_ops.ListDiff, ops.operations.nn_ops.PadV3) == (ops.ListDiff, ops.PadV3)


def test_a_diagonal_is_written_through():
    x = ops.zeros((2, 3))
    ops.diagonal(x.T, -1).fill_(1)
    assert x.tolist() == [[0, 1, 0], [0, 0, 1]]


def test_a_scatter_writes_through_a_view_and_may_read_its_target():
    x = ms.Parameter(Tensor([[1.0, 2.0], [3.0, 4.0]]))
    ops.scatter_add(x[1], Tensor([0, 0]), Tensor([1, 2]))
    ops.scatter_update(x, Tensor([1, 0]), x)
    assert x.tolist() == [[6, 4], [1, 2]]


def test_a_failed_scatter_leaves_its_target():
    x = ops.zeros(2)
    with pytest.raises(IndexError, match="index 2"):
        ops.scatter_add(x, Tensor([0, 2]), ops.ones(2))
    with pytest.raises(TypeError, match="Float32 cannot be merged"):
        ops.scatter_add(Tensor([1]), Tensor([0]), ops.ones(1))
    assert x.tolist() == [0, 0]


def test_indices_into_an_empty_tensor_are_checked():
    for run in (lambda f: f, ms.jit):
        with pytest.raises(IndexError, match="index 3"):
            run(lambda: ops.gather(ops.zeros((3, 0)), Tensor([3]), 0))()


def test_a_scattered_product_has_exact_derivatives_at_zeros():
    def total(updates):
        return ops.tensor_scatter_mul(Tensor([2.0, 3.0]), Tensor([[0], [0], [1], [1], [1]]), updates).sum()

    updates = Tensor([0.0, 5.0, 0.0, 0.0, 7.0])
    assert ms.grad(total)(updates).tolist() == [10, 0, 0, 0, 0]
    assert ms.grad(lambda each: ms.grad(total)(each).sum())(updates).tolist() == [2, 2, 21, 21, 0]


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64, np.float16, np.float32, np.float64])
def test_an_empty_segment_holds_the_extreme_of_its_dtype(dtype):
    limits = np.finfo(dtype) if np.dtype(dtype).kind == "f" else np.iinfo(dtype)
    x, ids = Tensor(np.ones(1, dtype)), Tensor([1])
    assert ops.unsorted_segment_max(x, ids, 2).tolist() == [limits.min, 1]
    assert ops.unsorted_segment_min(x, ids, 2).tolist() == [limits.max, 1]


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64, np.float32, np.float64])
@pytest.mark.parametrize("length", [63, 300, 9001])
def test_long_rows_of_any_bits_sort_stably(dtype, length):
    rng = np.random.default_rng(0)
    x = rng.choice(np.frombuffer(rng.bytes(8 * length), dtype)[: length // 2], length)
    order = np.argsort(x, kind="stable")
    np.testing.assert_array_equal(ops.argsort(Tensor(x)).asnumpy(), order)
    np.testing.assert_array_equal(ops.topk(Tensor(x), 5, largest=False)[1].asnumpy(), order[:5])
    assert ops.nanmedian(Tensor(x))[1].item() == order[((x == x).sum() - 1) // 2]


def test_logcumsumexp_at_infinities():
    x = Tensor([-np.inf, -np.inf, 0, 0])
    np.testing.assert_allclose(ops.logcumsumexp(x, 0).asnumpy(), [-np.inf, -np.inf, 0, np.log(2)], 1e-6)
    np.testing.assert_allclose(ms.grad(lambda x: ops.logcumsumexp(x, 0)[2:].sum())(x).asnumpy(), [0, 0, 1.5, 0.5], 1e-6)
    np.testing.assert_array_equal(ops.logcumsumexp(-x, 0).asnumpy(), [np.inf] * 4)
    assert ops.CumulativeLogsumexp(exclusive=True)(Tensor([1.0, 2.0]), 0).tolist() == [np.finfo("f").min, 1]


def test_skipped_nans_get_no_gradient():
    x = Tensor([1.0, np.nan, 3.0])
    for average in (ops.nanmean, lambda x: ops.nanquantile(x, 0.5)):
        assert ms.grad(average)(x).tolist() == [0.5, 0, 0.5]


def test_the_global_median_of_nothing():
    assert np.isnan(ops.Median(True)(ops.zeros((2, 0)))[0].item())
    assert ops.Median(True)(ops.zeros(0, ms.int32))[0].item() == 0


def test_quantiles_beside_infinities():
    x = Tensor([-np.inf, 1.0, np.inf])
    assert ops.quantile(x, Tensor([0, 0.25, 0.5, 0.75, 1])).tolist() == [-np.inf, -np.inf, 1, np.inf, np.inf]


def test_the_result_of_a_scatter_into_a_parameter_carries_gradients():
    table = ms.Parameter(ops.zeros(2))
    assert ms.grad(lambda y: (ops.index_add(table, Tensor([1]), y, 0) * 3).sum())(ops.ones(1)).tolist() == [3]
    assert table.tolist() == [0, 1]


def test_stopping_a_gradient_in_place():
    def total(x):
        kept, stopped = x * 2, x * 5
        ops.stop_gradient_(stopped)
        return kept + stopped

    assert ms.grad(total)(Tensor(1.0)).item() == 2


def test_an_unsorted_top_of_everything_keeps_its_order():
    values, positions = ops.topk(Tensor([[1, 4], [3, 2]]), 2, 0, sorted=False)
    assert (values.tolist(), positions.tolist()) == ([[1, 4], [3, 2]], [[0, 0], [1, 1]])
