#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/kernels.h"
#include "backend/cpu/strided.h"
#include "base/error.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

/// Calls `visit(row, its first element's offset, its length)` for each row along the last axis of `x`.
template <class Visit>
void for_each_row_of(const Tensor& x, const Visit& visit) {
  const int64_t length = x.size(-1);
  parallel_for(x.numel() / length, 4 * length, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) visit(row, row * length, length);
  });
}

void softmax(const Call& call, TensorSpan outputs) {
  const Tensor x = row_major(call.inputs[0]);
  for_each_row_of(x, [&](int64_t /*row*/, int64_t at, int64_t length) {
    simd().softmax(outputs[0].data<float>() + at, x.data<float>() + at, length, 1);
  });
}

void log_softmax(const Call& call, TensorSpan outputs) {
  const Tensor x = row_major(call.inputs[0]);
  for_each_row_of(x, [&](int64_t /*row*/, int64_t at, int64_t length) {
    simd().log_softmax(outputs[0].data<float>() + at, x.data<float>() + at, length);
  });
}

template <auto SimdKernels::* RowGradient>
void gradient(const Call& call, TensorSpan outputs) {
  const Tensor g = row_major(call.inputs[0]);
  const Tensor y = row_major(call.inputs[1]);
  for_each_row_of(y, [&](int64_t /*row*/, int64_t at, int64_t length) {
    (simd().*RowGradient)(outputs[0].data<float>() + at, g.data<float>() + at, y.data<float>() + at, length);
  });
}

/// The row's label, or nothing if it is ignored.
std::optional<int64_t> label_of(const Call& call, int64_t row) {
  const int64_t label = call.inputs[1].data<int64_t>()[row * call.inputs[1].strides()[0]];
  if (label == call.attrs.as<CrossEntropyAttrs>().ignored) return std::nullopt;
  const int64_t classes = call.inputs[0].size(1);
  if (label < 0 || label >= classes) {
    fail(ErrorKind::OutOfRange, "the label ", label, " in row ", row, " is out of range for ", classes, " classes.");
  }
  return label;
}

void cross_entropy(const Call& call, TensorSpan outputs) {
  const Tensor logits = row_major(call.inputs[0]);
  for_each_row_of(logits, [&](int64_t row, int64_t at, int64_t length) {
    float& loss = outputs[0].data<float>()[row] = 0;
    if (const auto label = label_of(call, row)) {
      const float* x = logits.data<float>() + at;
      float largest = 0;
      loss = simd().log_sum_exp(x, length, &largest);
      loss += largest - x[*label];
    }
  });
}

void cross_entropy_grad(const Call& call, TensorSpan outputs) {
  const Tensor logits = row_major(call.inputs[0]);
  const Tensor weights = row_major(call.inputs[2]);
  for_each_row_of(logits, [&](int64_t row, int64_t at, int64_t length) {
    float* dx = outputs[0].data<float>() + at;
    if (const auto label = label_of(call, row)) {
      const float weight = weights.data<float>()[row];
      simd().softmax(dx, logits.data<float>() + at, length, weight);
      dx[*label] -= weight;
    } else {
      std::fill_n(dx, length, 0.0F);
    }
  });
}

}  // namespace

void add_softmax_kernels(KernelTable& table) {
  table["softmax"] = {softmax, accepts_float32};
  table["log_softmax"] = {log_softmax, accepts_float32};
  table["softmax_grad"] = {gradient<&SimdKernels::softmax_grad>, accepts_float32};
  table["log_softmax_grad"] = {gradient<&SimdKernels::log_softmax_grad>, accepts_float32};
  table["cross_entropy"] = {cross_entropy, accepts_float32};
  table["cross_entropy_grad"] = {cross_entropy_grad, accepts_float32};
}

}  // namespace sorus::cpu
