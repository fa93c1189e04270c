#pragma once

#include <utility>

#include "ops/window.h"

namespace sorus::ops {

/// Gives the values, and their int32 positions in the flattened spatial axes.
std::pair<Tensor, Tensor> max_pool(const Tensor& x, const Dims& kernel, const Dims& stride, const Padding& padding,
                                   const Dims& dilation, bool ceil_mode);
/// A `divisor` of 0 divides by the size of each window, with or without its padding.
Tensor avg_pool(const Tensor& x, const Dims& kernel, const Dims& stride, const Padding& padding, bool ceil_mode,
                bool count_padding, int64_t divisor);
Tensor adaptive_avg_pool(const Tensor& x, const Dims& sizes);

}  // namespace sorus::ops
