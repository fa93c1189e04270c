#include "ops/reduce.h"

#include "dispatch/apply.h"
#include "ops/axes.h"
#include "ops/checks.h"
#include "ops/creation.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

Dims chosen_axes(const Tensor& x, const Axes& axes) {
  const Dims chosen = axes ? wrap_axes(*axes, x.rank()) : all_axes(x.rank());
  return x.rank() == 0 ? Dims() : chosen;
}

int64_t reduced_count(const Tensor& x, const Axes& axes) {
  return element_count(permuted(x.shape(), chosen_axes(x, axes)));
}

Specs infer_reduce(const Call& call) {
  const Tensor& x = call.inputs[0];
  Dims shape = x.shape();
  for (const int64_t axis : call.attrs.as<ReduceAttrs>().axes) shape[axis] = 1;
  return one_result(x.dtype(), Layout::in_order(shape, x.layout().order()));
}

const Primitive kProductOfOthers{
    .name = "product_of_others",
    .infer = infer_like_first,
    .decompose = [](const Call& call) -> Tensors {
      return {product_before(call.inputs[0]) * flip(product_before(flip(call.inputs[0], {-1})), {-1})};
    },
};

/// For each element, the product of the others that it is reduced with. Exact where some are zero.
Tensor product_of_others(const Tensor& x, const Dims& axes) {
  Dims order;
  for (const int64_t axis : all_axes(x.rank())) {
    if (!contains(axes, axis)) order.push_back(axis);
  }
  Dims rows_shape = permuted(x.shape(), order);
  rows_shape.push_back(reduced_count(x, axes));
  order = joined(order, axes);
  const Tensor rows = reshape(permute(x, order), rows_shape);
  const Tensor others = apply_one(kProductOfOthers, {rows});
  return permute(reshape(others, permuted(x.shape(), order)), inverse_permutation(order));
}

const Primitive kSum{
    .name = "reduce",
    .infer = infer_reduce,
    .derivative = [](const Backward& b) -> Tensors { return {broadcast_to(b.grad(), b.shape(0))}; },
};

const Primitive kProd{
    .name = "reduce",
    .infer = infer_reduce,
    .derivative = [](const Backward& b) -> Tensors {
      return {b.grad() * conj(product_of_others(b.inputs[0], b.attrs.as<ReduceAttrs>().axes))};
    },
    .reads = {input_bit(0)},
};

/// Ties share the gradient.
const Primitive kExtreme{
    .name = "reduce",
    .infer = infer_reduce,
    .derivative = [](const Backward& b) -> Tensors {
      const Tensor won = cast(logical_or(equal(b.inputs[0], b.outputs[0]), isnan(b.inputs[0])), b.dtype(0));
      return {won * cast(b.grad() / sum(won, b.attrs.as<ReduceAttrs>().axes, true), b.dtype(0))};
    },
    .reads = {input_bit(0) | output_bit(0)},
};

Tensor drop_axes(const Tensor& reduced, const Dims& axes, bool keep_dims) {
  return keep_dims || axes.empty() ? reduced : squeeze_step(reduced.shape(), axes)(reduced);
}

Tensor reduce(const Primitive& primitive, Merge merge, const Tensor& x, const Axes& axes, bool keep_dims) {
  const Dims chosen = chosen_axes(x, axes);
  const Tensor reduced = apply_one(primitive, {widen(x)}, Attrs(ReduceAttrs{chosen, merge}));
  return drop_axes(cast(reduced, x.dtype()), chosen, keep_dims);
}

Tensor extreme(Merge merge, const Tensor& x, const Axes& axes, bool keep_dims) {
  require_ordered(x.dtype());
  if (reduced_count(x, axes) == 0) {
    fail(ErrorKind::Value, "there is no ", merge == Merge::Max ? "largest" : "smallest",
         " of no elements, but the shape is ", x.shape(), ".");
  }
  return reduce(kExtreme, merge, x, axes, keep_dims);
}

Tensor to_inexact(const Tensor& x) { return is_inexact(x.dtype()) ? x : cast(x, DType::Float32); }

}  // namespace

Tensor sum(const Tensor& x, const Axes& axes, bool keep_dims) { return reduce(kSum, Merge::Add, x, axes, keep_dims); }

Tensor prod(const Tensor& x, const Axes& axes, bool keep_dims) { return reduce(kProd, Merge::Mul, x, axes, keep_dims); }

Tensor mean(const Tensor& x, const Axes& axes, bool keep_dims) {
  const int64_t count = reduced_count(x, axes);
  if (is_inexact(x.dtype())) return cast(sum(widen(x), axes, keep_dims) / count, x.dtype());
  const DType wide = x.dtype() == DType::UInt64 ? DType::UInt64 : DType::Int64;
  return cast(trunc_div(sum(cast(x, wide), axes, keep_dims), count), x.dtype());
}

Tensor amax(const Tensor& x, const Axes& axes, bool keep_dims) { return extreme(Merge::Max, x, axes, keep_dims); }

Tensor amin(const Tensor& x, const Axes& axes, bool keep_dims) { return extreme(Merge::Min, x, axes, keep_dims); }

// On bools, a product is "and" and a sum is "or".
Tensor all(const Tensor& x, const Axes& axes, bool keep_dims) {
  return prod(stop_gradient(cast(x, DType::Bool)), axes, keep_dims);
}

Tensor any(const Tensor& x, const Axes& axes, bool keep_dims) {
  return sum(stop_gradient(cast(x, DType::Bool)), axes, keep_dims);
}

Tensor logsumexp(const Tensor& x, const Axes& axes, bool keep_dims) {
  const Tensor inexact = to_inexact(x);
  const Tensor values = widen(inexact);
  if (values.numel() == 0) return log(sum(inexact, axes, keep_dims));
  const Tensor largest = amax(stop_gradient(values), axes, true);
  const Tensor shift = select(isfinite(largest), largest, 0);
  const Tensor result = log(sum(exp(values - shift), axes, true)) + shift;
  return drop_axes(cast(result, inexact.dtype()), chosen_axes(x, axes), keep_dims);
}

Tensor variance(const Tensor& x, const Axes& axes, bool keep_dims, double correction) {
  const Tensor inexact = to_inexact(x);
  const Tensor values = widen(inexact);
  const Tensor deviation = values - mean(values, axes, true);
  const Tensor squares = square(is_complex(x.dtype()) ? abs(deviation) : deviation);
  const double freedom = std::max(static_cast<double>(reduced_count(x, axes)) - correction, 0.0);
  return cast(sum(squares, axes, keep_dims) / freedom, real_type(inexact.dtype()));
}

Tensor sum_to_shape(const Tensor& x, const Dims& shape) {
  if (x.shape() == shape) return x;
  const int64_t lead = x.rank() - std::ssize(shape);
  Dims axes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.size(axis) != 1 && (axis < lead || shape[axis - lead] == 1)) axes.push_back(axis);
  }
  return reshape(axes.empty() ? x : sum(x, axes, true), shape);
}

}  // namespace sorus::ops
