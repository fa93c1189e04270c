"""Sparse tensors, and the classes that only `ops.operations.sparse_ops` offers."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import sorus as ms
from sorus import Tensor, ops
from sorus.ops.operations import sparse_ops as S


def sample(*shape, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=shape) * (rng.random(shape) < 0.4)


def parts(array):
    return Tensor(np.argwhere(array)), Tensor(array[array != 0]), Tensor(array.shape)


def batch(array):
    return S.SparseTensorToCSRSparseMatrix()(*parts(array))


def dense(*given):
    return (ops.SparseToDense() if len(given) == 3 else S.CSRSparseMatrixToDense())(*given).asnumpy()


A, B = sample(4, 5), sample(4, 5, seed=1)


@pytest.mark.parametrize("make", [ops.dense_to_sparse_coo, ops.dense_to_sparse_csr])
def test_operators(make, mode):
    a, b, x = make(Tensor(A)), make(Tensor(B)), Tensor(B + 5)
    assert (a.shape, a.ndim, a.size, a.itemsize, a.indices.dtype) == ((4, 5), 2, np.count_nonzero(A), 8, ms.int32)
    results = ms.jit(lambda: (a + b, a - b, 2 * a, a / x, a.abs(), pickle.loads(pickle.dumps(a))))()
    for got, wanted in zip(results, (A + B, A - B, 2 * A, A / (B + 5), abs(A), A), strict=True):
        assert_allclose(got.to_dense().asnumpy(), wanted)
    assert_allclose((x - a).asnumpy(), B + 5 - A)
    assert_allclose((x * a).to_dense().asnumpy(), (B + 5) * A)
    assert (ops.dtype(a.astype(ms.float16)), ops.shape(a)) == (ms.float16, (4, 5))


def test_the_gradient_of_a_sparse_argument_is_sparse():
    a = ops.dense_to_sparse_csr(Tensor(A))
    found = ms.grad(lambda matrix: matrix * Tensor(B))(a)
    assert_allclose(found.to_dense().asnumpy(), B * (A != 0))
    seeded = ms.grad(ops.csr_neg, sens_param=True)(a, a)
    assert_allclose(seeded.to_dense().asnumpy(), -A)


def test_a_write_to_the_indices_is_seen_and_they_get_no_gradient():
    def total(columns):
        return ms.CSRTensor(Tensor([0, 1]), columns, Tensor([2.0]), (1, 2)).indices

    assert ms.grad(total)(Tensor([1])).tolist() == [0]
    a = ms.CSRTensor(Tensor([0, 1]), Tensor([0]), Tensor([2.0]), (1, 2))
    assert a.to_dense().tolist() == [[2, 0]]
    a.indices[0] = 1
    assert (-a).to_dense().tolist() == [[0, -2]]


def test_a_product_that_is_split_over_threads():
    a, b = sample(301, 200), sample(200, 7)
    assert_allclose(ops.dense_to_sparse_csr(Tensor(a)).mm(Tensor(b)).asnumpy(), a @ b, atol=1e-12)


def test_values_may_be_slices():
    rows = ms.RowTensor(Tensor([2, 2]), Tensor([[1, 2], [3, 4]]), (3, 2))
    assert (rows.dense_shape, (rows + rows).to_dense().tolist()) == ((3, 2), [[0, 0], [0, 0], [8, 12]])
    blocks = ms.CSRTensor(Tensor([0, 0, 1]), Tensor([1]), Tensor([[5, 6]]), (2, 2, 2))
    for axis in range(3):
        assert blocks.sum(axis).tolist() == blocks.to_dense().asnumpy().sum(axis, keepdims=True).tolist()


def test_printing():
    assert repr(ms.SparseTensor(Tensor([[0, 1], [1, 2]], ms.int32), Tensor([1.0, 2.0]), (3, 4))).endswith(
        "(shape=[3, 4], dtype=Float32, indices=Tensor(shape=[2, 2], dtype=Int32, value=\n[[0 1]\n [1 2]]), "
        "values=Tensor(shape=[2], dtype=Float32, value=[ 1.00000000e+00  2.00000000e+00]))"
    )


def test_bad_parts_are_named():
    with pytest.raises(ValueError, match=r"COOTensor.*\(1,\), but got \(2,\)"):
        ms.COOTensor(Tensor([[0, 1]]), Tensor([1, 2]), (2, 2))
    with pytest.raises(ValueError, match="indptr"):
        ms.CSRTensor(Tensor([0, 1]), Tensor([0]), Tensor([1]), (2, 2))
    with pytest.raises(ValueError, match=r"index \[0, 2\] lies outside the shape \(1, 2\)"):
        ms.CSRTensor(Tensor([0, 1]), Tensor([2]), Tensor([1]), (1, 2)).to_dense()
    with pytest.raises(TypeError, match=r"coo_abs.*COOTensor"):
        ops.coo_abs(Tensor(1))


def test_ops_on_coordinates():
    a, b, (places, values, shape) = parts(A), parts(B), parts(A)
    assert_allclose(dense(*S.SparseAdd()(*a, *b, Tensor(0.0))), A + B)
    assert_allclose(dense(*S.SparseSparseMaximum()(*a, *b), shape), np.maximum(A, B))
    assert_allclose(dense(*S.SparseSparseMinimum()(*a, *b), shape), np.minimum(A, B))
    assert_allclose(dense(*S.SparseConcat(1)(*zip(a, b, strict=True))), np.hstack([A, B]))
    assert_allclose(S.SparseAddmm()(*a, Tensor(B.T), Tensor(np.eye(4)), 2, 3).asnumpy(), 2 * A @ B.T + 3 * np.eye(4))
    for op, combine in ((S.SparseDenseCwiseAdd, np.add), (S.SparseDenseCwiseMul, np.multiply)):
        assert_allclose(op()(*a, Tensor(B[0])).asnumpy(), combine(A, B[0])[A != 0])
    assert S.SparseDenseCwiseDiv()(Tensor([[0]]), Tensor([-7]), (1,), Tensor([2])).tolist() == [-3]
    moved, sizes = S.SparseReshape()(places, shape, Tensor([2, -1, 2]))
    assert_allclose(dense(moved, values, sizes), A.reshape(2, 5, 2))
    assert S.SparseReorder()(places[::-1], values[::-1], shape)[1].tolist() == values.tolist()
    pieces = S.SparseSplit(2)(Tensor(1), *a)
    for piece, wanted in enumerate(np.array_split(A, 2, 1)):
        assert_allclose(dense(*pieces[piece::2]), wanted)
    rows = [special.softmax(row[row != 0]) for row in A if row.any()]
    assert_allclose(S.SparseSoftmax()(*a).asnumpy(), np.concatenate(rows))
    assert_allclose(S.SparseMatrixSoftmax(ms.float64)(*batch(A))[4].asnumpy(), np.concatenate(rows))


def test_filling_in():
    filled = S.SparseFillEmptyRows()(Tensor([[2, 1], [0, 1]]), Tensor([5, 6]), Tensor([3, 2]), Tensor(9))
    assert [each.tolist() for each in filled] == [[[0, 1], [1, 0], [2, 1]], [6, 9, 5], [False, True, False], [2, 0]]
    assert S.SparseToDenseV2()(Tensor([0, 2]), Tensor([3]), Tensor(1), Tensor(7)).tolist() == [1, 7, 1]
    with pytest.raises(ValueError, match="order"):
        S.SparseToDenseV2()(Tensor([2, 0]), Tensor([3]), Tensor(1), Tensor(7))
    cache = ms.Parameter(ops.zeros((3, 1)))
    ops.UpdateCache()(cache, Tensor([-1, 1, 2]), Tensor([[4.0], [5.0], [6.0]]), 2)
    assert cache.tolist() == [[0], [5], [0]]


def test_segments():
    given = Tensor([[1.0], [2.0], [4.0]]), Tensor([0, 2, 2, 2, 1]), Tensor([0, 0, 0, 0, 2])
    assert S.SparseSegmentSum()(*given).tolist() == [[13], [0], [2]]
    assert S.SparseSegmentSqrtN()(*given).tolist() == [[6.5], [0], [2]]
    assert S.SparseSegmentMeanWithNumSegments()(*given, Tensor([4])).tolist() == [[3.25], [0], [2], [0]]
    with pytest.raises(ValueError, match="outside"):
        S.SparseSegmentSumWithNumSegments()(*given, 2)


@pytest.mark.parametrize("shape", [(4, 5), (3, 4, 5)])
def test_batches_of_matrices(shape):
    a, b = sample(*shape), sample(*shape, seed=1)
    assert_allclose(dense(*S.CSRSparseMatrixToSparseTensor()(*batch(a))), a)
    assert_allclose(dense(*S.DenseToCSRSparseMatrix()(Tensor(b), parts(a)[0])), b * (a != 0))
    assert S.SparseMatrixNNZ()(*batch(a)).tolist() == np.count_nonzero(a.reshape(-1, 20), 1).tolist()
    assert_allclose(dense(*S.SparseMatrixTranspose()(*batch(a))), a.swapaxes(-1, -2))
    assert_allclose(dense(*S.SparseMatrixAdd()(*batch(a), *batch(b), 2, 3)), 2 * a + 3 * b)
    assert_allclose(dense(*S.SparseMatrixMul()(*batch(a), Tensor(b))), a * b)
    assert_allclose(dense(*S.SparseMatrixSparseMatMul(transpose_a=True)(*batch(a), *batch(b))), a.swapaxes(-1, -2) @ b)
    product = S.SparseMatrixMatMul(transpose_x2=True, transpose_output=True)(*batch(a), Tensor(b))
    assert_allclose(product.asnumpy(), b @ a.swapaxes(-1, -2))
