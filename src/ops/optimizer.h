#pragma once

#include "dispatch/apply.h"

namespace sorus::ops {

/// Gives the next weight and moments, which may take the memory of the donated ones, in this order.
/// The step is rate * m / (sqrt(v) + eps): any bias correction belongs in `rate`, which has one element.
Tensors adam(const Tensor& weight, const Tensor& first_moment, const Tensor& second_moment, const Tensor& gradient,
             const Tensor& rate, const Attrs& adam_attrs, Donations donations);

}  // namespace sorus::ops
