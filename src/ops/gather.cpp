#include "ops/gather.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/creation.h"
#include "ops/reduce.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

Dims gathered_shape(const Dims& shape, TensorSpan indices, int64_t axis) {
  return joined(joined(subrange(shape, 0, axis), indices[0].shape()),
                subrange(shape, axis + indices.size(), shape.size()));
}

/// Zeros that take no memory, for a scatter to start from.
Tensor blank(const Dims& shape, DType dtype) { return broadcast_to(Tensor::scalar(0, dtype), shape); }

const Primitive kGather{
    .name = "gather",
    .infer =
        [](const Call& call) {
          const Tensor& x = call.inputs[0];
          return row_major_result(x.dtype(),
                                  gathered_shape(x.shape(), call.inputs.subspan(1), call.attrs.as<AxisAttrs>().axis));
        },
    .derivative = [](const Backward& b) -> Tensors {
      if (!b.wanted[0]) return {};
      const int64_t axis = b.attrs.as<AxisAttrs>().axis;
      return {scatter(blank(b.shape(0), b.dtype(0)), b.inputs.subspan(1), b.grad(), axis, Merge::Add)};
    },
    .reads = {inputs_from(1)},
    .can_fail = true,
};

/// Takes the updates' share out of a cotangent, and leaves zeros. An update that a later one overwrote had no effect.
Tensors take_back(const Call& call) {
  const Tensor& g = call.inputs[0];
  const TensorSpan indices = call.inputs.subspan(1);
  const int64_t axis = call.attrs.as<AxisAttrs>().axis;
  const Dims& index_shape = indices[0].shape();
  const Tensor turn = reshape(iota(indices[0].numel()), index_shape);
  const Tensor places = blank(subrange(g.shape(), axis, axis + indices.size()), DType::Int64);
  const Tensor stands = equal(gather(scatter(places, indices, turn, 0, Merge::Set), indices, 0), turn);
  const Dims trailing(g.rank() - axis - indices.size(), 1);
  return {scatter(g, indices, Tensor::scalar(0, g.dtype()), axis, Merge::Set),
          select(reshape(stands, joined(index_shape, trailing)), gather(g, indices, axis), false)};
}

const Primitive kScatterGrad{
    .name = "scatter_grad",
    .infer = [](const Call& call) -> Specs { return {infer_like_first(call)[0], kGather.infer(call)[0]}; },
    .decompose = take_back,
    .differentiable_outputs = 2,
    .can_fail = true,
};

Tensors scatter_derivative(const Backward& b) {
  if (!b.wanted[0] && !b.wanted[1]) return {};
  const auto [axis, merge] = b.attrs.as<ScatterAttrs>();
  const TensorSpan indices = b.inputs.subspan(2);
  const Tensor& g = b.grad();
  if (merge == Merge::Add) return {g, b.wanted[1] ? gather(g, indices, axis) : Tensor()};
  if (!b.wanted[1]) return {scatter(g, indices, Tensor::scalar(0, g.dtype()), axis, Merge::Set)};
  Tensors inputs(indices.begin(), indices.end());
  inputs.insert(0, g);
  return apply(kScatterGrad, inputs, Attrs(AxisAttrs{axis}));
}

const Primitive kScatter{
    .name = "scatter",
    .infer = infer_like_first,
    .derivative = scatter_derivative,
    .reads = {inputs_from(2), inputs_from(2)},
    .updated_inputs = 1,
    .can_fail = true,
};

/// The same kernel for max and min, whose derivative needs the values. Ties share the gradient.
const Primitive kScatterExtreme{
    .name = "scatter",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors {
      if (!b.wanted[0] && !b.wanted[1]) return {};
      const int64_t axis = b.attrs.as<ScatterAttrs>().axis;
      const TensorSpan indices = b.inputs.subspan(2);
      const Tensor kept = cast(equal(b.inputs[0], b.outputs[0]), b.dtype(0));
      const Tensor won = cast(equal(b.inputs[1], gather(b.outputs[0], indices, axis)), b.dtype(0));
      const Tensor share = cast(b.grad() / scatter(kept, indices, won, axis, Merge::Add), b.dtype(0));
      return {share * kept, gather(share, indices, axis) * won};
    },
    .reads = {inputs_from(0) | output_bit(0), inputs_from(0) | output_bit(0)},
    .can_fail = true,
};

/// For each update, the product of `x` and the other updates of its place. Zeros are kept out of the division.
Tensor other_factors(const Tensor& x, TensorSpan indices, const Tensor& updates, int64_t axis) {
  const auto of_others = [&](const Tensor& each) {
    return gather(scatter(zeros(x.shape(), each.dtype()), indices, each, axis, Merge::Add), indices, axis) - each;
  };
  const Tensor vanishes = equal(updates, 0);
  const Tensor divisors = select(vanishes, 1, updates);
  const Tensor rest = gather(scatter(x, indices, divisors, axis, Merge::Mul), indices, axis) / divisors;
  const Tensor other_zeros = of_others(cast(vanishes, DType::Int64));
  // A lone zero stays a factor, since the next derivative needs it.
  const Tensor lone_zero = select(equal(other_zeros, 1), of_others(select(vanishes, updates, 0)), 0);
  return cast(select(equal(other_zeros, 0), rest, rest * lone_zero), x.dtype());
}

