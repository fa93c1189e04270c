#include "backend/cpu/matmul_bfloat16.h"

#include "backend/cpu/onednn.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

namespace sorus::cpu {

void matmul_bfloat16(const Tensor& a, const Tensor& b, const Tensor& bias, const Tensor& out) {
  const Tensor left = row_major(a);
  const Tensor right = b.layout().is_dense() ? b : row_major(b);
  const int64_t depth = a.size(1);
  const int64_t columns = b.size(1);
  const bool is_transposed = !right.is_row_major();
  parallel_for(a.size(0), depth * columns / 32, [&](int64_t first, int64_t last) {
    const int64_t rows = last - first;
    const auto make = [&]() -> onednn::Plan {
      const auto describe = [](const Layout& layout) { return onednn::describe(DType::BFloat16, layout); };
      const auto source = describe(Layout::row_major({rows, depth}));
      const auto weights = describe(Layout::in_order({depth, columns}, is_transposed ? Dims{1, 0} : Dims{0, 1}));
      const auto result = describe(Layout::row_major({rows, columns}));
      const auto shift = bias ? describe(Layout::row_major({1, columns})) : dnnl::memory::desc();
      std::vector<onednn::Plan::Argument> arguments{
          {DNNL_ARG_SRC, source}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, result, true}};
      if (bias) arguments.push_back({DNNL_ARG_BIAS, shift});
      return {dnnl::matmul::primitive_desc(onednn::engine(), source, weights, shift, result, onednn::attributes()),
              arguments};
    };
    // A convolution's key begins with its pass, which is never negative.
    onednn::cached_plan({-1, rows, depth, columns, is_transposed ? 1 : 0, bias ? 1 : 0}, make)
        .run({left.data<uint16_t>() + first * depth, right.data(), out.data<uint16_t>() + first * columns,
              bias ? bias.data() : nullptr});
  });
}

}  // namespace sorus::cpu
