#pragma once

#include "tensor/tensor.h"

namespace sorus::ops {

/// The product of a dense matrix and, on its left, the one of `height` rows that holds `values` at (`rows`, `columns`).
/// The entries may come in any order, and those at one place add up.
Tensor sparse_matmul(const Tensor& values, const Tensor& dense, const Tensor& rows, const Tensor& columns,
                     int64_t height);

}  // namespace sorus::ops
