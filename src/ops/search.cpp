#include "ops/search.h"

#include "dispatch/apply.h"
#include "ir/search_attributes.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

Specs positions_like_last(const Call& call) {
  require_ordered(call.inputs[0].dtype());
  return row_major_result(DType::Int64, call.inputs.back().shape());
}

const Primitive kSearchSorted{.name = "search_sorted", .infer = positions_like_last, .differentiable_outputs = 0};

const Primitive kRunningExtreme{.name = "running_extreme", .infer = positions_like_last, .differentiable_outputs = 0};

const Primitive kOrderStatistic{
    .name = "order_statistic",
    .infer = positions_like_last,
    .differentiable_outputs = 0,
    .can_fail = true,
};

const Primitive kHistogram{.name = "histogram", .infer = infer_from_attrs, .differentiable_outputs = 0};

Dims leading_shape(const Tensor& x) { return subrange(x.shape(), 0, x.rank() - 1); }

std::pair<Tensor, Tensor> running_extreme(Merge merge, const Tensor& x, int64_t axis) {
  Tensor positions = along_axis(
      x, axis, [&](const Tensor& rows) { return apply_one(kRunningExtreme, {widen(rows)}, Attrs(MergeAttrs{merge})); });
  return {gather_elements(x, positions, axis), positions};
}

}  // namespace

Tensor search_sorted(const Tensor& sorted, const Tensor& values, bool after_equals) {
  require_rank_at_least(sorted, 1, "the sorted sequence");
  if (sorted.rank() > 1 && (values.rank() != sorted.rank() || leading_shape(values) != leading_shape(sorted))) {
    fail(ErrorKind::ShapeMismatch, "the sorted sequence must be a vector, or agree with the values on all axes but ",
         "the last, but their shapes are ", sorted.shape(), " and ", values.shape(), ".");
  }
  const DType common = compute_type(promote(sorted.dtype(), values.dtype()));
  return apply_one(kSearchSorted, {cast(sorted, common), cast(values, common)}, Attrs(SearchAttrs{after_equals}));
}

std::pair<Tensor, Tensor> order_statistic(const Tensor& x, const Tensor& places, int64_t axis) {
  require_integer(places.dtype(), "the places");
  if (x.rank() > 0 && x.size(wrap_axis(axis, x.rank())) == 0) {
    fail(ErrorKind::Value, "there are no elements to choose from in the shape ", x.shape(), ".");
  }
  Tensor positions = along_axis(x, axis, [&](const Tensor& rows) {
    // With its axis of size one moved or not, a row-major list of the places is the same.
    Dims shape = x.shape();
    if (x.rank() > 0) shape[wrap_axis(axis, x.rank())] = 1;
    const Tensor each = reshape(broadcast_to(cast(places, DType::Int64), shape), joined(leading_shape(rows), {1}));
    return apply_one(kOrderStatistic, {widen(rows), each});
  });
  return {gather_elements(x, positions, axis), positions};
}

Tensor histogram(const Tensor& x, int64_t bins, const Tensor& range) {
  require_ordered(x.dtype());
  require_shape(range, {2}, "the range");
  if (bins < 1) fail(ErrorKind::Value, "there must be at least one bin, but got ", bins, ".");
  return apply_one(kHistogram,
                   {is_floating(x.dtype()) ? widen(x) : cast(x, DType::Float64), cast(range, DType::Float64)},
                   Attrs(ResultAttrs{DType::Int64, {element_count({bins})}}));
}

std::pair<Tensor, Tensor> cummax(const Tensor& x, int64_t axis) { return running_extreme(Merge::Max, x, axis); }

std::pair<Tensor, Tensor> cummin(const Tensor& x, int64_t axis) { return running_extreme(Merge::Min, x, axis); }

}  // namespace sorus::ops
