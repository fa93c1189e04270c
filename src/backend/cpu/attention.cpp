#include "backend/cpu/gemm.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/tile_program.h"
#include "base/parallel.h"
#include "ir/fusion.h"

namespace sorus::cpu {
namespace {

/// A block of queries goes through both products and the softmax while its scores stay in the cache.
void attention(const Call& call, TensorSpan outputs) {
  const auto& attrs = call.attrs.as<Attention>();
  const Tensor& out = outputs[0];
  const int64_t queries = out.size(-2);
  const int64_t width = out.size(-1);
  const int64_t keys = call.inputs[1].size(-1);
  const int64_t depth = call.inputs[0].size(-1);
  const int64_t blocks = ceil_div(queries, std::max<int64_t>(cache_bytes() / 4 / (keys * int64_t{sizeof(float)}), 48));
  const int64_t block = ceil_div(queries, blocks);
  std::optional<TileProgram> program;
  if (attrs.scores) program.emplace(*attrs.scores);

  const int64_t cost = std::max<int64_t>(block, 16) * keys * ceil_div(depth + width, 24);
  parallel_for(out.numel() / queries / width * blocks, cost, [&](int64_t first_task, int64_t last_task) {
    const Tensor scratch = Tensor::empty(DType::Float32, {block * keys});
    auto* scores = scratch.data<float>();
    TileReaders readers{{scratch, scratch.layout(), {0}}};
    for (const Tensor& input : call.inputs.subspan(3))
      readers.push_back({input, input.layout(), all_axes(input.rank())});

    for (int64_t task = first_task; task < last_task; ++task) {
      const int64_t item = task / blocks;
      const int64_t row = task % blocks * block;
      const int64_t rows = std::min(block, queries - row);
      if (rows <= 0) continue;
      const int64_t first = (item * queries + row) * keys;
      gemm({rows,
            keys,
            depth,
            matrix_for(call.inputs[0], out, item, row),
            matrix_for(call.inputs[1], out, item),
            scores,
            keys,
            {}});
      readers[0].begin_at(first);
      if (program) program->run(readers, {}, first, first + rows * keys, scores);
      float* weights = outputs.size() > 1 ? outputs[1].data<float>() + first : scores;
      for (int64_t i = 0; i < rows; ++i) simd().softmax(weights + i * keys, scores + i * keys, keys, 1);
      gemm({rows,
            width,
            keys,
            {weights, keys, 1},
            matrix_for(call.inputs[2], out, item),
            out.data<float>() + (item * queries + row) * width,
            width,
            {}});
    }
  });
}

}  // namespace

void add_attention_kernels(KernelTable& table) { table["attention"] = {attention}; }

}  // namespace sorus::cpu
