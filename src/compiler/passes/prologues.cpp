#include "compiler/passes/passes.h"
#include "compiler/passes/regions.h"

namespace sorus::compiler {

void fuse_prologues(Graph& graph, const Backend& backend) {
  std::vector<Graph::Node*> unread_region(graph.values.size());  // it can still move down
  for (Graph::Node& node : graph.nodes) {
    const Kernel& kernel = *backend.find_kernel(*node.primitive);
    const auto fed = static_cast<int>(node.inputs.size()) - 1;
    Graph::Node* region = kernel.run_with_prologue != nullptr ? unread_region[node.inputs[fed].value] : nullptr;
    const auto reads_region = [&](const Graph::Use& use) { return unread_region[use.value] == region; };
    const bool can_join = region != nullptr && graph.is_whole(node.inputs[fed]) &&
                          std::count_if(node.inputs.begin(), node.inputs.end(), reads_region) == 1;
    for (const Graph::Use& input : node.inputs) {
      if (const Graph::Node* read = unread_region[input.value]) {
        for (const Graph::Use& output : read->outputs) unread_region[output.value] = nullptr;
      }
    }

    if (can_join) {
      const auto is_fed = [&](const Graph::Use& output) { return output.value == node.inputs[fed].value; };
      const size_t output =
          std::find_if(region->outputs.begin(), region->outputs.end(), is_fed) - region->outputs.begin();
      Fusion fusion = region->attrs.as<Fusion>();
      fusion.consumer = {node.primitive, node.attrs, node.inputs[fed].layout, output};
      region->attrs = Attrs(std::move(fusion));
      region->inputs.append(node.inputs.begin(), node.inputs.end() - 1);
      region->outputs.append(node.outputs.begin(), node.outputs.end());
      node = std::move(*region);
      region->primitive = nullptr;
    } else if (is_plain_region(node)) {
      for (const Graph::Use& output : node.outputs) unread_region[output.value] = &node;
    }
  }
  graph.remove_erased_nodes();
}

}  // namespace sorus::compiler
