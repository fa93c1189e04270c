#include "backend/cpu/denormals.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/kernels.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

void adam(const Call& call, TensorSpan outputs) {
  const auto& attrs = call.attrs.as<AdamAttrs>();
  const AdamStep step{.rate = *call.inputs[4].data<float>(),
                      .beta1 = static_cast<float>(attrs.beta1),
                      .one_minus_beta1 = static_cast<float>(1 - attrs.beta1),
                      .beta2 = static_cast<float>(attrs.beta2),
                      .one_minus_beta2 = static_cast<float>(1 - attrs.beta2),
                      .eps = static_cast<float>(attrs.eps),
                      .nesterov = attrs.nesterov};
  const Tensor gradient = row_major(call.inputs[3]);
  for (size_t i = 0; i < outputs.size(); ++i) start_from(call.inputs[i], outputs[i]);
  parallel_for(gradient.numel(), 4, [&](int64_t first, int64_t last) {
    const FlushDenormals flush;
    simd().adam(outputs[0].data<float>() + first, outputs[1].data<float>() + first, outputs[2].data<float>() + first,
                gradient.data<float>() + first, last - first, step);
  });
}

bool all_float32(const Call& call) {
  return std::all_of(call.inputs.begin(), call.inputs.end(),
                     [](const Tensor& x) { return x.dtype() == DType::Float32; });
}

}  // namespace

void add_optimizer_kernels(KernelTable& table) { table["adam"] = {adam, all_float32}; }

}  // namespace sorus::cpu
