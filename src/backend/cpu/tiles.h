#pragma once

// The loops behind elementwise ops. Half-precision values are only cast and selected: arithmetic is in float32.

#include "backend/cpu/simd/kernels.h"
#include "base/visit.h"

namespace sorus::cpu {

/// These give null for an op that makes no sense on the dtype.
TileFunction unary_tile(ElementOp op, DType operand);
TileFunction binary_tile(ElementOp op, DType operands);
TileFunction cast_tile(DType from, DType to);
TileFunction select_tile(DType dtype);

/// The tile of a function of one or two values of type T. Its result must have the op's own type.
template <class T, class Function>
TileFunction tile_of(Function /*function*/) {
  return [](void* out, const void* a, const void* b, const void* /*c*/, int64_t count) {
    const auto* x = static_cast<const T*>(a);
    if constexpr (std::is_invocable_v<Function, T>) {
      auto* z = static_cast<std::invoke_result_t<Function, T>*>(out);
      for (int64_t i = 0; i < count; ++i) z[i] = Function{}(x[i]);
    } else {
      const auto* y = static_cast<const T*>(b);
      auto* z = static_cast<std::invoke_result_t<Function, T, T>*>(out);
      for (int64_t i = 0; i < count; ++i) z[i] = Function{}(x[i], y[i]);
    }
  };
}

}  // namespace sorus::cpu
