#pragma once

#include "tensor/tensor.h"

namespace sorus::cpu {

/// out = a b + bias, for one half-precision matrix each, on the processor's own instructions. `bias` may be undefined.
void matmul_half(const Tensor& a, const Tensor& b, const Tensor& bias, const Tensor& out);
/// Whether oneDNN has a tuned kernel for that.
bool is_matmul_half_tuned(const Tensor& a, const Tensor& b, bool has_bias);

}  // namespace sorus::cpu
