#include "compiler/passes/passes.h"
#include "compiler/passes/regions.h"

namespace sorus::compiler {
namespace {

/// The node that runs `head` and then `region`, whose input `position` is the head's first result.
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
  joined.outputs.append(head.outputs.begin() + 1, head.outputs.end());
  fusion.head = {head.primitive,         head.attrs, head.inputs.size(), head.outputs.size() - 1,
                 head.outputs[0].layout, output};
  joined.attrs = Attrs(std::move(fusion));
  return joined;
}

}  // namespace

void fuse_epilogues(Graph& graph, const Backend& backend) {
  const std::vector<int> readers = graph.reader_counts();
  // Among the nodes seen so far, as they now stand.
  std::vector<int> made_at(graph.values.size(), Graph::kNone);
  std::vector<bool> was_read(graph.values.size());

  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    int place = index;
    const Graph::Node node = graph.nodes[index];
    for (int i = 0; is_plain_region(node) && i < std::ssize(node.inputs); ++i) {
      const int value = node.inputs[i].value;
      if (made_at[value] == Graph::kNone || !is_flat_input(graph, node, i)) continue;
      Graph::Node& head = graph.nodes[made_at[value]];
      if (head.outputs[0].value != value || backend.find_kernel(*head.primitive)->run_with_epilogue == nullptr)
        continue;

      // The region moves up if its other inputs are ready there; or else the head moves down, if no one has read it.
      const auto is_ready = [&](const Graph::Use& use) {
        return use.value == value || made_at[use.value] < made_at[value];
      };
      const auto is_read = [&](const Graph::Use& use) { return was_read[use.value]; };
      if (std::all_of(node.inputs.begin(), node.inputs.end(), is_ready)) {
        place = made_at[value];
      } else if (std::any_of(head.outputs.begin(), head.outputs.end(), is_read)) {
        continue;
      }
      Graph::Node joined = join(head, node, i, graph.values[value].is_held || readers[value] > 1);
      head.primitive = graph.nodes[index].primitive = nullptr;
      graph.nodes[place] = std::move(joined);
      break;
    }
    for (const Graph::Use& input : node.inputs) was_read[input.value] = true;
    for (const Graph::Use& output : graph.nodes[place].outputs) made_at[output.value] = place;
  }
  graph.remove_erased_nodes();
}

}  // namespace sorus::compiler
