#pragma once

#include <cstdint>

namespace sorus::cpu {

/// c += scale a b. The rows of b and c are contiguous.
template <class T>
struct StridedProduct {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  const T* a;
  int64_t a_down;
  int64_t a_across;
  const T* b;
  int64_t b_down;
  T* c;
  int64_t c_down;
  double scale = 1;
};

}  // namespace sorus::cpu
