#pragma once

#include "tensor/tensor.h"

namespace sorus::cpu {

/// out = a b + bias, for one bfloat16 matrix each, on the processor's own instructions. `bias` may be undefined.
void matmul_bfloat16(const Tensor& a, const Tensor& b, const Tensor& bias, const Tensor& out);

}  // namespace sorus::cpu
