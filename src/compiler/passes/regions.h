#pragma once

#include "ir/fusion.h"
#include "ir/graph.h"

namespace sorus::compiler {

/// A fused node that is only a region.
bool is_plain_region(const Graph::Node& node);
/// Whether the region reads that input whole, in memory order, and in no other way.
bool is_flat_input(const Graph& graph, const Graph::Node& region, int input);

/// The one node that does the work of `members`: elementwise nodes, in order, whose results reach each other aligned.
/// It stores the results for which `is_stored` is set. With a `tail`, it also reduces the last member's.
Graph::Node region_node(const Graph& graph, std::span<const Graph::Node* const> members,
                        const std::vector<bool>& is_stored, const std::optional<Fusion::Tail>& tail);

}  // namespace sorus::compiler
