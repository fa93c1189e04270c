#include "ops/views.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/creation.h"
#include "ops/movement.h"
#include "ops/reduce.h"

namespace sorus::ops {
namespace {

using MaybeLayout = std::optional<Layout>;

int64_t rank_of(const Dims& shape) { return static_cast<int64_t>(shape.size()); }

const Primitive kReshape{
    .name = "reshape",
    .view = [](const Layout& layout, const Attrs& attrs) { return layout.reshape(attrs.as<Dims>()); },
    .derivative = [](const Backward& b) -> Tensors { return {reshape(b.grad(), b.shape(0))}; },
};

const Primitive kPermute{
    .name = "permute",
    .view = [](const Layout& layout, const Attrs& attrs) -> MaybeLayout { return layout.permute(attrs.as<Dims>()); },
    .derivative = [](const Backward& b) -> Tensors {
      return {permute(b.grad(), inverse_permutation(b.attrs.as<Dims>()))};
    },
};

const Primitive kBroadcast{
    .name = "broadcast_to",
    .view = [](const Layout& layout, const Attrs& attrs) -> MaybeLayout { return layout.broadcast(attrs.as<Dims>()); },
    .derivative = [](const Backward& b) -> Tensors { return {sum_to_shape(b.grad(), b.shape(0))}; },
};

MaybeLayout slice_view(const Layout& layout, const Attrs& attrs) {
  const auto& slice = attrs.as<SliceAttrs>();
  return layout.slice(slice.starts, slice.steps, slice.shape);
}

const Primitive kSlice{
    .name = "slice",
    .view = slice_view,
    .derivative = [](const Backward& b) -> Tensors {
      const auto& slice = b.attrs.as<SliceAttrs>();
      return {embed(b.grad(), {slice.starts, slice.steps, b.shape(0)}, false)};
    },
    // Without this, a loop over the n rows of a tensor would cost n * n in its backward pass.
    .accumulate =
        [](const Backward& b, const Tensor& sum, bool donate) {
          return update_view(sum, b.grad(), slice_view(Layout::row_major(b.shape(0)), b.attrs).value(), Merge::Add,
                             donate);
        },
};

const Primitive kAsStrided{
    .name = "as_strided",
    .view = [](const Layout& layout, const Attrs& attrs) -> MaybeLayout {
      if (!layout.is_row_major()) return std::nullopt;
      Layout window = attrs.as<Layout>();
      window.offset += layout.offset;
      return window;
    },
    .derivative = [](const Backward& b) -> Tensors {
      return {update_view(zeros(b.shape(0), b.dtype(0)), b.grad(), b.attrs.as<Layout>(), Merge::Add, true)};
    },
};

MaybeLayout same_view(const Layout& layout, const Attrs& /*attrs*/) { return layout; }

const Primitive kAlias{
    .name = "alias",
    .view = same_view,
    .derivative = [](const Backward& b) -> Tensors { return {b.grad()}; },
};

const Primitive kStopGradient{.name = "stop_gradient", .view = same_view, .differentiable_outputs = 0};

}  // namespace

Tensor ViewStep::operator()(const Tensor& x) const { return std::move(apply(*primitive, {&x, 1}, attrs)[0]); }

ViewStep reshape_step(const Dims& shape, Dims target) {
  const int64_t count = element_count(shape);
  const auto unknown = std::count(target.begin(), target.end(), -1);
  if (unknown > 1) fail(ErrorKind::Value, "only one size may be -1, but got the shape ", target, ".");
  Dims known = target;
  std::replace(known.begin(), known.end(), int64_t{-1}, int64_t{1});
  const int64_t known_count = element_count(known);
  if (unknown == 0 ? known_count != count : known_count == 0 || count % known_count != 0) {
    fail(ErrorKind::Value, "a tensor of shape ", shape, " has ", count, " elements, and cannot take the shape ", target,
         ".");
  }
  if (unknown == 1) std::replace(target.begin(), target.end(), int64_t{-1}, count / known_count);
  return {&kReshape, Attrs(std::move(target))};
}

ViewStep permute_step(const Dims& shape, const Dims& order) {
  if (order.size() != shape.size()) {
    fail(ErrorKind::Value, "the order ", order, " must name each axis of the shape ", shape, " once.");
  }
  return {&kPermute, Attrs(wrap_axes(order, rank_of(shape)))};
}

ViewStep swap_axes_step(const Dims& shape, int64_t a, int64_t b) {
  a = wrap_axis(a, rank_of(shape));
  b = wrap_axis(b, rank_of(shape));
  Dims order = all_axes(shape.size());
  if (a != b) std::swap(order[a], order[b]);
  return {&kPermute, Attrs(std::move(order))};
}

ViewStep expand_dims_step(const Dims& shape, int64_t axis) {
  const int64_t places = rank_of(shape) + 1;
  if (axis < -places || axis >= places) {
    fail(ErrorKind::Value, "the new axis must be in the range [", -places, ", ", places, ") for the shape ", shape,
         ", but got ", axis, ".");
  }
  Dims target = shape;
  target.insert(wrap_axis(axis, places), 1);
  return {&kReshape, Attrs(std::move(target))};
}

ViewStep squeeze_step(const Dims& shape, const std::optional<Dims>& axes) {
  const Dims chosen = axes ? wrap_axes(*axes, rank_of(shape)) : all_axes(shape.size());
  Dims target;
  for (int64_t axis = 0; axis < rank_of(shape); ++axis) {
    if (shape[axis] != 1 || !contains(chosen, axis)) target.push_back(shape[axis]);
  }
  return {&kReshape, Attrs(std::move(target))};
}

ViewStep flatten_step(const Dims& shape, int64_t first, int64_t last) {
  first = wrap_axis(first, rank_of(shape));
  last = wrap_axis(last, rank_of(shape));
  if (first > last) fail(ErrorKind::Value, "the first axis, ", first, ", comes after the last, ", last, ".");
  if (shape.empty()) return {&kReshape, Attrs(Dims{1})};
  Dims target = subrange(shape, 0, first);
  target.push_back(product(shape, first, last + 1));
  return {&kReshape, Attrs(joined(target, subrange(shape, last + 1, shape.size())))};
}

ViewStep narrow_step(const Dims& shape, int64_t axis, int64_t start, int64_t length) {
  if (shape.empty()) fail(ErrorKind::Value, "a tensor of shape () has no axis to take a part of.");
  axis = wrap_axis(axis, rank_of(shape));
  const int64_t first = start < 0 ? start + shape[axis] : start;
  if (first < 0 || length < 0 || length > shape[axis] - first) {
    fail(ErrorKind::Value, length, " elements from position ", start, " do not lie within axis ", axis,
         " of the shape ", shape, ".");
  }
  SliceAttrs slice{Dims(shape.size(), 0), Dims(shape.size(), 1), shape};
  slice.starts[axis] = first;
  slice.shape[axis] = length;
  return slice_step(std::move(slice));
}

ViewStep broadcast_step(const Dims& shape, Dims target) {
  bool fits = target.size() >= shape.size();
  for (size_t i = 1; fits && i <= shape.size(); ++i) {
    const int64_t size = shape[shape.size() - i];
    int64_t& wanted = target[target.size() - i];
    if (wanted == -1) wanted = size;
    fits = wanted == size || size == 1;
  }
  if (!fits) fail(ErrorKind::Value, "the shape ", shape, " cannot be broadcast to ", target, ".");
  element_count(target);
  return {&kBroadcast, Attrs(std::move(target))};
}

ViewStep as_strided_step(const Dims& shape, Layout window) {
  if (window.strides.size() != window.rank()) {
    fail(ErrorKind::Value, "the shape ", window.shape, " and the strides ", window.strides, " differ in length.");
  }
  if (element_count(window.shape) == 0) return {&kAsStrided, Attrs(Layout::row_major(window.shape))};
  __int128 lowest = window.offset;
  __int128 highest = window.offset;
  for (size_t i = 0; i < window.rank(); ++i) {
    (window.strides[i] < 0 ? lowest : highest) += static_cast<__int128>(window.strides[i]) * (window.shape[i] - 1);
  }
  if (lowest < 0 || highest >= element_count(shape)) {
    fail(ErrorKind::Value, "the shape ", window.shape, " with strides ", window.strides, " and offset ", window.offset,
         " reaches outside the ", element_count(shape), " elements of the tensor.");
  }
  return {&kAsStrided, Attrs(std::move(window))};
}

ViewStep slice_step(SliceAttrs slice) { return {&kSlice, Attrs(std::move(slice))}; }

ViewStep stop_gradient_step() { return {&kStopGradient, {}}; }

Tensor reshape(const Tensor& x, const Dims& shape) {
  return shape == x.shape() ? x : reshape_step(x.shape(), shape)(x);
}

Tensor permute(const Tensor& x, const Dims& order) {
  return order == all_axes(x.rank()) ? x : permute_step(x.shape(), order)(x);
}

Tensor swap_axes(const Tensor& x, int64_t a, int64_t b) { return swap_axes_step(x.shape(), a, b)(x); }

Tensor expand_dims(const Tensor& x, int64_t axis) { return expand_dims_step(x.shape(), axis)(x); }

Tensor narrow(const Tensor& x, int64_t axis, int64_t start, int64_t length) {
  return narrow_step(x.shape(), axis, start, length)(x);
}

Tensor broadcast_to(const Tensor& x, const Dims& shape) {
  return shape == x.shape() ? x : broadcast_step(x.shape(), shape)(x);
}

Tensor as_strided(const Tensor& x, const Layout& window) { return as_strided_step(x.shape(), window)(x); }

Tensor slice(const Tensor& x, SliceAttrs slice) { return slice_step(std::move(slice))(x); }

Tensor flip(const Tensor& x, const Dims& axes) {
  SliceAttrs reversed{Dims(x.rank(), 0), Dims(x.rank(), 1), x.shape()};
  for (const int64_t axis : wrap_axes(axes, x.rank())) {
    if (x.rank() == 0) break;
    reversed.starts[axis] = x.size(axis) - 1;
    reversed.steps[axis] = -1;
  }
  return slice(x, std::move(reversed));
}

Tensor stop_gradient(const Tensor& x) { return apply_one(kStopGradient, {x}); }

Tensor alias(const Tensor& x) { return apply_one(kAlias, {x}); }

}  // namespace sorus::ops
