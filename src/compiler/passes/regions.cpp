#include "compiler/passes/regions.h"

namespace sorus::compiler {
namespace {

using Use = Graph::Use;

/// The input as a view whose row-major order is the output's memory order. An aligned one is flat, whatever its shape.
Use in_output_order(const Graph& graph, const Use& input, const Use& output) {
  if (graph.is_aligned(input, output)) {
    return {input.value, input.dtype, Layout::row_major({element_count(output.layout.shape)})};
  }
  Use result = input;
  result.layout = input.layout.broadcast(output.layout.shape).permute(output.layout.order());
  return result;
}

}  // namespace

bool is_plain_region(const Graph::Node& node) {
  if (node.primitive != &kFused) return false;
  const auto& fusion = node.attrs.as<Fusion>();
  return !fusion.head && !fusion.consumer && !fusion.tail;
}

bool is_flat_input(const Graph& graph, const Graph::Node& region, int input) {
  const Use& use = region.inputs[input];
  return use.layout.is_row_major() && graph.is_whole(use) && Graph::reads_once(region, input);
}

Graph::Node region_node(const Graph& graph, std::span<const Graph::Node* const> members,
                        const std::vector<bool>& is_stored, const std::optional<Fusion::Tail>& tail) {
  Graph::Node fused{&kFused};
  Fusion fusion{.count = element_count(members[0]->outputs[0].layout.shape), .tail = tail};
  Region& region = fusion.region;

  // Results are numbered after the inputs, whose count is known only at the end; until then they are negative.
  for (const Graph::Node* member : members) {
    Region::Instruction instruction{member->primitive->element_op, member->outputs[0].dtype};
    for (const Use& input : member->inputs) {
      const auto makes_it = [&](const Graph::Node* other) { return other->outputs[0].value == input.value; };
      if (const auto maker = std::find_if(members.begin(), members.end(), makes_it); maker != members.end()) {
        instruction.operands.push_back(~static_cast<int>(maker - members.begin()));
        continue;
      }
      const Use view = in_output_order(graph, input, member->outputs[0]);
      const auto position = std::find(fused.inputs.begin(), fused.inputs.end(), view) - fused.inputs.begin();
      if (position == std::ssize(fused.inputs)) {
        fused.inputs.push_back(view);
        region.inputs.push_back(view.dtype);
      }
      instruction.operands.push_back(static_cast<int>(position));
    }
    region.instructions.push_back(std::move(instruction));
  }
  const auto input_count = static_cast<int>(fused.inputs.size());
  for (Region::Instruction& instruction : region.instructions) {
    for (int& operand : instruction.operands) operand = operand < 0 ? input_count + ~operand : operand;
  }

  for (size_t i = 0; i < members.size(); ++i) {
    const Use& output = members[i]->outputs[0];
    if (!is_stored[output.value]) continue;
    const int result = input_count + static_cast<int>(i);
    for (int input = 0; input < input_count; ++input) {
      const Use& view = fused.inputs[input];
      if (view.dtype == output.dtype && view.offset_slot == Graph::kNone && view.layout.is_row_major() &&
          !region.is_read_after(input, result)) {
        fused.overwrites.push_back({static_cast<int>(fused.outputs.size()), input});
      }
    }
    region.outputs.push_back(result);
    fused.outputs.push_back(output);
  }
  if (tail) region.outputs.push_back(input_count + static_cast<int>(members.size()) - 1);
  fused.attrs = Attrs(std::move(fusion));
  return fused;
}

}  // namespace sorus::compiler
