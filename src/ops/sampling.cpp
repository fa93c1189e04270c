#include "ops/sampling.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/reduce.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

Specs infer_blended(const Call& call) {
  const auto [axis, size] = call.attrs.as<BlendAttrs>();
  Dims shape = call.inputs[0].shape();
  shape[axis] = size;
  return row_major_result(call.inputs[0].dtype(), shape);
}

Tensors blend_derivative(const Backward& b);

// Each is the transpose of the other.
const Primitive kBlend{
    .name = "blend", .infer = infer_blended, .derivative = blend_derivative, .reads = {inputs_from(1)}};
const Primitive kSpread{
    .name = "spread", .infer = infer_blended, .derivative = blend_derivative, .reads = {inputs_from(1)}};

Tensors blend_derivative(const Backward& b) {
  if (!b.wanted[0]) return {};
  const int64_t axis = b.attrs.as<BlendAttrs>().axis;
  return {apply_one(&b.primitive == &kBlend ? kSpread : kBlend, {b.grad(), b.inputs[1], b.inputs[2]},
                    Attrs(BlendAttrs{axis, b.shape(0)[axis]}))};
}

Tensor sampled(const Tensor& x, const Tensor& points, const Attrs& attrs);
Tensor image_gradient(const Tensor& g, const Tensor& points, const Attrs& attrs);

/// Takes the image, the points and the samples' gradient.
const Primitive kSampleGradPoints{
    .name = "sample_grad_points",
    .infer = [](const Call& call) { return row_major_result(call.inputs[1].dtype(), call.inputs[1].shape()); },
    .decompose = [](const Call& call) -> Tensors {
      Tensors slopes;
      for (int64_t i = 0; i < call.inputs[1].size(-1); ++i) {
        SampleAttrs slope = call.attrs.as<SampleAttrs>();
        ++slope.orders[i];
        slopes.push_back(sum(sampled(call.inputs[0], call.inputs[1], Attrs(slope)) * call.inputs[2], Dims{1}));
      }
      return {stack(slopes, -1)};
    },
};

const Primitive kSample{
    .name = "sample",
    .infer =
        [](const Call& call) {
          const Tensor& points = call.inputs[1];
          const Dims shape =
              joined(subrange(call.inputs[0].shape(), 0, 2), subrange(points.shape(), 1, points.rank() - 1));
          return one_result(points.dtype(), Layout::channels_last(shape));
        },
    .derivative = [](const Backward& b) -> Tensors {
      return {b.wanted[0] ? image_gradient(b.grad(), b.inputs[1], b.attrs) : Tensor(),
              b.wanted[1] ? apply_one(kSampleGradPoints, {b.inputs[0], b.inputs[1], b.grad()}, b.attrs) : Tensor()};
    },
    .reads = {input_bit(1), inputs_from(0)},
};

const Primitive kSampleGradImage{
    .name = "sample_grad_image",
    .infer =
        [](const Call& call) {
          return one_result(call.inputs[0].dtype(), Layout::channels_last(call.attrs.as<SampleAttrs>().image));
        },
    .derivative = [](const Backward& b) -> Tensors {
      return {b.wanted[0] ? sampled(b.grad(), b.inputs[1], b.attrs) : Tensor(),
              b.wanted[1] ? apply_one(kSampleGradPoints, {b.grad(), b.inputs[1], b.inputs[0]}, b.attrs) : Tensor()};
    },
    .reads = {input_bit(1), inputs_from(0)},
};

Tensor sampled(const Tensor& x, const Tensor& points, const Attrs& attrs) {
  return apply_one(kSample, {x, points}, attrs);
}

Tensor image_gradient(const Tensor& g, const Tensor& points, const Attrs& attrs) {
  return apply_one(kSampleGradImage, {g, points}, attrs);
}

const Primitive kWindowArgmax{
    .name = "window_argmax",
    .infer =
        [](const Call& call) {
          const TensorSpan in = call.inputs;
          return row_major_result(DType::Int64, {in[0].size(0), in[1].size(1), in[2].size(1), in[3].size(1)});
        },
    .differentiable_outputs = 0,
};

}  // namespace

Tensor blend(const Tensor& x, const Tensor& pixels, const Tensor& weights, int64_t axis) {
  require_floating(x.dtype(), "the input");
  require_integer(pixels.dtype(), "the pixels");
  require_rank_at_least(x, 1, "the input");
  axis = wrap_axis(axis, x.rank());
  if (pixels.rank() != 2 || x.size(axis) == 0) {
    fail(ErrorKind::Value, "axis ", axis, " of the shape ", x.shape(), " cannot be read at pixels of shape ",
         pixels.shape(), ".");
  }
  require_shape(weights, pixels.shape(), "the weights");
  // The primitive is row-major, so it is given the axes as they lie in memory.
  const Tensor values = widen(x);
  const Dims order = values.layout().is_dense() ? values.layout().order() : all_axes(x.rank());
  const Dims places = inverse_permutation(order);
  const Tensor result =
      apply_one(kBlend, {permute(values, order), cast(pixels, DType::Int64), cast(weights, values.dtype())},
                Attrs(BlendAttrs{places[axis], pixels.size(0)}));
  return cast(permute(result, places), x.dtype());
}

Tensor sample(const Tensor& x, const Tensor& points, int64_t taps, Outside outside, Units units) {
  require_floating(x.dtype(), "the input");
  require_floating(points.dtype(), "the grid");
  const int64_t axes = x.rank() - 2;
  if ((axes != 2 && axes != 3) || points.rank() < 2 || points.size(0) != x.size(0) || points.size(-1) != axes) {
    fail(ErrorKind::ShapeMismatch, "an input of 2 or 3 spatial axes needs a grid of its batch size that ends with one ",
         "coordinate for each, but their shapes are ", x.shape(), " and ", points.shape(), ".");
  }
  if (product(x.shape(), 2, x.rank()) == 0) {
    fail(ErrorKind::Value, "an image without pixels cannot be sampled, but got the shape ", x.shape(), ".");
  }
  if (taps != 1 && taps != 2 && (taps != 4 || axes != 2)) {
    fail(ErrorKind::Value, "only images of 2 spatial axes have a cubic mode, but got the shape ", x.shape(), " and ",
         taps, " taps.");
  }
  const Tensor values = widen(x);
  const Attrs attrs(SampleAttrs{x.shape(), taps, outside, units, Dims(axes, 0)});
  return cast(sampled(values, cast(points, values.dtype()), attrs), x.dtype());
}

Tensor window_argmax(const Tensor& x, const Tensors& ranges) {
  require_ordered(x.dtype());
  if (x.rank() != 4 || ranges.size() != 3 || product(x.shape(), 1, 4) == 0) {
    fail(ErrorKind::Value, "there must be pixels along 3 axes, and ranges for each, but got the shape ", x.shape(),
         ".");
  }
  Tensors inputs{cast(x, compute_type(x.dtype()) == DType::Float32 ? DType::Float32 : DType::Float64)};
  for (const Tensor& range : ranges) {
    require_rank_at_least(range, 3, "the ranges");
    inputs.push_back(broadcast_to(cast(range, DType::Int64), {x.size(0), range.size(1), 2}));
  }
  return apply(kWindowArgmax, inputs)[0];
}

}  // namespace sorus::ops
