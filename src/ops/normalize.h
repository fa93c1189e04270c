#pragma once

// `gamma` and `beta` may be undefined, and may have another floating-point dtype than the input.

#include "tensor/tensor.h"

namespace sorus::ops {

/// Normalises over the axes from `first_axis` on, whose shape `gamma` and `beta` have or broadcast to.
Tensor layer_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, int64_t first_axis, double eps);
Tensor group_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, int64_t groups, double eps);

struct BatchNormResult {
  Tensor output;
  Tensor mean;
  Tensor variance;
};
/// In training, the running statistics come back updated, with the batch's given the weight `momentum`.
BatchNormResult batch_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, const Tensor& running_mean,
                           const Tensor& running_variance, bool training, double momentum, double eps);

}  // namespace sorus::ops
