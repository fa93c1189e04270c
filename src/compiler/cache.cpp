#include "compiler/cache.h"

namespace sorus::compiler {

ExecutableCache::Found ExecutableCache::find(const Graph& graph, Backend& backend, bool compile_at_once) {
  const uint64_t hash = graph.hash();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->hash != hash || entry->backend != &backend || entry->graph != graph) continue;
    entries_.splice(entries_.begin(), entries_, entry);
    return {entry->executable.get(), true};
  }

  constexpr size_t kMostSeen = 4096;
  if (seen_.size() >= kMostSeen) seen_.clear();
  if (seen_.insert(hash).second && !compile_at_once) return {nullptr, false};

  entries_.push_front({hash, &backend, graph, std::make_unique<Executable>(graph, backend)});
  nodes_ += graph.nodes.size();
  while (entries_.size() > kMostEntries || (nodes_ > kMostNodes && entries_.size() > 1)) {
    nodes_ -= entries_.back().graph.nodes.size();
    entries_.pop_back();
  }
  return {entries_.front().executable.get(), false};
}

}  // namespace sorus::compiler
