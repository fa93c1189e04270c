#pragma once

#include "ir/primitive.h"
#include "ir/region.h"

namespace sorus {

/// The attributes of the primitive "fused": an elementwise region, with at most one of a head before it, a consumer
/// after it, and a tail. All its values have one count of elements, and element i of each belongs together.
/// Inputs of the region are read in row-major order, and outputs are written in memory order.
struct Fusion {
  /// Its inputs come first among the call's, and its first result is the region's first input.
  struct Head {
    const Primitive* primitive;
    Attrs attrs;
    size_t input_count;
    size_t further_outputs;  // the last of the call's
    Layout layout;
    /// The output of the call that it writes: one of its own after the region's, or one that the region overwrites.
    size_t output;
    bool operator==(const Head&) const = default;
  };
  /// Its inputs and outputs follow the region's, but for its last input, which is one of the region's outputs.
  struct Consumer {
    const Primitive* primitive;
    Attrs attrs;
    Layout layout;
    size_t output;
    bool operator==(const Consumer&) const = default;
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
  std::optional<Consumer> consumer;
  std::optional<Tail> tail;
  mutable Prepared prepared;
  bool operator==(const Fusion&) const = default;
};

inline constexpr Primitive kFused{.name = "fused"};

/// softmax(scores(q k)) v in float32. It takes q, k and v, and then the region's inputs after the first, which is q k.
/// It gives the product, and the softmax too if there is a second output.
struct Attention {
  std::optional<Region> scores;
  bool operator==(const Attention&) const = default;
};

inline constexpr Primitive kAttention{.name = "attention"};

}  // namespace sorus
