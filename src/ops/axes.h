#pragma once

// Ops that work along one axis. Indices are int64, NaN counts as the extreme value, and ties go to the first.

#include <optional>
#include <utility>

#include "tensor/tensor.h"

namespace sorus::ops {

/// Without an axis, the position among all elements in row-major order.
Tensor argmax(const Tensor& x, std::optional<int64_t> axis, bool keep_dims);
Tensor argmin(const Tensor& x, std::optional<int64_t> axis, bool keep_dims);

Tensor cumsum(const Tensor& x, int64_t axis);
Tensor cumprod(const Tensor& x, int64_t axis);
/// The product of the elements before each one on the last axis.
Tensor product_before(const Tensor& x);

/// These give the values and their indices.
std::pair<Tensor, Tensor> sort(const Tensor& x, int64_t axis, bool descending);
std::pair<Tensor, Tensor> top_k(const Tensor& x, int64_t k, int64_t axis, bool largest);

}  // namespace sorus::ops
