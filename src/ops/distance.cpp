#include "ops/distance.h"

#include <cmath>

#include "dispatch/apply.h"
#include "ir/linalg_attributes.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

Tensors distances_grad_decomposition(const Call& call) {
  const double order = call.attrs.as<DistanceAttrs>().order;
  const Tensor gaps = expand_dims(call.inputs[0], 2) - expand_dims(call.inputs[1], 1);
  const Tensor lengths = expand_dims(call.inputs[2], 3);
  const Tensor divisors = select(equal(lengths, 0), 1, lengths);
  Tensor slopes = sign(gaps);
  if (order == 2) {
    slopes = gaps / divisors;
  } else if (std::isinf(order)) {
    slopes = select(equal(abs(gaps), lengths), slopes, 0);
  } else {
    slopes = slopes * pow(select(equal(gaps, 0), 1, abs(gaps) / divisors), order - 1);
  }
  return {sum(slopes * expand_dims(call.inputs[3], 3), Dims{2})};
}

/// The gradient of the first points, from both sets of points, the distances and their cotangents.
const Primitive kDistancesGrad{
    .name = "distances_grad", .infer = infer_like_first, .decompose = distances_grad_decomposition};

Tensors distances_derivative(const Backward& b) {
  Tensors gradients(2);
  if (b.attrs.as<DistanceAttrs>().order == 0) return gradients;
  if (b.wanted[0])
    gradients[0] = apply_one(kDistancesGrad, {b.inputs[0], b.inputs[1], b.outputs[0], b.grad()}, b.attrs);
  if (b.wanted[1]) {
    gradients[1] = apply_one(
        kDistancesGrad, {b.inputs[1], b.inputs[0], swap_axes(b.outputs[0], 1, 2), swap_axes(b.grad(), 1, 2)}, b.attrs);
  }
  return gradients;
}

constexpr Reads kEverything = input_bit(0) | input_bit(1) | output_bit(0);

/// Takes (batch, n, width) and (batch, m, width).
const Primitive kDistances{
    .name = "distances",
    .infer =
        [](const Call& call) {
          const Tensor& a = call.inputs[0];
          return row_major_result(a.dtype(), {a.size(0), a.size(1), call.inputs[1].size(1)});
        },
    .derivative = distances_derivative,
    .reads = {kEverything, kEverything},
};

const Primitive kAssignment{
    .name = "assignment", .infer = infer_from_attrs, .differentiable_outputs = 0, .can_fail = true};

}  // namespace

Tensor distances(const Tensor& a, const Tensor& b, double order) {
  require_rank_at_least(a, 2, "the first points");
  require_rank_at_least(b, 2, "the second points");
  require_floating(a.dtype(), "the points");
  require_same_dtype(a, "the first set of points", b, "the second");
  if (a.size(-1) != b.size(-1)) {
    fail(ErrorKind::ShapeMismatch, "the points of the shapes ", a.shape(), " and ", b.shape(), " differ in length.");
  }
  if (!(order >= 0)) fail(ErrorKind::Value, "the 'p' must be at least 0, but got ", order, ".");
  const Dims batch = broadcast_shapes(subrange(a.shape(), 0, a.rank() - 2), subrange(b.shape(), 0, b.rank() - 2));
  const auto flat = [&](const Tensor& x) {
    const Dims points{x.size(-2), x.size(-1)};
    return reshape(broadcast_to(widen(x), joined(batch, points)), joined({element_count(batch)}, points));
  };
  const Tensor result = apply_one(kDistances, {flat(a), flat(b)}, Attrs(DistanceAttrs{order}));
  return cast(reshape(result, joined(batch, {a.size(-2), b.size(-2)})), a.dtype());
}

Tensor assignment(const Tensor& costs) {
  require_rank_at_least(costs, 2, "the costs");
  require_ordered(costs.dtype());
  if (costs.size(-2) > costs.size(-1)) {
    fail(ErrorKind::Value, "the costs must have no more rows than columns, but got the shape ", costs.shape(), ".");
  }
  const ResultAttrs result{DType::Int64, subrange(costs.shape(), 0, costs.rank() - 1)};
  return apply_one(kAssignment, {cast(costs, DType::Float64)}, Attrs(result));
}

}  // namespace sorus::ops
