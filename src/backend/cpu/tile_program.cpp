#include "backend/cpu/tile_program.h"

#include <vector>

#include "backend/cpu/kernels.h"
#include "backend/cpu/strided.h"
#include "backend/cpu/tiles.h"
#include "base/error.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

constexpr int64_t kTile = 512;

/// Presents an input as contiguous tiles in the output's order.
class Reader {
 public:
  Reader(const Tensor& input, const Layout& broadcast, const Dims& order)
      : data_(input.data()), dtype_(input.dtype()), walk_({&broadcast}, order) {}

  /// The same for every tile.
  bool is_constant() const { return walk_.axes.size() == 1 && walk_.steps()[0] == 0; }

  /// Points into the input where it can, and otherwise fills `buffer`.
  const void* read(int64_t first, int64_t count, void* buffer) const {
    const int64_t step = walk_.steps()[0];
    if (step == 1 && walk_.axes.size() == 1) return data_ + first * size_of(dtype_);
    return visit_size(dtype_, [&]<class T>() {
      const void* result = buffer;
      T* next = static_cast<T*>(buffer);
      walk_.for_each_row(first, first + count, [&](const RowWalk<1>::Offsets& at, int64_t length) {
        const T* row = reinterpret_cast<const T*>(data_) + at[0];
        if (step == 1 && length == count) {
          result = row;
        } else {
          copy_row(std::exchange(next, next + length), 1, row, step, length);
        }
      });
      return result;
    });
  }

 private:
  const std::byte* data_;
  DType dtype_;
  RowWalk<1> walk_;
};

std::byte* scratch(size_t bytes) {
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  thread_local std::vector<Line> lines;
  if (lines.size() * sizeof(Line) < bytes) lines.resize(bytes / sizeof(Line) + 1);
  return reinterpret_cast<std::byte*>(lines.data());
}

}  // namespace

TileFunction find_tile(ElementOp op, DType operands) {
  TileFunction tile = operands == DType::Float32 ? simd().tiles[static_cast<int>(op)] : nullptr;
  if (tile == nullptr) tile = op < ElementOp::Add ? unary_tile(op, operands) : binary_tile(op, operands);
  if (tile == nullptr) fail(ErrorKind::Type, "the op is not defined on ", operands, ".");
  return tile;
}

TileProgram::TileProgram(const Region& region) : types_(region.inputs.begin(), region.inputs.end()) {
  SmallVector<int, 8> lowered;  // the region's values, among ours
  for (size_t i = 0; i < region.inputs.size(); ++i) lowered.push_back(static_cast<int>(i));
  for (const Region::Instruction& instruction : region.instructions) {
    SmallVector<int, 3> operands;
    for (const int value : instruction.operands) operands.push_back(lowered[value]);
    lowered.push_back(lower(instruction, std::move(operands)));
  }
  for (const int value : region.outputs) outputs_.push_back(lowered[value]);
}

int TileProgram::add_step(TileFunction function, DType result, const SmallVector<int, 3>& operands) {
  Step step{function, static_cast<int>(types_.size()), {}};
  std::copy(operands.begin(), operands.end(), step.operands.begin());
  steps_.push_back(step);
  types_.push_back(result);
  return step.result;
}

int TileProgram::lower(const Region::Instruction& instruction, SmallVector<int, 3> operands) {
  const auto cast = [&](int value, DType to) { return add_step(cast_tile(types_[value], to), to, {value}); };
  const DType result = instruction.result;
  if (instruction.op == ElementOp::Cast) return cast(operands[0], result);
  if (instruction.op == ElementOp::Select) return add_step(select_tile(result), result, operands);
  for (int& value : operands) {
    if (is_half(types_[value])) value = cast(value, DType::Float32);
  }
  const int value = add_step(find_tile(instruction.op, types_[operands[0]]), compute_type(result), operands);
  return is_half(result) ? cast(value, result) : value;
}

void TileProgram::run(TensorSpan inputs, TensorSpan outputs) const {
  const int64_t count = outputs[0].numel();
  const Dims order = outputs[0].layout().order();
  SmallVector<Reader, 3> readers;
  for (const Tensor& input : inputs) readers.push_back({input, input.layout().broadcast(outputs[0].shape()), order});
  size_t bytes_per_element = 0;
  for (const DType type : types_) bytes_per_element += size_of(type);

  parallel_for(ceil_div(count, kTile), kTile * std::ssize(steps_), [&](int64_t first_tile, int64_t last_tile) {
    SmallVector<void*, 16> buffers;
    std::byte* next = scratch(bytes_per_element * kTile);
    for (const DType type : types_) buffers.push_back(std::exchange(next, next + size_of(type) * kTile));
    SmallVector<const void*, 16> values(types_.size());

    for (int64_t tile = first_tile; tile < last_tile; ++tile) {
      const int64_t first = tile * kTile;
      const int64_t length = std::min(kTile, count - first);
      for (size_t i = 0; i < readers.size(); ++i) {
        if (tile == first_tile || !readers[i].is_constant()) values[i] = readers[i].read(first, length, buffers[i]);
      }
      for (size_t i = 0; i < outputs.size(); ++i) {
        buffers[outputs_[i]] = outputs[i].data() + first * size_of(outputs[i].dtype());
      }
      for (const auto& [function, result, operands] : steps_) {
        function(buffers[result], values[operands[0]], values[operands[1]], values[operands[2]], length);
        values[result] = buffers[result];
      }
    }
  });
}

void run_elementwise(const Call& call, TensorSpan outputs) {
  const ElementOp op = call.primitive.element_op;
  const Tensor& out = outputs[0];
  const auto is_plain = [&](const Tensor& x) {
    return x.numel() == out.numel() && x.is_row_major() && !is_half(x.dtype());
  };
  if (op < ElementOp::Select && out.numel() < kParallelWork &&
      std::all_of(call.inputs.begin(), call.inputs.end(), is_plain)) {
    const Tensor& first = call.inputs.front();
    find_tile(op, first.dtype())(out.data(), first.data(), call.inputs.back().data(), nullptr, out.numel());
    return;
  }

  Region region;
  Region::Instruction instruction{op, out.dtype(), {}};
  for (const Tensor& input : call.inputs) {
    instruction.operands.push_back(static_cast<int>(region.inputs.size()));
    region.inputs.push_back(input.dtype());
  }
  region.outputs.push_back(region.append(std::move(instruction)));
  TileProgram(region).run(call.inputs, outputs);
}

}  // namespace sorus::cpu
