#include "compiler/passes/passes.h"
#include "compiler/passes/regions.h"

// A group runs where its last member stood. It may therefore grow only while no outsider has read one of its results.

namespace sorus::compiler {
namespace {

constexpr size_t kMostMembers = 48;

struct Group {
  std::vector<int> members;
  bool is_open = true;
  int reduction = Graph::kNone;
  std::optional<Fusion::Tail> tail;

  int position() const { return reduction != Graph::kNone ? reduction : members.back(); }
};

/// The reduction as a tail, if its axes are neighbours in memory.
std::optional<Fusion::Tail> as_tail(const Graph& graph, const Graph::Node& node) {
  const Graph::Use& input = node.inputs[0];
  if (!graph.is_whole(input)) return std::nullopt;
  Fusion::Tail tail{node.attrs.as<ReduceAttrs>().merge, 1, 1};
  for (const int64_t axis : input.layout.order()) {
    const int64_t size = input.layout.shape[axis];
    if (node.outputs[0].layout.shape[axis] == size) {
      if (tail.length > 1) tail.inner *= size;
    } else if (tail.inner == 1) {
      tail.length *= size;
    } else {
      return std::nullopt;
    }
  }
  return tail.length > 1 && tail.inner >= 1 && tail.inner <= Fusion::kWidestTail ? std::optional(tail) : std::nullopt;
}

class Grouping {
 public:
  explicit Grouping(const Graph& graph) : graph_(graph), group_of_(graph.values.size(), Graph::kNone) {
    for (int i = 0; i < std::ssize(graph.nodes); ++i) {
      const Graph::Node& node = graph.nodes[i];
      if (node.primitive->element_op != ElementOp::None) {
        add_elementwise(i);
        continue;
      }
      if (node.primitive->name == "reduce") add_reduction(i);
      for (const Graph::Use& input : node.inputs) close(input);
    }
  }

  std::vector<Graph::Node> fused_nodes() const {
    const std::vector<bool> is_stored = stored_values();
    std::vector<Graph::Node> nodes = graph_.nodes;
    for (const Group& group : groups_) {
      if (group.members.empty()) continue;
      std::vector<const Graph::Node*> members;
      for (const int member : group.members) {
        members.push_back(&graph_.nodes[member]);
        nodes[member].primitive = nullptr;
      }
      Graph::Node& fused = nodes[group.position()] = region_node(graph_, members, is_stored, group.tail);
      if (group.tail) fused.outputs.push_back(graph_.nodes[group.reduction].outputs[0]);
    }
    return nodes;
  }

 private:
  Group* open_group_of(const Graph::Use& use) {
    const int group = group_of_[use.value];
    return group != Graph::kNone && groups_[group].is_open ? &groups_[group] : nullptr;
  }

  void close(const Graph::Use& use) {
    if (Group* group = open_group_of(use)) group->is_open = false;
  }

  void add_elementwise(int index) {
    const Graph::Node& node = graph_.nodes[index];
    for (const Graph::Use& input : node.inputs) {
      if (!graph_.is_aligned(input, node.outputs[0])) close(input);
    }
    Group joined;
    for (const Graph::Use& input : node.inputs) {
      Group* group = open_group_of(input);
      if (group == nullptr) continue;
      group->is_open = false;
      if (joined.members.size() + group->members.size() >= kMostMembers) continue;
      joined.members.insert(joined.members.end(), group->members.begin(), group->members.end());
      group->members.clear();
    }
    joined.members.push_back(index);
    std::sort(joined.members.begin(), joined.members.end());
    for (const int member : joined.members)
      group_of_[graph_.nodes[member].outputs[0].value] = static_cast<int>(groups_.size());
    groups_.push_back(std::move(joined));
  }

  void add_reduction(int index) {
    const Graph::Node& node = graph_.nodes[index];
    Group* group = open_group_of(node.inputs[0]);
    if (group == nullptr || graph_.nodes[group->members.back()].outputs[0].value != node.inputs[0].value) return;
    group->tail = as_tail(graph_, node);
    if (group->tail) group->reduction = index;
  }

  /// Those that are held, or read by a node outside their group.
  std::vector<bool> stored_values() const {
    std::vector<int> group_of_node(graph_.nodes.size(), Graph::kNone);
    for (int i = 0; i < std::ssize(groups_); ++i) {
      for (const int member : groups_[i].members) group_of_node[member] = i;
      if (groups_[i].tail) group_of_node[groups_[i].reduction] = i;
    }
    std::vector<bool> is_stored;
    for (const Graph::Value& value : graph_.values) is_stored.push_back(value.is_held);
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      for (const Graph::Use& input : graph_.nodes[i].inputs) {
        if (group_of_[input.value] != group_of_node[i]) is_stored[input.value] = true;
      }
    }
    return is_stored;
  }

  const Graph& graph_;
  std::vector<Group> groups_;
  std::vector<int> group_of_;  // for each value
};

}  // namespace

void fuse_regions(Graph& graph) {
  graph.nodes = Grouping(graph).fused_nodes();
  graph.remove_erased_nodes();
}

}  // namespace sorus::compiler
