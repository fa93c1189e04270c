#include "ops/optimizer.h"

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

const Primitive kAdam{
    .name = "adam",
    .infer =
        [](const Call& call) {
          Specs specs;
          for (const Tensor& state : call.inputs.first(3))
            specs.push_back({state.dtype(), Layout::row_major(state.shape())});
          return specs;
        },
    .decompose = [](const Call& call) -> Tensors {
      const auto& [beta1, beta2, eps, nesterov] = call.attrs.as<AdamAttrs>();
      const TensorSpan in = call.inputs;
      const Tensor g = widen(in[3]);
      const Tensor m = widen(in[1]) * beta1 + g * (1 - beta1);
      const Tensor v = widen(in[2]) * beta2 + square(g) * (1 - beta2);
      const Tensor direction = nesterov ? m * beta1 + g * (1 - beta1) : m;
      const Tensor weight = widen(in[0]) - in[4] * direction / (sqrt(v) + eps);
      return {cast(weight, in[0].dtype()), cast(m, in[1].dtype()), cast(v, in[2].dtype())};
    },
    .differentiable_outputs = 0,
    .updated_inputs = 3,
    .joins = true,
};

}  // namespace

Tensors adam(const Tensor& weight, const Tensor& first_moment, const Tensor& second_moment, const Tensor& gradient,
             const Tensor& rate, const Attrs& adam_attrs, Donations donations) {
  require_floating(weight.dtype(), "a weight");
  require_shape(gradient, weight.shape(), "a gradient");
  require_shape(first_moment, weight.shape(), "a moment");
  require_shape(second_moment, weight.shape(), "a moment");
  const Tensor step_size = cast(reshape(rate, {}), compute_type(weight.dtype()));
  return apply(kAdam, Tensors{weight, first_moment, second_moment, gradient, step_size}, adam_attrs, donations);
}

}  // namespace sorus::ops
