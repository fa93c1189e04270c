#pragma once

#include <cstdint>
#include <string>

namespace sorus {

/// Integers must lie in [0, limit). An error calls them by `name`.
struct BoundAttrs {
  int64_t limit;
  std::string name;
  bool operator==(const BoundAttrs&) const = default;
};

/// Whether values move through a lattice with its steps, or against them.
struct FlowAttrs {
  bool backward;
  bool operator==(const FlowAttrs&) const = default;
};

}  // namespace sorus
