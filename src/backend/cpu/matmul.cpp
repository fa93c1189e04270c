#include <oneapi/dnnl/dnnl.h>

#include "backend/cpu/kernels.h"
#include "backend/cpu/merge.h"
#include "backend/cpu/strided.h"
#include "base/error.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

/// The last two axes of a tensor, with unit stride along its rows, or if `transposed` along its columns.
struct Matrices {
  Tensor values;
  bool transposed;
  int64_t leading;
};

Matrices as_matrices(const Tensor& x, bool allow_transposed) {
  const int64_t rows = x.size(-2);
  const int64_t columns = x.size(-1);
  const int64_t down = x.strides()[x.rank() - 2];
  const int64_t across = x.strides()[x.rank() - 1];
  if ((across == 1 || columns == 1) && (down >= columns || rows == 1)) return {x, false, rows == 1 ? columns : down};
  if (allow_transposed && (down == 1 || rows == 1) && across >= rows) return {x, true, across};
  return {row_major(x), false, columns};
}

struct Product {
  Matrices a;
  Matrices b;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  bool accumulates;
};

/// Adds to `c`. The rows of `b` are contiguous.
template <class T>
void multiply(const Product& p, const T* a, const T* b, T* c) {
  const int64_t down = p.a.transposed ? 1 : p.a.leading;
  const int64_t across = p.a.transposed ? p.a.leading : 1;
  parallel_for(p.rows, p.columns * p.depth, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) {
      T* __restrict sums = c + i * p.columns;
      for (int64_t k = 0; k < p.depth; ++k) {
        const T factor = a[i * down + k * across];
        const T* __restrict row = b + k * p.b.leading;
        for (int64_t j = 0; j < p.columns; ++j)
          sums[j] = merged<Merge::Add>(sums[j], merged<Merge::Mul>(factor, row[j]));
      }
    }
  });
}

void multiply(const Product& p, const float* a, const float* b, float* c) {
  const dnnl_status_t status =
      dnnl_sgemm(p.a.transposed ? 'T' : 'N', p.b.transposed ? 'T' : 'N', p.rows, p.columns, p.depth, 1, a, p.a.leading,
                 b, p.b.leading, p.accumulates ? 1 : 0, c, p.columns);
  if (status != dnnl_success) fail(ErrorKind::Runtime, "oneDNN failed with status ", static_cast<int>(status), ".");
}

Layout batch_layout(const Tensor& x, const Dims& batch) {
  const size_t rank = x.rank() - 2;
  return Layout{subrange(x.shape(), 0, rank), subrange(x.strides(), 0, rank)}.broadcast(batch);
}

void matmul(const Call& call, TensorSpan outputs) {
  const Tensor& out = outputs[0];
  Tensor b = call.inputs[1];
  if (call.attrs.as<MatmulAttrs>().transpose_b) {
    Dims order = all_axes(b.rank());
    std::swap(order[b.rank() - 1], order[b.rank() - 2]);
    b = b.with_layout(b.layout().permute(order));
  }
  const bool is_float = out.dtype() == DType::Float32;
  const int64_t depth = b.size(-2);
  const bool has_bias = call.inputs.size() > 2;
  const bool accumulates = has_bias || !is_float || depth == 0;
  if (accumulates) {
    const Tensor start = has_bias ? call.inputs[2] : Tensor::scalar(0, out.dtype());
    copy_elements(start.with_layout(start.layout().broadcast(out.shape())), out);
  }
  if (depth == 0) return;

  const Product p{
      as_matrices(call.inputs[0], true), as_matrices(b, is_float), out.size(-2), out.size(-1), depth, accumulates};
  const Dims batch = subrange(out.shape(), 0, out.rank() - 2);
  const Layout a_batch = batch_layout(p.a.values, batch);
  const Layout b_batch = batch_layout(p.b.values, batch);
  const RowWalk<2> walk({&a_batch, &b_batch}, all_axes(batch.size()));
  const int64_t count = element_count(batch);
  // Threads take whole products if there are enough to go round, and otherwise share each one.
  const int64_t cost = count < kernel_threads() ? 0 : p.rows * p.columns * ceil_div(depth, 8);
  visit_dtype(out.dtype(), [&]<class Stored>() {
    using T = Computed<Stored>;
    parallel_for(count, cost, [&](int64_t first, int64_t last) {
      T* c = out.data<T>() + first * p.rows * p.columns;
      walk.for_each_row(first, last, [&](const RowWalk<2>::Offsets& at, int64_t length) {
        for (int64_t i = 0; i < length; ++i, c += p.rows * p.columns) {
          multiply(p, p.a.values.data<const T>() + at[0] + i * walk.steps()[0],
                   p.b.values.data<const T>() + at[1] + i * walk.steps()[1], c);
        }
      });
    });
  });
}

}  // namespace

void add_matmul_kernels(KernelTable& table) { table["matmul"] = {matmul}; }

}  // namespace sorus::cpu
