#pragma once

#include "base/visit.h"
#include "ir/attributes.h"

namespace sorus::cpu {

/// Signed overflow is undefined in C++, so integer arithmetic is done in this type, and wraps.
template <class T>
using Wrapping = std::conditional_t<!std::is_integral_v<T> || std::is_same_v<T, bool>, T,
                                    std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>;

/// The meaning of each way to merge two values. NaN wins a comparison.
template <Merge How, class T>
T merged(T a, T b) {
  if constexpr (How == Merge::Set) {
    return b;
  } else if constexpr (kIsHalf<T>) {
    return T(merged<How>(static_cast<float>(a), static_cast<float>(b)));
  } else if constexpr (std::is_same_v<T, bool>) {
    return How == Merge::Add || How == Merge::Max ? (a | b) != 0 : (a & b) != 0;
  } else if constexpr (How == Merge::Add) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  } else if constexpr (How == Merge::Mul) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  } else {
    return (How == Merge::Max ? a > b : a < b) || a != a ? a : b;
  }
}

/// Calls `visitor.template operator()<How, T>()`, for those of `Allowed` that make sense for the dtype.
template <Merge... Allowed, class Visitor>
void visit_merge(Merge merge, DType dtype, const Visitor& visitor) {
  visit_dtype(dtype, [&]<class T>() {
    const auto attempt = [&]<Merge How>() {
      if constexpr (!kIsComplex<T> || How < Merge::Max) {
        if (merge == How) visitor.template operator()<How, T>();
      }
    };
    (attempt.template operator()<Allowed>(), ...);
  });
}

}  // namespace sorus::cpu
