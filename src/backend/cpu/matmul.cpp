#include "backend/cpu/gemm.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/matmul_bfloat16.h"
#include "backend/cpu/merge.h"
#include "backend/cpu/reuse.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

/// Adds to `c`. Tuned for nothing: float32 has `gemm`.
template <class T>
void multiply(const Tensor& a, const T* a_data, const Tensor& b, const T* b_data, T* c) {
  const int64_t depth = b.size(-2);
  const int64_t columns = b.size(-1);
  const int64_t down = a.strides()[a.rank() - 2];
  const int64_t across = a.strides().back();
  parallel_for(a.size(-2), columns * depth, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) {
      T* __restrict sums = c + i * columns;
      for (int64_t k = 0; k < depth; ++k) {
        const T factor = a_data[i * down + k * across];
        const T* __restrict row = b_data + k * columns;
        for (int64_t j = 0; j < columns; ++j) sums[j] = merged<Merge::Add>(sums[j], merged<Merge::Mul>(factor, row[j]));
      }
    }
  });
}

Layout batch_layout(const Tensor& x, const Dims& batch) {
  const size_t rank = x.rank() - 2;
  return Layout{subrange(x.shape(), 0, rank), subrange(x.strides(), 0, rank)}.broadcast(batch);
}

/// Calls `visit(offset in a, offset in b, offset in out)` for each product of the batch. Threads take whole products
/// if there are enough to go round, and otherwise share each one.
template <class Visit>
void for_each_product(const Tensor& a, const Tensor& b, const Tensor& out, const Visit& visit) {
  if (out.rank() == 2) return visit(0, 0, 0);
  const Dims batch = subrange(out.shape(), 0, out.rank() - 2);
  const Layout a_batch = batch_layout(a, batch);
  const Layout b_batch = batch_layout(b, batch);
  const RowWalk<2> walk({&a_batch, &b_batch}, all_axes(batch.size()));
  const int64_t count = element_count(batch);
  const int64_t size = out.numel() / count;
  parallel_for(count, count < kernel_threads() ? 0 : size * ceil_div(a.size(-1), 8), [&](int64_t first, int64_t last) {
    int64_t next = first;
    walk.for_each_row(first, last, [&](const RowWalk<2>::Offsets& at, int64_t length) {
      for (int64_t i = 0; i < length; ++i)
        visit(at[0] + i * walk.steps()[0], at[1] + i * walk.steps()[1], size * next++);
    });
  });
}

MatrixView matrix_at(const Tensor& x, int64_t offset) {
  return {x.data<float>() + offset, x.strides()[x.rank() - 2], x.strides().back()};
}

void matmul(const Call& call, TensorSpan outputs, const Epilogue& epilogue) {
  const Tensor& out = outputs[0];
  const Tensor& a = call.inputs[0];
  Tensor b = call.inputs[1];
  if (call.attrs.as<MatmulAttrs>().transpose_b) {
    Dims order = all_axes(b.rank());
    std::swap(order[b.rank() - 1], order[b.rank() - 2]);
    b = b.with_layout(b.layout().permute(order));
  }
  const Tensor bias = call.inputs.size() > 2 ? row_major(call.inputs[2]) : Tensor();

  if (out.dtype() == DType::BFloat16) {
    matmul_bfloat16(a, b, bias, out);
    return finish(out, epilogue);
  }
  if (out.dtype() == DType::Float32 && a.size(-1) > 0) {
    for_each_product(a, b, out, [&](int64_t in_a, int64_t in_b, int64_t in_out) {
      const int64_t columns = out.size(-1);
      const auto rows_done = [&](int64_t first, int64_t last) {
        epilogue(in_out + first * columns, in_out + last * columns);
      };
      const PanelProduct product{out.size(-2),
                                 columns,
                                 a.size(-1),
                                 matrix_at(a, in_a),
                                 matrix_at(b, in_b),
                                 out.data<float>() + in_out,
                                 columns,
                                 {bias ? bias.data<float>() : nullptr, 0, 1}};
      const auto pack = [&] { return std::make_shared<PackedMatrix>(product.b, Block{product.depth, columns}); };
      const auto packed =
          b.rank() == 2 && packs_operand(product) ? kept_packing<PackedMatrix>(b, Packing::Panels, pack) : nullptr;
      gemm(product, epilogue ? Epilogue(std::cref(rows_done)) : Epilogue(), packed.get());
    });
    return;
  }

  const Tensor start = bias ? bias : Tensor::scalar(0, out.dtype());
  copy_elements(start.with_layout(start.layout().broadcast(out.shape())), out);
  b = row_major(b);
  visit_dtype(out.dtype(), [&]<class Stored>() {
    using T = Computed<Stored>;
    for_each_product(a, b, out, [&](int64_t in_a, int64_t in_b, int64_t in_out) {
      multiply(a, a.data<T>() + in_a, b, b.data<T>() + in_b, out.data<T>() + in_out);
    });
  });
  finish(out, epilogue);
}

/// Batches and products of a few rows gain nothing from bfloat16 instructions.
bool accepts(const Call& call) {
  const Tensor& a = call.inputs[0];
  return !is_half(a.dtype()) ||
         (accepts_bfloat16(call) && a.rank() == 2 && call.inputs[1].rank() == 2 && a.size(0) >= 16);
}

}  // namespace

void add_matmul_kernels(KernelTable& table) { table["matmul"] = {run_alone<matmul>, accepts, 0, matmul}; }

}  // namespace sorus::cpu
