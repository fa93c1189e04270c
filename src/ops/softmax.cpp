#include "ops/softmax.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/creation.h"
#include "ops/gather.h"
#include "ops/reduce.h"
#include "ops/views.h"

// The primitives work along the last axis.

namespace sorus::ops {
namespace {

Tensor row_sums(const Tensor& x) { return sum(x, Dims{-1}, true); }

Tensor below_row_maximum(const Tensor& x) { return x.numel() == 0 ? x : x - amax(stop_gradient(x), Dims{-1}, true); }

const Primitive kSoftmaxGrad{
    .name = "softmax_grad",
    .infer = infer_like_first,
    .decompose = [](const Call& call) -> Tensors {
      const Tensor& g = call.inputs[0];
      const Tensor& y = call.inputs[1];
      return {y * (g - row_sums(g * y))};
    },
};

const Primitive kSoftmax{
    .name = "softmax",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors { return {apply_one(kSoftmaxGrad, {b.grad(), b.outputs[0]})}; },
    .reads = {output_bit(0)},
    .decompose = [](const Call& call) -> Tensors {
      const Tensor powers = exp(below_row_maximum(call.inputs[0]));
      return {powers / row_sums(powers)};
    },
};

const Primitive kLogSoftmaxGrad{
    .name = "log_softmax_grad",
    .infer = infer_like_first,
    .decompose = [](const Call& call) -> Tensors {
      const Tensor& g = call.inputs[0];
      return {g - exp(call.inputs[1]) * row_sums(g)};
    },
};

const Primitive kLogSoftmax{
    .name = "log_softmax",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors { return {apply_one(kLogSoftmaxGrad, {b.grad(), b.outputs[0]})}; },
    .reads = {output_bit(0)},
    .decompose = [](const Call& call) -> Tensors {
      const Tensor shifted = below_row_maximum(call.inputs[0]);
      return {shifted - log(row_sums(exp(shifted)))};
    },
};

/// `values` where the label counts, and zero where it is ignored.
Tensor where_counted(const Tensor& values, const Call& call) {
  const std::optional<int64_t> ignored = call.attrs.as<CrossEntropyAttrs>().ignored;
  return ignored ? select(equal(call.inputs[1], *ignored), 0, values) : values;
}

/// Takes the logits, the labels and the losses' cotangent.
const Primitive kCrossEntropyGrad{
    .name = "cross_entropy_grad",
    .infer = infer_like_first,
    .decompose = [](const Call& call) -> Tensors {
      const Tensor& logits = call.inputs[0];
      const Tensor target = one_hot(call.inputs[1], logits.size(1), true, false, 1);
      return {(softmax(logits, 1) - target) * expand_dims(where_counted(call.inputs[2], call), 1)};
    },
};

const Primitive kCrossEntropy{
    .name = "cross_entropy",
    .infer = [](const Call& call) { return row_major_result(call.inputs[0].dtype(), call.inputs[1].shape()); },
    .derivative = [](const Backward& b) -> Tensors {
      if (!b.wanted[0]) return {};
      return {apply_one(kCrossEntropyGrad, {b.inputs[0], b.inputs[1], b.grad()}, b.attrs)};
    },
    .reads = {inputs_from(0)},
    .decompose = [](const Call& call) -> Tensors {
      const Tensor& logits = call.inputs[0];
      const Tensor labels = where_counted(call.inputs[1], call);
      // Gather would count a negative label from the end; moved below its range, it is reported.
      const Tensors picks{iota(logits.size(0)), select(less(labels, 0), labels - logits.size(1), labels)};
      return {where_counted(-gather(log_softmax(logits, 1), picks, 0), call)};
    },
    .can_fail = true,
};

Tensor normalize_rows(const Primitive& primitive, const Tensor& x, int64_t axis) {
  require_floating(x.dtype(), "the input");
  return along_axis(x, axis, [&](const Tensor& rows) { return cast(apply_one(primitive, {widen(rows)}), x.dtype()); });
}

}  // namespace

Tensor softmax(const Tensor& x, int64_t axis) { return normalize_rows(kSoftmax, x, axis); }

Tensor log_softmax(const Tensor& x, int64_t axis) { return normalize_rows(kLogSoftmax, x, axis); }

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, std::optional<int64_t> ignored) {
  require_floating(logits.dtype(), "the logits");
  require_integer(labels.dtype(), "the labels");
  if (logits.rank() != 2 || labels.shape() != Dims{logits.size(0)}) {
    fail(ErrorKind::ShapeMismatch, "logits of shape (rows, classes) need labels of shape (rows,), but got ",
         logits.shape(), " and ", labels.shape(), ".");
  }
  const Attrs attrs(CrossEntropyAttrs{ignored});
  return cast(apply_one(kCrossEntropy, {widen(logits), cast(labels, DType::Int64)}, attrs), logits.dtype());
}

}  // namespace sorus::ops
