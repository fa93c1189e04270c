#pragma once

#include "backend/backend.h"
#include "backend/cpu/simd/kernels.h"

namespace sorus::cpu {

/// c = start + a b, in float32, where `b` is an ordinary matrix and the depth is not zero.
/// `rows_done(first, last)` is called once on each range of rows when it is final.
void gemm(const PanelProduct& product, const Epilogue& rows_done = {});

/// A right-hand matrix that is laid out once for many products.
class PackedMatrix {
 public:
  PackedMatrix(MatrixView b, Block block);
  /// As the `b` of a product for `multiply_panels`.
  MatrixView panels() const { return {static_cast<const float*>(memory_.data()), width_, width_ * rows_}; }

 private:
  int64_t width_;
  int64_t rows_;
  Storage memory_;
};

/// The bytes of one core's second-level cache.
int64_t cache_bytes();

}  // namespace sorus::cpu
