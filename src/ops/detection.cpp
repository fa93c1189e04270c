#include "ops/detection.h"

#include "dispatch/apply.h"
#include "ir/image_attributes.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/views.h"
#include "ops/window.h"

namespace sorus::ops {
namespace {

Tensors roi_derivative(const Backward& b);

const Primitive kRoiAlign{
    .name = "roi_align",
    .infer =
        [](const Call& call) {
          const auto& roi = call.attrs.as<RoiAttrs>();
          const Dims shape = joined({call.inputs[1].size(0), roi.image[1]}, roi.bins);
          return one_result(call.inputs[0].dtype(), Layout::channels_last(shape));
        },
    .derivative = roi_derivative,
    .reads = {input_bit(1)},
    .can_fail = true,
};

const Primitive kRoiAlignGrad{
    .name = "roi_align_grad",
    .infer =
        [](const Call& call) {
          return one_result(call.inputs[0].dtype(), Layout::channels_last(call.attrs.as<RoiAttrs>().image));
        },
    .derivative = roi_derivative,
    .reads = {input_bit(1)},
    .can_fail = true,
};

Tensors roi_derivative(const Backward& b) {
  if (!b.wanted[0]) return {};
  return {apply_one(&b.primitive == &kRoiAlign ? kRoiAlignGrad : kRoiAlign, {b.grad(), b.inputs[1]}, b.attrs)};
}

Dims leading_shape(const Tensor& x) { return subrange(x.shape(), 0, x.rank() - 1); }

const Primitive kSuppress{
    .name = "suppress",
    .infer = [](const Call& call) { return row_major_result(DType::Bool, leading_shape(call.inputs[0])); },
    .differentiable_outputs = 0,
};

const Primitive kSharedArea{
    .name = "shared_area",
    .infer = [](const Call& call) { return row_major_result(DType::Float64, leading_shape(call.inputs[0])); },
    .differentiable_outputs = 0,
};

}  // namespace

Tensor roi_align(const Tensor& x, const Tensor& boxes, const Dims& bins, int64_t samples) {
  require_floating(x.dtype(), "the features");
  require_rank_at_least(boxes, 2, "the boxes");
  require_shape(boxes, {boxes.size(0), 5}, "the boxes");
  if (element_count(spatial_shape(x, 2)) == 0 || bins.size() != 2 || element_count(bins) == 0 || samples < 0) {
    fail(ErrorKind::Value, "features of shape ", x.shape(), " cannot be pooled to the size ", bins, " with ", samples,
         " samples.");
  }
  const Attrs attrs(RoiAttrs{x.shape(), bins, samples});
  const Tensor values = widen(x);
  return cast(apply_one(kRoiAlign, {values, cast(boxes, values.dtype())}, attrs), x.dtype());
}

Tensor suppress(const Tensor& x, double threshold, bool given_overlaps) {
  require_floating(x.dtype(), "the boxes");
  require_rank_at_least(x, 3, "the boxes");
  require_shape(x, {x.size(0), x.size(1), given_overlaps ? x.size(1) : 4}, "the boxes");
  return apply_one(kSuppress, {widen(x)}, Attrs(SuppressAttrs{threshold, given_overlaps}));
}

Tensor shared_area(const Tensor& a, const Tensor& b) {
  require_floating(a.dtype(), "the boxes");
  const Dims shape = broadcast_shapes(broadcast_shapes(a.shape(), b.shape()), {5});
  const auto expanded = [&](const Tensor& boxes) { return broadcast_to(cast(boxes, DType::Float64), shape); };
  return cast(apply_one(kSharedArea, {expanded(a), expanded(b)}), a.dtype());
}

}  // namespace sorus::ops
