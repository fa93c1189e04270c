#include "compiler/passes/passes.h"

namespace sorus::compiler {

void convert_layouts(Graph& graph, const Backend& backend) {
  std::vector<Graph::Node> nodes;
  for (Graph::Node& node : graph.nodes) {
    const Kernel& kernel = *backend.find_kernel(*node.primitive);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      Graph::Use& input = node.inputs[i];
      if ((kernel.channels_last_inputs & input_bit(i)) == 0) continue;
      const Layout wanted = Layout::channels_last(input.layout.shape);
      if (input.layout.steps_like(wanted)) continue;

      // A row-major copy of the view that has the channels last.
      Graph::Use source = input;
      source.layout = source.layout.permute(channels_last_order(wanted.rank()));
      input = {graph.add_value(element_count(wanted.shape) * size_of(input.dtype)), input.dtype, wanted};
      nodes.push_back({&kCopy, {}, {source}, {{input.value, input.dtype, Layout::row_major(source.layout.shape)}}});
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
}

}  // namespace sorus::compiler
