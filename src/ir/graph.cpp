#include "ir/graph.h"

namespace sorus {

const Primitive kCopy{
    .name = "copy",
    .infer = [](const Call& call) -> Specs {
      return {{call.inputs[0].dtype(), Layout::row_major(call.inputs[0].shape())}};
    },
    .derivative = [](const Backward& b) -> Tensors { return {b.grad()}; },
};

bool Graph::is_whole(const Use& use) const {
  return element_count(use.layout.shape) * size_of(use.dtype) == values[use.value].bytes && use.layout.is_dense();
}

bool Graph::is_aligned(const Use& input, const Use& output) const {
  return is_whole(input) && input.layout.broadcast(output.layout.shape).steps_like(output.layout);
}

bool Graph::reads_once(const Node& node, int input) {
  const auto same = [&](const Use& use) { return use.value == node.inputs[input].value; };
  return std::count_if(node.inputs.begin(), node.inputs.end(), same) == 1;
}

std::vector<int> Graph::last_readers() const {
  std::vector<int> last(values.size(), kNone);
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const Use& input : nodes[i].inputs) last[input.value] = static_cast<int>(i);
  }
  return last;
}

std::vector<int> Graph::reader_counts() const {
  std::vector<int> counts(values.size());
  for (const Node& node : nodes) {
    for (const Use& input : node.inputs) ++counts[input.value];
  }
  return counts;
}

int Graph::add_value(size_t bytes) {
  values.push_back({.bytes = bytes, .is_input = false, .is_held = false});
  return static_cast<int>(values.size()) - 1;
}

void Graph::remove_erased_nodes() {
  std::erase_if(nodes, [](const Node& node) { return node.primitive == nullptr; });
}

uint64_t Graph::hash() const {
  uint64_t hash = 0;
  const auto mix = [&](uint64_t word) { hash = ((hash >> 29) ^ hash ^ word) * 0x9e3779b97f4a7c15U; };
  for (const Value& value : values) mix(2 * value.bytes + (value.is_held ? 1 : 0));
  for (const Node& node : nodes) {
    mix(reinterpret_cast<uintptr_t>(node.primitive));
    for (const Use& input : node.inputs) {
      uint64_t word = input.value;
      for (size_t i = 0; i < input.layout.rank(); ++i)
        word = (word * 31 + input.layout.shape[i]) * 31 + input.layout.strides[i];
      mix(word);
    }
  }
  return hash;
}

}  // namespace sorus
