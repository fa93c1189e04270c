#pragma once

// Ops that write to variables.

#include "ir/custom_attributes.h"
#include "ops/elementwise.h"
#include "state/variable.h"

namespace sorus {

using Variables = SmallVector<Ref<Variable>, 4>;

/// One step of `ops::adam` for each weight. All shapes are checked before the first is written.
void adam_step(const Variables& weights, TensorSpan gradients, const Variables& first_moments,
               const Variables& second_moments, const ops::Operand& rate, const AdamAttrs& attrs);

/// `ops::batch_norm`, which in training writes the running statistics.
Tensor batch_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, const Ref<Variable>& mean,
                  const Ref<Variable>& variance, bool training, double momentum, double eps);

/// Runs a user's kernel on the variables' own memory, so that everyone sees what it writes there.
Variables custom_call(const Variables& inputs, const CustomKernelAttrs& attrs);

}  // namespace sorus
