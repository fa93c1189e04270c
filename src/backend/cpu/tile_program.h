#pragma once

#include "backend/cpu/simd/kernels.h"
#include "ir/region.h"
#include "tensor/tensor.h"

namespace sorus::cpu {

/// The loop of an op other than cast and select, on operands that are not half-precision.
TileFunction find_tile(ElementOp op, DType operands);

/// Runs a region a tile at a time, so that its intermediate values never leave the cache.
class TileProgram {
 public:
  explicit TileProgram(const Region& region);

  /// The outputs share one dense layout, to whose shape the inputs broadcast.
  void run(TensorSpan inputs, TensorSpan outputs) const;

 private:
  struct Step {
    TileFunction function;
    int result;
    std::array<int, 3> operands;
  };

  int add_step(TileFunction function, DType result, const SmallVector<int, 3>& operands);
  int lower(const Region::Instruction& instruction, SmallVector<int, 3> operands);

  SmallVector<DType, 8> types_;  // of the inputs, then of each step's result
  SmallVector<Step, 4> steps_;
  SmallVector<int, 2> outputs_;
};

}  // namespace sorus::cpu
