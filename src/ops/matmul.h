#pragma once

#include "tensor/tensor.h"

namespace sorus::ops {

/// NumPy's rules for vectors and batches. Does not promote.
Tensor matmul(const Tensor& a, const Tensor& b);
/// x times the transpose of `weight`, which is (out, in), plus `bias` if it is defined.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

}  // namespace sorus::ops
