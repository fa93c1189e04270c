#include "backend/cpu/denormals.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/kernels.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

constexpr size_t kInputs = 5;
constexpr size_t kOutputs = 3;

/// For one weight, or for several one after another, in one parallel loop. Each thread takes the same part of
/// every weight, which is the part that it reads in products, and may still have in its cache.
void adam(const Call& call, TensorSpan outputs) {
  const auto& attrs = call.attrs.as<AdamAttrs>();
  Tensors gradients;
  int64_t total = 0;
  for (size_t i = 0; i < outputs.size() / kOutputs; ++i) {
    gradients.push_back(row_major(call.inputs[kInputs * i + 3]));
    total += gradients.back().numel();
    for (size_t k = 0; k < kOutputs; ++k) start_from(call.inputs[kInputs * i + k], outputs[kOutputs * i + k]);
  }
  const int64_t shares = kernel_threads();
  parallel_for(shares, 4 * total / shares, [&](int64_t first, int64_t last) {
    const FlushDenormals flush;
    AdamStep step{.beta1 = static_cast<float>(attrs.beta1),
                  .one_minus_beta1 = static_cast<float>(1 - attrs.beta1),
                  .beta2 = static_cast<float>(attrs.beta2),
                  .one_minus_beta2 = static_cast<float>(1 - attrs.beta2),
                  .eps = static_cast<float>(attrs.eps),
                  .nesterov = attrs.nesterov};
    for (size_t i = 0; i < gradients.size(); ++i) {
      constexpr int64_t kLine = 16;
      const int64_t size = gradients[i].numel();
      const auto boundary = [&](int64_t share) {
        return std::min(ceil_div(size, kLine) * share / shares * kLine, size);
      };
      const int64_t start = boundary(first);
      const int64_t count = boundary(last) - start;
      step.rate = *call.inputs[kInputs * i + 4].data<float>();
      const auto state = [&](size_t k) { return outputs[kOutputs * i + k].data<float>() + start; };
      simd().adam(state(0), state(1), state(2), gradients[i].data<float>() + start, count, step);
    }
  });
}

bool all_float32(const Call& call) {
  return std::all_of(call.inputs.begin(), call.inputs.end(),
                     [](const Tensor& x) { return x.dtype() == DType::Float32; });
}

}  // namespace

void add_optimizer_kernels(KernelTable& table) { table["adam"] = {adam, all_float32}; }

}  // namespace sorus::cpu
