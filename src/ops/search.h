#pragma once

// Positions that are found by comparing. They are int64, and NaN counts as the extreme value.

#include <utility>

#include "tensor/tensor.h"

namespace sorus::ops {

/// Where each value would go in the ascending last axis of `sorted`: one row for all values, or one for each row.
Tensor search_sorted(const Tensor& sorted, const Tensor& values, bool after_equals);

/// The element that a stable sort would put at `places`, and its position. `places` broadcasts to the results, in
/// which `axis` has size one.
std::pair<Tensor, Tensor> order_statistic(const Tensor& x, const Tensor& places, int64_t axis);

/// How many elements lie in each of `bins` equal parts of the closed `range`, which is (low, high).
Tensor histogram(const Tensor& x, int64_t bins, const Tensor& range);

/// The extreme value so far, and its last position.
std::pair<Tensor, Tensor> cummax(const Tensor& x, int64_t axis);
std::pair<Tensor, Tensor> cummin(const Tensor& x, int64_t axis);

}  // namespace sorus::ops
