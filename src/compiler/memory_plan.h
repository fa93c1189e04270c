#pragma once

#include "ir/graph.h"

namespace sorus::compiler {

/// Where each value of a graph lives while it runs.
struct MemoryPlan {
  struct Place {
    /// The input or held result whose storage has the memory, or kNone for the arena.
    int owner = Graph::kNone;
    size_t offset = 0;
  };
  std::vector<Place> places;
  /// The held results. One whose owner is an input takes that input's memory when the run has ended.
  std::vector<int> results;
  size_t arena_bytes = 0;
  /// The first node that writes over an input. No node before it, and not its own checks, can have harmed one.
  size_t first_overwrite = SIZE_MAX;
};

/// With `in_place`, outputs take the places of inputs that die. With `share`, values that never live together share
/// a part of the arena.
MemoryPlan plan_memory(const Graph& graph, bool in_place, bool share);

}  // namespace sorus::compiler
