#pragma once

#include <optional>

#include "tensor/tensor.h"

namespace sorus::ops {

/// Nothing means all axes, and an empty list none.
using Axes = std::optional<Dims>;

// These keep the dtype.
Tensor sum(const Tensor& x, const Axes& axes = {}, bool keep_dims = false);
Tensor prod(const Tensor& x, const Axes& axes = {}, bool keep_dims = false);
/// Truncates on integers.
Tensor mean(const Tensor& x, const Axes& axes = {}, bool keep_dims = false);
Tensor amax(const Tensor& x, const Axes& axes = {}, bool keep_dims = false);
Tensor amin(const Tensor& x, const Axes& axes = {}, bool keep_dims = false);

Tensor all(const Tensor& x, const Axes& axes = {}, bool keep_dims = false);
Tensor any(const Tensor& x, const Axes& axes = {}, bool keep_dims = false);
Tensor logsumexp(const Tensor& x, const Axes& axes = {}, bool keep_dims = false);
/// Divides by the count less `correction`.
Tensor variance(const Tensor& x, const Axes& axes = {}, bool keep_dims = false, double correction = 0);

/// Undoes a broadcast from `shape`.
Tensor sum_to_shape(const Tensor& x, const Dims& shape);

}  // namespace sorus::ops
