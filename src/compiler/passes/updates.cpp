#include "compiler/passes/passes.h"

namespace sorus::compiler {

void join_updates(Graph& graph) {
  // The joined node moves down to its last part, which it may do until something reads one of its results.
  Graph::Node* open = nullptr;
  std::vector<const Graph::Node*> first_part_of(graph.values.size());
  const Graph::Node* first_part = nullptr;
  for (Graph::Node& node : graph.nodes) {
    for (const Graph::Use& input : node.inputs) {
      if (first_part_of[input.value] == first_part) open = nullptr;
    }
    if (!node.primitive->joins) continue;
    if (open == nullptr || open->primitive != node.primitive || open->attrs != node.attrs) {
      open = nullptr;
      first_part = &node;
    }
    for (const Graph::Use& output : node.outputs) first_part_of[output.value] = first_part;
    if (open != nullptr) {
      for (const auto [output, input] : node.overwrites) {
        open->overwrites.push_back(
            {output + static_cast<int>(open->outputs.size()), input + static_cast<int>(open->inputs.size())});
      }
      open->inputs.append(node.inputs.begin(), node.inputs.end());
      open->outputs.append(node.outputs.begin(), node.outputs.end());
      node = std::move(*open);
      open->primitive = nullptr;
    }
    open = &node;
  }
  graph.remove_erased_nodes();
}

}  // namespace sorus::compiler
