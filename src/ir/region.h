#pragma once

#include <string_view>

#include "base/dtype.h"
#include "base/small_vector.h"
#include "ir/element_op.h"

namespace sorus {

constexpr std::string_view name_of(ElementOp op) {
#define SORUS_NAME(Name, name) #name,
  constexpr std::array names{SORUS_ELEMENT_OPS(SORUS_NAME)};
#undef SORUS_NAME
  return names[static_cast<size_t>(op)];
}

/// A straight-line program over elements. Values are numbered: first the inputs, then each instruction's result.
struct Region {
  struct Instruction {
    ElementOp op;
    DType result;
    SmallVector<int, 3> operands;
    bool operator==(const Instruction&) const = default;
  };

  /// Whether an instruction after the one that makes `result` reads `value`.
  bool is_read_after(int value, int result) const {
    return std::any_of(instructions.begin() + (result - inputs.size()) + 1, instructions.end(),
                       [&](const Instruction& later) {
                         return std::find(later.operands.begin(), later.operands.end(), value) != later.operands.end();
                       });
  }
  bool ends_with_its_output() const { return outputs.back() + 1U == inputs.size() + instructions.size(); }
  void move_input_first(int input) {
    std::rotate(inputs.begin(), inputs.begin() + input, inputs.begin() + input + 1);
    for (Instruction& instruction : instructions) {
      for (int& operand : instruction.operands) operand = operand == input ? 0 : operand + (operand < input ? 1 : 0);
    }
  }
  /// Gives the number of the new value.
  int append(Instruction instruction) {
    instructions.push_back(std::move(instruction));
    return static_cast<int>(inputs.size() + instructions.size()) - 1;
  }

  bool operator==(const Region&) const = default;

  SmallVector<DType, 4> inputs;
  SmallVector<Instruction, 4> instructions;
  SmallVector<int, 2> outputs;
};

}  // namespace sorus