const Primitive kScatterProduct{
    .name = "scatter",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors {
      const int64_t axis = b.attrs.as<ScatterAttrs>().axis;
      const TensorSpan indices = b.inputs.subspan(2);
      Tensors gradients(2);
      if (b.wanted[0]) gradients[0] = scatter(b.grad(), indices, conj(b.inputs[1]), axis, Merge::Mul);
      if (b.wanted[1]) {
        gradients[1] = gather(b.grad(), indices, axis) * conj(other_factors(b.inputs[0], indices, b.inputs[1], axis));
      }
      return gradients;
    },
    .reads = {inputs_from(1), inputs_from(0)},
    .can_fail = true,
};

const Primitive kNonzero{.name = "nonzero", .infer = infer_from_attrs, .differentiable_outputs = 0};

/// Int64 indices of one shape, as the primitives take them.
Tensors checked_indices(const Tensor& x, TensorSpan indices, int64_t axis) {
  if (indices.empty() || axis + std::ssize(indices) > x.rank()) {
    fail(ErrorKind::Value, "a tensor of shape ", x.shape(), " cannot take ", indices.size(), " indices from axis ",
         axis, " on.");
  }
  Dims shape;
  for (const Tensor& index : indices) {
    require_integer(index.dtype(), "the indices");
    shape = broadcast_shapes(shape, index.shape());
  }
  Tensors result;
  for (const Tensor& index : indices) {
    if (x.size(axis) == 0 && element_count(shape) > 0) {
      fail(ErrorKind::OutOfRange, "no index is in range for axis ", axis, " of the shape ", x.shape(), ".");
    }
    const bool could_wrap = index.dtype() == DType::UInt64;  // to a negative index, which would be valid
    result.push_back(broadcast_to(cast(could_wrap ? minimum(index, INT64_MAX) : index, DType::Int64), shape));
    ++axis;
  }
  if (x.numel() == 0 && element_count(shape) > 0) {
    // No kernel runs for an empty result, so the indices are tried on a stand-in.
    Tensors inputs = result;
    const Dims indexed = subrange(x.shape(), axis - indices.size(), axis);
    inputs.insert(0, broadcast_to(Tensor::scalar(false, DType::Bool), indexed));
    apply(kGather, inputs, Attrs(AxisAttrs{0}));
  }
  return result;
}

Tensors element_indices(const Tensor& x, const Tensor& index, int64_t axis) {
  axis = wrap_axis(axis, x.rank());
  bool fits = index.rank() == x.rank();
  for (int64_t i = 0; fits && i < x.rank(); ++i) fits = i == axis || index.size(i) <= x.size(i);
  if (!fits) {
    fail(ErrorKind::ShapeMismatch, "the index must have the rank of the input, and be no larger outside axis ", axis,
         ", but their shapes are ", index.shape(), " and ", x.shape(), ".");
  }
  Tensors indices;
  for (int64_t i = 0; i < x.rank(); ++i) indices.push_back(i == axis ? index : positions_along(index.shape(), i));
  return indices;
}

}  // namespace

Tensor gather(const Tensor& x, TensorSpan indices, int64_t axis) {
  axis = wrap_axis(axis, x.rank());
  Tensors inputs = checked_indices(x, indices, axis);
  inputs.insert(0, x);
  return apply(kGather, inputs, Attrs(AxisAttrs{axis}))[0];
}

Tensor scatter(const Tensor& x, TensorSpan indices, const Tensor& updates, int64_t axis, Merge merge, bool donate) {
  axis = wrap_axis(axis, x.rank());
  require_same_dtype(x, "the input", updates, "the update");
  const bool extreme = merge == Merge::Max || merge == Merge::Min;
  if (extreme) require_ordered(x.dtype());
  Tensors inputs = checked_indices(x, indices, axis);
  inputs.insert(0, broadcast_to(updates, gathered_shape(x.shape(), inputs, axis)));
  inputs.insert(0, x);
  const Attrs attrs(ScatterAttrs{axis, merge});
  if (extreme || merge == Merge::Mul) return apply(extreme ? kScatterExtreme : kScatterProduct, inputs, attrs)[0];
  return apply(kScatter, inputs, attrs, donate ? 1 : 0)[0];
}

Tensor gather_elements(const Tensor& x, const Tensor& index, int64_t axis) {
  const Tensors indices = element_indices(x, index, axis);
  return x.rank() == 0 ? take(reshape(x, {1}), index, 0) : gather(x, indices, 0);
}

Tensor scatter_elements(const Tensor& x, const Tensor& index, const Tensor& updates, int64_t axis, Merge merge) {
  const Tensors indices = element_indices(x, index, axis);
  if (x.rank() == 0) return reshape(scatter(reshape(x, {1}), {&index, 1}, updates, 0, merge), {});
  return scatter(x, indices, updates, 0, merge);
}

Tensor nonzero(const Tensor& x) {
  Tensor mask = cast(x, DType::Bool);
  if (mask.storage()->exposed()) mask = relocate(mask);  // the count must still hold when the kernel runs
  const Tensor total = sum(cast(mask, mask.numel() > INT32_MAX ? DType::Int64 : DType::Int32));
  const int64_t count = *host_values(cast(total, DType::Int64)).data<int64_t>();
  return apply_one(kNonzero, {mask}, Attrs(ResultAttrs{DType::Int64, {count, x.rank()}}));
}

}  // namespace sorus::ops
