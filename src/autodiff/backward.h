#pragma once

#include "dispatch/tape.h"

namespace sorus {

/// Walks a closed tape from its `outputs` to its `targets`, freeing it on the way, and gives the targets' gradients.
/// An undefined seed is ones. An output may be `kNoSlot`; a target that nothing reaches gets zeros.
Tensors backward(Tape& tape, std::span<const Tape::Slot> outputs, TensorSpan seeds,
                 std::span<const Tape::Slot> targets);

/// Passes the whole gradient of `value`, from all its uses, through `hook`. Hooks run in the order they were added.
/// Does nothing unless the tape tracks the value.
void add_hook(Tape& tape, const Tensor& value, BackwardFunction hook);

struct ValueAndGrad {
  Tensor value;
  Tensors gradients;
};
/// Runs `function` and gives the gradient of its result's sum for each of `with_respect_to`, which it may use.
ValueAndGrad value_and_grad(const std::function<Tensor()>& function, TensorSpan with_respect_to);

}  // namespace sorus
