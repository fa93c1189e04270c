#include "backend/cpu/kernels.h"
#include "backend/cpu/reduce.h"
#include "backend/cpu/tile_program.h"
#include "backend/cpu/tiles.h"
#include "base/parallel.h"
#include "ir/fusion.h"

namespace sorus::cpu {
namespace {

void fused(const Call& call, TensorSpan outputs) {
  const auto& fusion = call.attrs.as<Fusion>();
  if (!fusion.prepared.form) fusion.prepared.form = std::make_shared<TileProgram>(fusion.region);
  const auto& program = *static_cast<const TileProgram*>(fusion.prepared.form.get());
  const TensorSpan stored = outputs.first(fusion.region.outputs.size() - (fusion.tail ? 1 : 0));

  TileReaders readers;
  if (fusion.head) readers.push_back({outputs[fusion.head->output], Layout::row_major({fusion.count}), {0}});
  const size_t first_input = fusion.head ? fusion.head->input_count : 0;
  for (const Tensor& input : call.inputs.subspan(first_input, fusion.region.inputs.size() - readers.size())) {
    readers.push_back({input, input.layout(), all_axes(input.rank())});
  }
  const auto on_part = [&](int64_t first, int64_t last) { program.run(readers, stored, first, last); };

  if (fusion.head) {
    const auto& [primitive, attrs, input_count, further_outputs, layout, output] = *fusion.head;
    Tensors results{outputs[output].with_layout(layout)};
    results.append(outputs.end() - further_outputs, outputs.end());
    cpu_backend()
        .find_kernel(*primitive)
        ->run_with_epilogue({*primitive, call.inputs.first(input_count), attrs}, results, std::cref(on_part));
  } else if (fusion.consumer) {
    const auto& [primitive, attrs, layout, output] = *fusion.consumer;
    Tensors inputs(call.inputs.begin() + readers.size(), call.inputs.end());
    inputs.push_back(outputs[output].with_layout(layout));
    cpu_backend()
        .find_kernel(*primitive)
        ->run_with_prologue({*primitive, inputs, attrs}, outputs.subspan(stored.size()), std::cref(on_part));
  } else if (fusion.tail) {
    const auto source = [&](int64_t first, int64_t last, void* buffer) {
      program.run(readers, stored, first, last, buffer);
    };
    reduce_computed(*fusion.tail, std::cref(source), outputs.back());
  } else {
    program.run_all(readers, stored, fusion.count);
  }
}

/// Null for arithmetic in half precision, which takes several loops.
TileFunction single_loop(ElementOp op, TensorSpan inputs, DType result) {
  const DType first = inputs.front().dtype();
  if (op == ElementOp::Cast) return cast_tile(first, result);
  if (op == ElementOp::Select) return select_tile(result);
  return is_half(first) || is_half(inputs.back().dtype()) ? nullptr : find_tile(op, first);
}

/// For a small op, making a program would cost more than the work. Gives false if one is needed after all.
bool run_without_program(ElementOp op, TensorSpan inputs, const Tensor& out) {
  const int64_t count = out.numel();
  const TileFunction loop = count < kParallelWork ? single_loop(op, inputs, out.dtype()) : nullptr;
  if (loop == nullptr) return false;

  constexpr size_t kBufferBytes = 4096;
  const auto is_plain = [&](const Tensor& x) { return x.numel() == count && x.is_row_major() && out.is_row_major(); };
  const auto fits = [&](const Tensor& x) { return is_plain(x) || count * size_of(x.dtype()) <= kBufferBytes; };
  if (!std::all_of(inputs.begin(), inputs.end(), fits)) return false;

  alignas(64) std::array<std::array<std::byte, kBufferBytes>, 3> buffers;
  std::array<const void*, 3> operands{};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& x = inputs[i];
    void* buffer = buffers[i].data();
    if (is_plain(x)) {
      operands[i] = x.data();
    } else if (x.numel() == 1) {
      visit_size(x.dtype(), [&]<class T>() { std::fill_n(static_cast<T*>(buffer), count, *x.data<T>()); });
      operands[i] = buffer;
    } else {
      operands[i] = TileReader(x, x.layout().broadcast(out.shape()), out.layout().order()).read(0, count, buffer);
    }
  }
  loop(out.data(), operands[0], operands[1], operands[2], count);
  return true;
}

}  // namespace

void run_elementwise(const Call& call, TensorSpan outputs) {
  const ElementOp op = call.primitive.element_op;
  const Tensor& out = outputs[0];
  if (run_without_program(op, call.inputs, out)) return;

  Region region;
  Region::Instruction instruction{op, out.dtype(), {}};
  TileReaders readers;
  const Dims order = out.layout().order();
  for (const Tensor& input : call.inputs) {
    instruction.operands.push_back(static_cast<int>(region.inputs.size()));
    region.inputs.push_back(input.dtype());
    readers.push_back({input, input.layout().broadcast(out.shape()), order});
  }
  region.outputs.push_back(region.append(std::move(instruction)));
  TileProgram(region).run_all(readers, outputs, out.numel());
}

void finish(const Tensor& output, const Epilogue& epilogue) {
  if (epilogue) parallel_for(output.numel(), 2, epilogue);
}

void add_fused_kernels(KernelTable& table) { table["fused"] = {fused}; }

}  // namespace sorus::cpu
