#pragma once

// Shared by the kernels that scan, sort and search along the last axis.

#include <bit>
#include <utility>
#include <vector>

#include "backend/cpu/strided.h"
#include "base/parallel.h"
#include "base/visit.h"

namespace sorus::cpu {

/// Calls `visit(output row, input row, length)` for each row along the last axis.
template <class Out, class In, class Visit>
void for_each_last_axis(const Tensor& output, const Tensor& input, const Visit& visit) {
  const Tensor x = row_major(input);
  const int64_t length = x.size(-1);
  parallel_for(x.numel() / length, length * 4, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      visit(output.data<Out>() + row * output.size(-1), x.data<In>() + row * length, length);
    }
  });
}

template <class Visitor>
void visit_ordered(DType dtype, const Visitor& visitor) {
  visit_dtype(dtype, [&]<class T>() {
    if constexpr (std::is_arithmetic_v<T>) visitor.template operator()<T>();
  });
}

/// An unsigned number that sorts as the value does, with NaN last.
template <class T>
uint64_t sort_key(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    constexpr Bits kAll = ~Bits{0};
    constexpr Bits kSign = ~(kAll >> 1);
    const auto bits = std::bit_cast<Bits>(value + T{0});  // the sum turns -0 into 0
    return value != value ? kAll : bits ^ ((bits & kSign) != 0 ? kAll : kSign);
  } else {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? uint64_t{1} << 63 : 0);
  }
}

}  // namespace sorus::cpu
