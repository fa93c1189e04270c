#pragma once

// Shared by the kernels that weigh pixels, which compute in float or double.

#include "base/dtype.h"

namespace sorus::cpu {

template <class Visitor>
void visit_float(DType dtype, const Visitor& visitor) {
  if (dtype == DType::Float32) return visitor.template operator()<float>();
  visitor.template operator()<double>();
}

template <class T>
struct Tap {
  int64_t pixel;
  T weight;
};

template <class T>
void add_scaled(T* __restrict sums, const T* __restrict values, T weight, int64_t count) {
  if (count == 1) {
    sums[0] += weight * values[0];
  } else if (count == 3) {  // grey and colour pixels are too short to pay for a vector loop
    for (int i = 0; i < 3; ++i) sums[i] += weight * values[i];
  } else {
    for (int64_t i = 0; i < count; ++i) sums[i] += weight * values[i];
  }
}

}  // namespace sorus::cpu
