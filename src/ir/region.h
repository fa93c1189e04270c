#pragma once

#include "base/dtype.h"
#include "base/small_vector.h"
#include "ir/element_op.h"

namespace sorus {

/// A straight-line program over elements. Values are numbered: first the inputs, then each instruction's result.
struct Region {
  struct Instruction {
    ElementOp op;
    DType result;
    SmallVector<int, 3> operands;
  };

  DType type_of(int value) const {
    const auto index = static_cast<size_t>(value);
    return index < inputs.size() ? inputs[index] : instructions[index - inputs.size()].result;
  }
  /// Gives the number of the new value.
  int append(Instruction instruction) {
    instructions.push_back(std::move(instruction));
    return static_cast<int>(inputs.size() + instructions.size()) - 1;
  }

  SmallVector<DType, 4> inputs;
  SmallVector<Instruction, 4> instructions;
  SmallVector<int, 2> outputs;
};

}  // namespace sorus
