#pragma once

#include "tensor/tensor.h"

namespace sorus::ops {

/// The p-norm between each row of `a` and each row of `b`. The batch axes broadcast.
Tensor distances(const Tensor& a, const Tensor& b, double order);
/// The int64 column for each row that makes the total cost least. There must be no more rows than columns.
Tensor assignment(const Tensor& costs);

}  // namespace sorus::ops
