#include "ops/movement.h"

#include "dispatch/apply.h"
#include "ir/graph.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

const Primitive kBitcast{.name = "bitcast", .infer = infer_from_attrs, .differentiable_outputs = 0};

Tensor positions_input(const Dims& positions) {
  return Tensor::copy_of(DType::Int64, {std::ssize(positions)}, positions.data());
}

Dims positions_in(const Tensor& input) { return {input.data<int64_t>(), input.data<int64_t>() + input.numel()}; }

const Primitive kUpdateView{
    .name = "update_view",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors {
      auto [window, merge] = b.attrs.as<UpdateViewAttrs>();
      window.offset = positions_in(b.inputs[2])[0];
      Tensor kept = b.grad();
      if (b.wanted[0] && merge == Merge::Set) {
        kept = update_view(kept, Tensor::scalar(0, kept.dtype()), window, Merge::Set, false);
      }
      return {kept, b.wanted[1] ? as_strided(b.grad(), window) : Tensor()};
    },
    .reads = {input_bit(2), input_bit(2)},
    .updated_inputs = 1,
};

Specs infer_concat(const Call& call) {
  const int64_t axis = call.attrs.as<AxisAttrs>().axis;
  const Tensor& first = call.inputs[0];
  const Tensor* largest = &first;
  Dims shape = first.shape();
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    const Tensor& part = call.inputs[i];
    Dims others = part.shape();
    if (part.rank() == first.rank()) others[axis] = first.size(axis);
    if (others != first.shape()) {
      fail(ErrorKind::Value, "the shapes may differ only along axis ", axis, ", but tensor 0 has ", first.shape(),
           " and tensor ", i, " has ", part.shape(), ".");
    }
    if (part.dtype() != first.dtype()) require_same_dtype(first, "tensor 0", part, message("tensor ", i));
    shape[axis] += part.size(axis);
    element_count(shape);
    if (part.numel() > largest->numel()) largest = &part;
  }
  return one_result(first.dtype(), Layout::in_order(shape, largest->layout().order()));
}

const Primitive kConcat{
    .name = "concat",
    .infer = infer_concat,
    .derivative =
        [](const Backward& b) {
          const int64_t axis = b.attrs.as<AxisAttrs>().axis;
          Tensors gradients(b.inputs.size());
          int64_t start = 0;
          for (size_t i = 0; i < gradients.size(); ++i) {
            if (b.wanted[i]) gradients[i] = narrow(b.grad(), axis, start, b.shape(i)[axis]);
            start += b.shape(i)[axis];
          }
          return gradients;
        },
};

const Primitive kPad{
    .name = "pad",
    .infer =
        [](const Call& call) {
          const Tensor& x = call.inputs[0];
          return one_result(x.dtype(), Layout::in_order(call.attrs.as<SliceAttrs>().shape, x.layout().order()));
        },
    .derivative = [](const Backward& b) -> Tensors {
      return {slice(b.grad(), {positions_in(b.inputs[2]), b.attrs.as<SliceAttrs>().steps, b.shape(0)})};
    },
    .reads = {input_bit(2)},
};

void require_some(TensorSpan parts) {
  if (parts.empty()) fail(ErrorKind::Value, "at least one tensor is needed, but got none.");
}

}  // namespace

Tensor copy(const Tensor& x) { return apply_one(kCopy, {x}); }

Tensor bitcast(const Tensor& x, DType dtype) {
  Dims shape = x.shape();
  if (size_of(dtype) != size_of(x.dtype())) {
    const size_t row_bytes = shape.empty() ? 1 : shape.back() * size_of(x.dtype());
    if (shape.empty() || row_bytes % size_of(dtype) != 0) {
      fail(ErrorKind::Value, "the last axis of a ", x.dtype(), " tensor of shape ", x.shape(),
           " does not hold a whole number of ", dtype, " values.");
    }
    shape.back() = static_cast<int64_t>(row_bytes / size_of(dtype));
  }
  if (dtype == DType::Bool) return not_equal(bitcast(x, DType::UInt8), 0);  // other bytes are not valid bools
  return apply_one(kBitcast, {x}, Attrs(ResultAttrs{dtype, std::move(shape)}));
}

