#include "backend/cpu/sparse.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

/// Each thread owns a band of rows and passes over the other entries, so the sums do not depend on the thread count.
template <class T>
void multiply(TensorSpan inputs, const Tensor& output) {
  const int64_t count = inputs[0].numel();
  const int64_t depth = inputs[1].size(0);
  const int64_t height = output.size(0);
  const int64_t width = output.size(1);
  const int64_t bands = width < 4 ? 1 : kernel_threads();
  parallel_for(bands, count * width, [&](int64_t first_band, int64_t last_band) {
    const T* values = inputs[0].data<T>();
    const T* dense = inputs[1].data<T>();
    const int64_t* rows = inputs[2].data<int64_t>();
    const int64_t* columns = inputs[3].data<int64_t>();
    const int64_t row_step = inputs[2].strides()[0];
    const int64_t column_step = inputs[3].strides()[0];
    const int64_t first = height * first_band / bands;
    const int64_t last = height * last_band / bands;
    T* sums = output.data<T>();
    std::fill(sums + first * width, sums + last * width, T{0});
    for (int64_t entry = 0; entry < count; ++entry) {
      const int64_t row = rows[entry * row_step];
      const int64_t column = columns[entry * column_step];
      if (row < 0 || row >= height || column < 0 || column >= depth) {
        fail(ErrorKind::OutOfRange, "the index ", Dims{row, column}, " lies outside the shape ", Dims{height, depth},
             ".");
      }
      if (row < first || row >= last) continue;
      T* __restrict target = sums + row * width;
      const T* __restrict source = dense + column * width;
      const T value = values[entry];
      if (width == 1) {
        *target += value * *source;
        continue;
      }
      for (int64_t i = 0; i < width; ++i) target[i] += value * source[i];
    }
  });
}

}  // namespace

void sparse_matmul(const Call& call, TensorSpan outputs) {
  (outputs[0].dtype() == DType::Float32 ? multiply<float> : multiply<double>)(call.inputs, outputs[0]);
}

}  // namespace sorus::cpu
