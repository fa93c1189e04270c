#pragma once

#include <list>
#include <memory>
#include <unordered_set>

#include "compiler/executable.h"

namespace sorus::compiler {

/// The executables of the graphs that have repeated, within a bound on their number and size.
class ExecutableCache {
 public:
  static constexpr size_t kMostEntries = 128;
  static constexpr size_t kMostNodes = 40000;

  struct Found {
    /// Null for a graph that is seen for the first time. Valid until the next call.
    Executable* executable;
    bool was_cached;
  };
  /// With `compile_at_once`, a graph need not repeat.
  Found find(const Graph& graph, Backend& backend, bool compile_at_once);

 private:
  struct Entry {
    uint64_t hash;
    Backend* backend;
    Graph graph;
    std::unique_ptr<Executable> executable;
  };
  std::list<Entry> entries_;  // the most recently used first
  size_t nodes_ = 0;
  std::unordered_set<uint64_t> seen_;
};

}  // namespace sorus::compiler
