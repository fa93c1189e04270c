#pragma once

#include "ir/attributes.h"
#include "tensor/tensor.h"

namespace sorus::ops {

/// The indices, broadcast together, take the place of as many axes, from `axis` on. Negative ones count from the end.
Tensor gather(const Tensor& x, TensorSpan indices, int64_t axis);
inline Tensor take(const Tensor& x, const Tensor& indices, int64_t axis) { return gather(x, {&indices, 1}, axis); }
/// `x` with `updates`, broadcast, merged in where `gather` would read. Of several that set one place, the last wins.
/// With `donate`, the caller gives up `x`, which no one else may hold.
Tensor scatter(const Tensor& x, TensorSpan indices, const Tensor& updates, int64_t axis, Merge merge,
               bool donate = false);

/// `index` has the rank of `x`, and chooses the position along `axis` for each element of the result.
Tensor gather_elements(const Tensor& x, const Tensor& index, int64_t axis);
Tensor scatter_elements(const Tensor& x, const Tensor& index, const Tensor& updates, int64_t axis, Merge merge);

/// The positions of the elements that are not zero, as int64 (count, rank). Reads the values.
Tensor nonzero(const Tensor& x);

}  // namespace sorus::ops
