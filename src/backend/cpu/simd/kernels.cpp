#include "backend/cpu/simd/vec.h"

namespace sorus::cpu::SORUS_ISA {

void fill(SimdKernels& kernels) {
  add_tiles(kernels);
  add_power_tile(kernels);
  add_double_kernels(kernels);
  add_gemm_kernels(kernels);
  add_recurrent_kernels(kernels);
  add_winograd_kernels(kernels);
  add_depthwise_kernels(kernels);
  add_half_kernels(kernels);
  add_row_kernels(kernels);
  add_column_kernels(kernels);
  add_update_kernels(kernels);
}

}  // namespace sorus::cpu::SORUS_ISA
