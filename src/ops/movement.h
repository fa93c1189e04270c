#pragma once

#include "ir/attributes.h"
#include "tensor/tensor.h"

namespace sorus::ops {

/// Fresh row-major memory.
Tensor copy(const Tensor& x);
inline Tensor contiguous(const Tensor& x) { return x.is_row_major() ? x : copy(x); }
/// The same bytes as another dtype. If its size differs, so does that of the last axis.
Tensor bitcast(const Tensor& x, DType dtype);

/// `x` with `values` set or added at `window`, which addresses its elements in row-major order.
/// With `donate`, the caller gives up `x`, which no one else may hold.
Tensor update_view(const Tensor& x, const Tensor& values, const Layout& window, Merge merge, bool donate);

Tensor concat(TensorSpan parts, int64_t axis);
Tensor stack(TensorSpan parts, int64_t axis);
Tensor tile(const Tensor& x, Dims repeats);

/// A tensor of `place.shape`, full of `fill`, whose slice at `place` is `x`.
Tensor embed(const Tensor& x, SliceAttrs place, const Scalar& fill);
/// One entry an axis. Negative ones crop.
Tensor pad(const Tensor& x, const Dims& before, const Dims& after, const Scalar& fill);

}  // namespace sorus::ops
