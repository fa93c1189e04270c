#include "ops/custom.h"

#include "dispatch/apply.h"
#include "dispatch/mapping.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

const Primitive kCustomCall{
    .name = "custom_call",
    .infer =
        [](const Call& call) {
          Specs specs;
          for (const auto& [result, input] : call.attrs.as<CustomKernelAttrs>().outputs) {
            if (input < 0) specs.push_back({result.dtype, Layout::row_major(result.shape)});
          }
          return specs;
        },
    .differentiable_outputs = 0,
    .has_effects = true,
};

}  // namespace

Tensors custom_call(TensorSpan inputs, CustomKernelAttrs attrs) {
  return apply(kCustomCall, inputs, Attrs(std::move(attrs)));
}

Tensors attach_backward(TensorSpan inputs, TensorSpan outputs, const BackwardFunction& backward) {
  if (const auto* scope = MappingScope::mapping_any(inputs, outputs))
    return scope->attach_backward(inputs, outputs, backward);
  Tensors aliases;
  for (const Tensor& output : outputs) aliases.push_back(stop_gradient(output));
  TapeStack::current().for_each_recording([&](Tape& tape) { tape.record(backward, inputs, aliases); });
  return aliases;
}

}  // namespace sorus::ops
