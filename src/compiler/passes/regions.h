#pragma once

#include "ir/fusion.h"
#include "ir/graph.h"

namespace sorus::compiler {

/// The one node that does the work of `members`: elementwise nodes, in order, whose results reach each other aligned.
/// It stores the results for which `is_stored` is set. With a `tail`, it also reduces the last member's.
Graph::Node region_node(const Graph& graph, std::span<const Graph::Node* const> members,
                        const std::vector<bool>& is_stored, const std::optional<Fusion::Tail>& tail);

}  // namespace sorus::compiler
