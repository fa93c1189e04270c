#include "backend/cpu/double_product.h"

#include <algorithm>
#include <vector>

#include "backend/cpu/simd/kernels.h"
#include "base/parallel.h"

namespace sorus::cpu {

void add_product(const StridedProduct<double>& p) {
  constexpr int64_t kRowsInCache = 384;
  parallel_for(p.rows, p.columns * p.depth / 16, [&](int64_t first, int64_t last) {
    for (; first < last; first += kRowsInCache) {
      StridedProduct<double> part = p;
      part.rows = std::min(kRowsInCache, last - first);
      part.a += first * p.a_down;
      part.c += first * p.c_down;
      simd().add_double_product(part);
    }
  });
}

/// One real product of twice the depth and width, in which each element of b is a block of two by two.
void add_product(const StridedProduct<std::complex<double>>& p) {
  using Complex = std::complex<double>;
  std::vector<Complex> a(p.rows * p.depth);
  std::vector<Complex> b(2 * p.depth * p.columns);
  for (int64_t i = 0; i < p.rows; ++i) {
    for (int64_t k = 0; k < p.depth; ++k) a[i * p.depth + k] = p.a[i * p.a_down + k * p.a_across];
  }
  for (int64_t k = 0; k < p.depth; ++k) {
    for (int64_t j = 0; j < p.columns; ++j) {
      const Complex value = p.b[k * p.b_down + j];
      b[2 * k * p.columns + j] = value;
      b[(2 * k + 1) * p.columns + j] = {-value.imag(), value.real()};
    }
  }
  const auto parts = [](Complex* values) { return reinterpret_cast<double*>(values); };
  add_product(StridedProduct<double>{p.rows, 2 * p.columns, 2 * p.depth, parts(a.data()), 2 * p.depth, 1,
                                     parts(b.data()), 2 * p.columns, parts(p.c), 2 * p.c_down, p.scale});
}

}  // namespace sorus::cpu
