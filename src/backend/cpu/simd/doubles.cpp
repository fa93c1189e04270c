#include "backend/cpu/simd/vec.h"

namespace sorus::cpu::SORUS_ISA {
namespace {

using DoubleProduct = StridedProduct<double>;
using DoubleVec = xsimd::batch<double>;
constexpr int64_t kDoubleLanes = DoubleVec::size;
constexpr int kDoubleVectors = kDoubleLanes == 8 ? 4 : 2;
constexpr int64_t kDoublePanel = kDoubleVectors * kDoubleLanes;

// NOLINTBEGIN(modernize-avoid-c-arrays)
template <int Rows>
[[gnu::flatten]] void add_double_tile(const DoubleProduct& p, const double* a, const double* panel, int64_t depth,
                                      double* c, int64_t columns) {
  DoubleVec sums[Rows][kDoubleVectors] = {};
  const int64_t down = p.a_down;
  const int64_t across = p.a_across;
  do {
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < kDoubleVectors; ++j) {
        sums[i][j] = xsimd::fma(DoubleVec(a[i * down]), DoubleVec::load_aligned(panel + j * kDoubleLanes), sums[i][j]);
      }
    }
    a += across;
    panel += kDoublePanel;
  } while (--depth > 0);

  alignas(64) double tile[Rows][kDoublePanel];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < kDoubleVectors; ++j) sums[i][j].store_aligned(tile[i] + j * kDoubleLanes);
  }
  for (int i = 0; i < Rows; ++i, c += p.c_down) {
    for (int64_t j = 0; j < columns; ++j) c[j] += tile[i][j];
  }
}

void add_double_product(const DoubleProduct& p) {
  constexpr int64_t kDepth = 128;  // so that a panel stays in the first-level cache
  alignas(64) double panel[kDepth * kDoublePanel];
  for (int64_t k = 0; k < p.depth; k += kDepth) {
    const int64_t depth = p.depth - k < kDepth ? p.depth - k : kDepth;
    for (int64_t column = 0; column < p.columns; column += kDoublePanel) {
      const int64_t columns = p.columns - column < kDoublePanel ? p.columns - column : kDoublePanel;
      for (int64_t row = 0; row < depth; ++row) {
        const double* from = p.b + (k + row) * p.b_down + column;
        for (int64_t j = 0; j < kDoublePanel; ++j) panel[row * kDoublePanel + j] = j < columns ? p.scale * from[j] : 0;
      }
      const auto add_tile = [&]<int Rows>(int64_t row) {
        add_double_tile<Rows>(p, p.a + row * p.a_down + k * p.a_across, panel, depth, p.c + row * p.c_down + column,
                              columns);
      };
      int64_t row = 0;
      for (; row + 6 <= p.rows; row += 6) add_tile.template operator()<6>(row);
      for (; row + 2 <= p.rows; row += 2) add_tile.template operator()<2>(row);
      if (row < p.rows) add_tile.template operator()<1>(row);
    }
  }
}
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

void add_double_kernels(SimdKernels& kernels) { kernels.add_double_product = add_double_product; }

}  // namespace sorus::cpu::SORUS_ISA
