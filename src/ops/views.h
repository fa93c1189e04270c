#pragma once

#include "ir/primitive.h"

namespace sorus::ops {

/// One checked way to look at a tensor of a known shape. Variables keep these, to carry writes back to their base.
struct ViewStep {
  const Primitive* primitive;
  Attrs attrs;

  Tensor operator()(const Tensor& x) const;
};

// Each of these takes the shape of the tensor to be viewed.
/// One size may be -1.
ViewStep reshape_step(const Dims& shape, Dims target);
ViewStep permute_step(const Dims& shape, const Dims& order);
ViewStep swap_axes_step(const Dims& shape, int64_t a, int64_t b);
ViewStep expand_dims_step(const Dims& shape, int64_t axis);
/// Drops those of the axes, by default of all, whose size is one.
ViewStep squeeze_step(const Dims& shape, const std::optional<Dims>& axes);
ViewStep flatten_step(const Dims& shape, int64_t first, int64_t last);
ViewStep narrow_step(const Dims& shape, int64_t axis, int64_t start, int64_t length);
/// -1 keeps a size.
ViewStep broadcast_step(const Dims& shape, Dims target);
/// `window` addresses the elements in row-major order, however they lie in memory.
ViewStep as_strided_step(const Dims& shape, Layout window);
/// The slice must lie within the tensor.
ViewStep slice_step(SliceAttrs slice);
ViewStep stop_gradient_step();

Tensor reshape(const Tensor& x, const Dims& shape);
Tensor permute(const Tensor& x, const Dims& order);
Tensor swap_axes(const Tensor& x, int64_t a, int64_t b);
Tensor expand_dims(const Tensor& x, int64_t axis);
Tensor narrow(const Tensor& x, int64_t axis, int64_t start, int64_t length);
Tensor broadcast_to(const Tensor& x, const Dims& shape);
Tensor as_strided(const Tensor& x, const Layout& window);
Tensor slice(const Tensor& x, SliceAttrs slice);
Tensor flip(const Tensor& x, const Dims& axes);
Tensor stop_gradient(const Tensor& x);
/// The same values under a new id, so that a tape can tell this use of `x` from others.
Tensor alias(const Tensor& x);

/// Runs `function`, which works along the last axis and keeps the rank, along `axis`.
template <class Function>
Tensor along_axis(const Tensor& x, int64_t axis, const Function& function) {
  axis = wrap_axis(axis, x.rank());
  if (x.rank() == 0) return reshape(function(reshape(x, {1})), {});
  Dims order = all_axes(x.rank());
  order.erase(axis);
  order.push_back(axis);
  return permute(function(permute(x, order)), inverse_permutation(order));
}

}  // namespace sorus::ops
