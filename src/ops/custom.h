#pragma once

#include "dispatch/tape.h"
#include "ir/custom_attributes.h"

namespace sorus::ops {

/// Runs a user's compiled kernel, which may write to `inputs`: they must be row-major and the caller's alone.
/// Gives the outputs that are not inputs.
Tensors custom_call(TensorSpan inputs, CustomKernelAttrs attrs);

/// Gives aliases of `outputs`, whose cotangents `backward` maps to the gradients of `inputs`.
Tensors attach_backward(TensorSpan inputs, TensorSpan outputs, const BackwardFunction& backward);

}  // namespace sorus::ops
