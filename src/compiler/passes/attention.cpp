#include "compiler/passes/passes.h"
#include "compiler/passes/regions.h"

namespace sorus::compiler {
namespace {

bool is_plain_product(const Graph::Node* node) {
  return node != nullptr && node->primitive->name == "matmul" && node->inputs.size() == 2 &&
         node->outputs[0].dtype == DType::Float32 && node->inputs[0].layout.shape.back() > 0 &&
         !node->attrs.as<MatmulAttrs>().transpose_b;
}

class Matcher {
 public:
  explicit Matcher(Graph& graph)
      : graph_(graph), readers_(graph.reader_counts()), maker_(graph.values.size()), was_read_(graph.values.size()) {}

  void visit(Graph::Node& node) {
    if (is_plain_product(&node)) fuse_ending_at(node);
    for (const Graph::Use& input : node.inputs) was_read_[input.value] = true;
    for (const Graph::Use& output : node.outputs) maker_[output.value] = &node;
  }

 private:
  bool is_needed_elsewhere(int value) const { return graph_.values[value].is_held || readers_[value] > 1; }

  /// The node whose only result this is, if nothing else needs that.
  Graph::Node* private_maker(const Graph::Use& use) const {
    Graph::Node* maker = maker_[use.value];
    const bool is_all = graph_.is_whole(use) && use.layout.is_row_major();
    return maker != nullptr && is_all && maker->outputs.size() == 1 && !is_needed_elsewhere(use.value) ? maker
                                                                                                       : nullptr;
  }

  void fuse_ending_at(Graph::Node& last) {
    const Graph::Use& weights = last.inputs[0];
    const Dims& shape = weights.layout.shape;
    Graph::Node* softmax = maker_[weights.value];
    if (softmax == nullptr || softmax->primitive->name != "softmax" || was_read_[weights.value] ||
        weights.layout != softmax->outputs[0].layout ||
        last.outputs[0].layout.shape !=
            joined(subrange(shape, 0, shape.size() - 1), {last.inputs[1].layout.shape.back()})) {
      return;
    }

    Graph::Node* first = private_maker(softmax->inputs[0]);
    Graph::Node* region = nullptr;
    Attention attention;
    SmallVector<Graph::Use, 2> others;
    if (first != nullptr && is_plain_region(*first)) {
      region = std::exchange(first, nullptr);
      attention.scores = region->attrs.as<Fusion>().region;
      for (int i = 0; i < std::ssize(region->inputs); ++i) {
        Graph::Node* maker = private_maker(region->inputs[i]);
        if (first == nullptr && is_plain_product(maker) && is_flat_input(graph_, *region, i)) {
          first = maker;
          attention.scores->move_input_first(i);
        } else {
          others.push_back(region->inputs[i]);
        }
      }
      if (!attention.scores->ends_with_its_output()) return;
    }
    if (!is_plain_product(first) || first->outputs[0].layout.shape != shape || last.inputs[1].value == weights.value)
      return;

    Graph::Node fused{
        &kAttention, Attrs(std::move(attention)), {first->inputs[0], first->inputs[1], last.inputs[1]}, last.outputs};
    fused.inputs.append(others.begin(), others.end());
    if (is_needed_elsewhere(weights.value)) fused.outputs.push_back(softmax->outputs[0]);
    for (Graph::Node* part : {first, region, softmax}) {
      if (part != nullptr) part->primitive = nullptr;
    }
    last = std::move(fused);
  }

  Graph& graph_;
  std::vector<int> readers_;
  std::vector<Graph::Node*> maker_;
  std::vector<bool> was_read_;
};

}  // namespace

void fuse_attention(Graph& graph) {
  Matcher matcher(graph);
  for (Graph::Node& node : graph.nodes) matcher.visit(node);
  graph.remove_erased_nodes();
}

}  // namespace sorus::compiler