Tensor update_view(const Tensor& x, const Tensor& values, const Layout& window, Merge merge, bool donate) {
  return apply_one(kUpdateView,
                   {x, broadcast_to(cast(values, x.dtype()), window.shape), positions_input({window.offset})},
                   Attrs(UpdateViewAttrs{{window.shape, window.strides}, merge}), donate ? 1 : 0);
}

Tensor concat(TensorSpan parts, int64_t axis) {
  require_some(parts);
  require_rank_at_least(parts[0], 1, "each tensor");
  return apply(kConcat, parts, Attrs(AxisAttrs{wrap_axis(axis, parts[0].rank())}))[0];
}

Tensor stack(TensorSpan parts, int64_t axis) {
  require_some(parts);
  const ViewStep expand = expand_dims_step(parts[0].shape(), axis);
  Tensors expanded;
  for (const Tensor& part : parts) {
    if (part.shape() != parts[0].shape()) {
      fail(ErrorKind::Value, "all shapes must be the same, but tensor 0 has ", parts[0].shape(), " and tensor ",
           expanded.size(), " has ", part.shape(), ".");
    }
    expanded.push_back(expand(part));
  }
  return concat(expanded, axis);
}

Tensor tile(const Tensor& x, Dims repeats) {
  Dims shape = x.shape();
  while (shape.size() < repeats.size()) shape.insert(0, 1);
  while (repeats.size() < shape.size()) repeats.insert(0, 1);
  Dims interleaved;
  Dims repeated;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (repeats[i] < 0) fail(ErrorKind::Value, "the repeats cannot be negative, but got ", repeats, ".");
    interleaved = joined(std::move(interleaved), {1, shape[i]});
    repeated = joined(std::move(repeated), {repeats[i], shape[i]});
  }
  const Tensor copies = copy(broadcast_to(reshape(x, interleaved), repeated));
  for (size_t i = 0; i < shape.size(); ++i) shape[i] *= repeats[i];
  return reshape(copies, shape);
}

Tensor embed(const Tensor& x, SliceAttrs place, const Scalar& fill) {
  const Tensor starts = positions_input(std::exchange(place.starts, {}));
  return apply_one(kPad, {x, Tensor::scalar(fill, x.dtype()), starts}, Attrs(std::move(place)));
}

Tensor pad(const Tensor& x, const Dims& before, const Dims& after, const Scalar& fill) {
  const size_t rank = x.rank();
  if (before.size() != rank || after.size() != rank) {
    fail(ErrorKind::Value, "the shape ", x.shape(), " needs ", rank, " paddings on each side, but got ", before,
         " and ", after, ".");
  }
  SliceAttrs kept{Dims(rank), Dims(rank, 1), x.shape()};
  SliceAttrs place = kept;
  for (size_t i = 0; i < rank; ++i) {
    constexpr int64_t kLimit = int64_t{1} << 60;
    const int64_t size = x.shape()[i];
    const int64_t front = std::clamp(before[i], -kLimit, kLimit);
    const int64_t back = std::clamp(after[i], -kLimit, kLimit);
    kept.starts[i] = std::max<int64_t>(-front, 0);
    kept.shape[i] = size + std::min<int64_t>(front, 0) + std::min<int64_t>(back, 0);
    place.starts[i] = std::max<int64_t>(front, 0);
    place.shape[i] = size + front + back;
    if (kept.shape[i] < 0) {
      fail(ErrorKind::Value, "the paddings ", front, " and ", back, " crop more than the ", size, " elements of axis ",
           i, ".");
    }
  }
  return embed(kept.shape == x.shape() ? x : slice(x, kept), std::move(place), fill);
}

}  // namespace sorus::ops
