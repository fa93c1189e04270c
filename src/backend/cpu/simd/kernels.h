#pragma once

// The float32 loops that are built once for each instruction set. Files in this folder include no header of the
// standard library's or of ours that defines functions: the linker could pick such a function's AVX-512 copy for all.

#include <cstdint>

#include "ir/element_op.h"

namespace sorus::cpu {

/// One elementwise op on `count` contiguous elements. The output may be one of the operands.
using TileFunction = void (*)(void* out, const void* a, const void* b, const void* c, int64_t count);

/// A contiguous block of rows.
struct Block {
  int64_t rows;
  int64_t columns;
};

struct AdamStep {
  float rate;
  float beta1;
  float one_minus_beta1;
  float beta2;
  float one_minus_beta2;
  float eps;
  bool nesterov;
};

// NOLINTBEGIN(modernize-avoid-c-arrays)
struct SimdKernels {
  const char* name;
  /// Null where the generic loop serves.
  TileFunction tiles[kElementOpCount];

  float (*sum)(const float* x, int64_t count);
  void (*column_sums)(float* sums, const float* x, Block block, int64_t row_stride);

  // Along one row.
  void (*softmax)(float* y, const float* x, int64_t count, float scale);
  /// Gives log(sum(exp(x - largest))), and sets `largest`.
  float (*log_sum_exp)(const float* x, int64_t count, float* largest);
  void (*log_softmax)(float* y, const float* x, int64_t count);
  void (*softmax_grad)(float* dx, const float* g, const float* y, int64_t count);
  void (*log_softmax_grad)(float* dx, const float* g, const float* y, int64_t count);
  void (*layer_norm)(float* y, float* mean, float* variance, const float* x, const float* gamma, const float* beta,
                     int64_t count, float eps);
  /// Adds to `dgamma` and `dbeta`.
  void (*layer_norm_grad)(float* dx, float* dgamma, float* dbeta, const float* g, const float* x, const float* gamma,
                          int64_t count, float mean, float scale);

  // With one coefficient or result for each column.
  /// The mean, and the sum of squared deviations from it.
  void (*column_moments)(float* mean, float* deviations, const float* x, Block block);
  /// y = (x - mean) * scale + shift
  void (*column_affine)(float* y, const float* x, const float* mean, const float* scale, const float* shift,
                        Block block);
  /// The sums of g, and of g * (x - mean).
  void (*column_products)(float* sums, float* products, const float* g, const float* x, const float* mean, Block block);
  /// dx = g * g_scale + (x - mean) * x_scale + shift
  void (*column_combine)(float* dx, const float* g, const float* x, const float* mean, const float* g_scale,
                         const float* x_scale, const float* shift, Block block);

  /// One output pixel: the largest value of each channel among `pixels` of a channels-last image, and its pixel.
  void (*max_of_pixels)(float* values, int32_t* positions, const float* image, const int32_t* pixels, int64_t count,
                        int64_t channels);
  void (*adam)(float* weight, float* m, float* v, const float* g, int64_t count, const AdamStep& step);
  /// Four values for each of the counters [first, first + count) of one Philox4x32-10 stream.
  void (*philox)(uint32_t* out, uint64_t seed, uint64_t stream, uint64_t first, int64_t count);
};
// NOLINTEND(modernize-avoid-c-arrays)

/// The best set that this processor runs, unless the environment variable SORUS_ISA names another.
const SimdKernels& simd();

}  // namespace sorus::cpu
