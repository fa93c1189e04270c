#include "backend/cpu/reduce.h"

#include "backend/cpu/kernels.h"
#include "backend/cpu/merge.h"
#include "backend/cpu/simd/kernels.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

/// Reduces the rows of a block, `stride` elements apart, to one.
using BlockReducer = void (*)(void* out, const void* in, Block block, int64_t stride);

template <Merge How, class T>
void reduce_block(void* out, const void* in, Block block, int64_t stride) {
  T* __restrict result = static_cast<T*>(out);
  const T* __restrict x = static_cast<const T*>(in);
  if constexpr (How == Merge::Add && std::is_same_v<T, float>) {
    if (stride == 1) {
      *result = simd().sum(x, block.rows);
    } else {
      simd().column_sums(result, x, block, stride);
    }
  } else if (stride == 1) {
    // A long run is first folded as if it were rows, which vectorises.
    constexpr int64_t kWidth = 16;
    const int64_t folded = block.rows / kWidth;
    std::array<T, kWidth> lanes{x[0]};
    if (folded > 0) reduce_block<How, T>(lanes.data(), x, {folded, kWidth}, kWidth);
    T value = lanes[0];
    for (int64_t i = 1; folded > 0 && i < kWidth; ++i) value = merged<How>(value, lanes[i]);
    for (int64_t i = std::max<int64_t>(folded * kWidth, 1); i < block.rows; ++i) value = merged<How>(value, x[i]);
    *result = value;
  } else {
    std::copy_n(x, block.columns, result);
    for (int64_t row = 1; row < block.rows; ++row) {
      for (int64_t i = 0; i < block.columns; ++i) result[i] = merged<How>(result[i], x[row * stride + i]);
    }
  }
}

BlockReducer reducer_for(Merge merge, DType dtype) {
  BlockReducer reducer = nullptr;
  visit_merge<Merge::Add, Merge::Mul, Merge::Max, Merge::Min>(
      merge, dtype, [&]<Merge How, class T>() { reducer = reduce_block<How, Computed<T>>; });
  return reducer;
}

/// Long axes go in rounds of fixed chunks, which keeps sums accurate and the same for any number of threads.
int64_t chunk_length(int64_t inner) { return std::max<int64_t>(64, 4096 / inner); }

/// (outer, length, inner) to (outer, inner), in `into` if that is defined.
Tensor reduce_middle(BlockReducer reducer, Tensor x, int64_t outer, int64_t length, int64_t inner, const Tensor& into) {
  constexpr int64_t kColumns = 512;
  const auto size = static_cast<int64_t>(size_of(x.dtype()));
  const int64_t chunk = chunk_length(inner);
  const int64_t strips = ceil_div(inner, kColumns);
  do {
    const int64_t chunks = ceil_div(length, chunk);
    const Tensor result = chunks == 1 && into ? into : Tensor::empty(x.dtype(), {outer * chunks * inner});
    const int64_t cost = std::min(length, chunk) * std::min(inner, kColumns);
    parallel_for(outer * chunks * strips, cost, [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        const int64_t column = task % strips * kColumns;
        const int64_t part = task / strips;
        const int64_t row = part % chunks * chunk;
        reducer(result.data() + (part * inner + column) * size,
                x.data() + ((part / chunks * length + row) * inner + column) * size,
                {std::min(chunk, length - row), std::min(kColumns, inner - column)}, inner);
      }
    });
    x = result;
    length = chunks;
  } while (length > 1);
  return x;
}

void reduce(const Call& call, TensorSpan outputs) {
  const auto& attrs = call.attrs.as<ReduceAttrs>();
  const Tensor& out = outputs[0];
  if (call.inputs[0].numel() == 0) {
    const Tensor identity = Tensor::scalar(attrs.merge == Merge::Mul ? 1 : 0, out.dtype());
    return copy_elements(identity.with_layout(identity.layout().broadcast(out.shape())), out);
  }
  if (call.inputs[0].numel() == out.numel()) return copy_elements(call.inputs[0], out);

  const BlockReducer reducer = reducer_for(attrs.merge, out.dtype());

  // The output has the input's order of axes. Each run of neighbouring reduced axes is one pass, the innermost first.
  const Dims order = call.inputs[0].layout().order();
  const Dims shape = call.inputs[0].shape();
  Tensor x = in_layout(call.inputs[0], Layout::in_order(shape, order));
  int64_t inner = 1;
  for (size_t next = order.size(); x.numel() > out.numel();) {
    int64_t length = 1;
    for (; next > 0 && out.shape()[order[next - 1]] == 1; --next) length *= shape[order[next - 1]];
    if (length == 1) {
      inner *= shape[order[--next]];
    } else {
      const bool is_last = x.numel() / length == out.numel();
      x = reduce_middle(reducer, x, x.numel() / length / inner, length, inner, is_last ? out : Tensor());
    }
  }
}

}  // namespace

void reduce_computed(const Fusion::Tail& tail, const RangeSource& source, const Tensor& out) {
  const BlockReducer reducer = reducer_for(tail.merge, out.dtype());
  const auto size = static_cast<int64_t>(size_of(out.dtype()));
  const int64_t inner = tail.inner;
  const int64_t outer = out.numel() / inner;
  const int64_t chunk = std::min(chunk_length(inner), tail.length);
  const int64_t chunks = ceil_div(tail.length, chunk);
  const Tensor partial = chunks == 1 ? out : Tensor::empty(out.dtype(), {outer * chunks * inner});
  const auto first_row = [&](int64_t part) { return part / chunks * tail.length + part % chunks * chunk; };
  const int64_t parts_at_once = ceil_div(2048, chunk * inner);

  parallel_for(outer * chunks, 2 * chunk * inner, [&](int64_t first, int64_t last) {
    const Storage buffer(host_allocator(), parts_at_once * chunk * inner * size);
    for (int64_t start = first; start < last; start += parts_at_once) {
      const int64_t end = std::min(start + parts_at_once, last);
      source(first_row(start) * inner, first_row(end) * inner, buffer.data());
      for (int64_t part = start; part < end; ++part) {
        reducer(partial.data() + part * inner * size,
                static_cast<std::byte*>(buffer.data()) + (first_row(part) - first_row(start)) * inner * size,
                {first_row(part + 1) - first_row(part), inner}, inner);
      }
    }
  });
  if (chunks > 1) reduce_middle(reducer, partial, outer, chunks, inner, out);
}

void add_reduce_kernels(KernelTable& table) { table["reduce"] = {reduce}; }

}  // namespace sorus::cpu
