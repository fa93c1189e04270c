#pragma once

#include "backend/backend.h"
#include "backend/cpu/simd/kernels.h"

namespace sorus::cpu {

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

/// c = start + a b, in float32, where `b` is an ordinary matrix and the depth is not zero.
/// `rows_done(first, last)` is called once on each range of rows when it is final. `packed` may hold all of `b`.
void gemm(const PanelProduct& product, const Epilogue& rows_done = {}, const PackedMatrix* packed = nullptr);

/// Where the matrix of `x` begins that belongs to one item of the batch of `out`, to which that of `x` broadcasts.
int64_t batch_offset(const Tensor& x, const Tensor& out, int64_t item);
/// That matrix of a float32 tensor, from `row` on.
MatrixView matrix_for(const Tensor& x, const Tensor& out, int64_t item, int64_t row = 0);

/// Whether such a product packs `b` at all.
bool packs_operand(const PanelProduct& product);

/// The bytes of one core's second-level cache.
int64_t cache_bytes();

}  // namespace sorus::cpu
