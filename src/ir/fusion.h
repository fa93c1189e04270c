#pragma once

#include "ir/primitive.h"
#include "ir/region.h"

namespace sorus {

/// The attributes of the primitive "fused": an elementwise region, with either a matmul or convolution before it, or
/// a reduction after it. All its values have one count of elements, and element i of each belongs together.
/// Inputs of the region are read in row-major order, and outputs are written in memory order.
struct Fusion {
  /// Its inputs come first among the call's, and its result is the region's first input.
  struct Head {
    const Primitive* primitive;
    Attrs attrs;
    size_t input_count;
    Layout layout;
    /// The output of the call that it writes: one of its own after the region's, or one that the region overwrites.
    size_t output;
    bool operator==(const Head&) const = default;
  };
  /// Reduces the region's last output, which is not stored, as (outer, length, inner) to the call's last output.
  struct Tail {
    Merge merge;
    int64_t length;
    int64_t inner;
    bool operator==(const Tail&) const = default;
  };
  /// The most elements that a tail's `inner` may have, so that its rows stay in the cache.
  static constexpr int64_t kWidestTail = 2048;

  /// The backend's own form of the region, which it may keep here between runs.
  struct Prepared {
    std::shared_ptr<const void> form;
    bool operator==(const Prepared& /*other*/) const { return true; }
  };

  int64_t count;
  Region region;
  std::optional<Head> head;
  std::optional<Tail> tail;
  mutable Prepared prepared;
  bool operator==(const Fusion&) const = default;
};

inline constexpr Primitive kFused{.name = "fused"};

}  // namespace sorus
