#include "compiler/passes/passes.h"
#include "ir/fusion.h"

namespace sorus::compiler {
namespace {

/// The node that runs `head` and then `region`, whose input `position` is the head's result, aligned.
Graph::Node join(const Graph::Node& head, const Graph::Node& region, int position, bool result_is_needed) {
  Fusion fusion = region.attrs.as<Fusion>();
  Graph::Node joined{&kFused, {}, head.inputs, region.outputs};
  for (int i = 0; i < std::ssize(region.inputs); ++i) {
    if (i != position) joined.inputs.push_back(region.inputs[i]);
  }
  fusion.region.move_input_first(position);

  const auto over_result = std::find_if(region.overwrites.begin(), region.overwrites.end(),
                                        [&](const Graph::Overwrite& overwrite) { return overwrite.input == position; });
  size_t output = joined.outputs.size();
  if (result_is_needed || over_result == region.overwrites.end()) {
    joined.outputs.push_back(head.outputs[0]);
  } else {
    output = over_result->output;
  }
  fusion.head = {head.primitive, head.attrs, head.inputs.size(), head.outputs[0].layout, output};
  joined.attrs = Attrs(std::move(fusion));
  return joined;
}

}  // namespace

void fuse_epilogues(Graph& graph, const Backend& backend) {
  const std::vector<int> last_reader = graph.last_readers();
  std::vector<Graph::Node*> unread_head(graph.values.size());  // it can still move down to its first reader
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    Graph::Node& node = graph.nodes[index];
    bool is_plain_region = node.primitive == &kFused && !node.attrs.as<Fusion>().tail;
    const auto inputs = node.inputs;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const Graph::Use& input = inputs[i];
      Graph::Node* head = std::exchange(unread_head[input.value], nullptr);
      if (head == nullptr || !is_plain_region || !input.layout.is_row_major() || !graph.is_whole(input) ||
          !Graph::reads_once(node, i)) {
        continue;
      }
      node = join(*head, node, i, graph.values[input.value].is_held || last_reader[input.value] > index);
      head->primitive = nullptr;
      is_plain_region = false;
    }
    if (backend.find_kernel(*node.primitive)->run_with_epilogue != nullptr) unread_head[node.outputs[0].value] = &node;
  }
  graph.remove_erased_nodes();
}

}  // namespace sorus::compiler
