#pragma once

// Factorisations and solvers over the last two axes. They compute in double precision, and give the precision of their
// input; integers give float32.

#include "ir/linalg_attributes.h"
#include "tensor/tensor.h"

namespace sorus::ops {

/// The lower factor, from the lower triangle.
Tensor cholesky(const Tensor& a);
/// L and U packed together, and the int32 row, counted from zero, with which each row was swapped.
Tensors lu(const Tensor& a);
/// For each row after the swaps of `pivots`, its place before them.
Tensor row_order(const Tensor& pivots, int64_t rows);
/// The x of a x = b. The batch axes broadcast.
Tensor solve(const Tensor& a, const Tensor& b);
Tensor solve_triangular(const Tensor& a, const Tensor& b, TriangleAttrs part);
/// R with the Householder vectors below it, and their scales.
Tensors reflectors(const Tensor& a);
Tensors qr(const Tensor& a, Vectors vectors);
/// The singular values in descending order, then any U and V.
Tensors svd(const Tensor& a, Vectors vectors);
/// The ascending eigenvalues of a Hermitian matrix, from its lower triangle, then any eigenvectors.
Tensors eigh(const Tensor& a, Vectors vectors);
/// The complex eigenvalues, then any eigenvectors, of unit length.
Tensors eig(const Tensor& a, Vectors vectors);
Tensor matrix_exp(const Tensor& a);
/// The principal logarithm, which is complex.
Tensor matrix_log(const Tensor& a);

}  // namespace sorus::ops
