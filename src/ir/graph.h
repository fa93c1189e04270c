#pragma once

#include <vector>

#include "ir/primitive.h"

namespace sorus {

/// A straight run of ops. It holds no data: values are numbers, each standing for one storage that is written once.
struct Graph {
  static constexpr int kNone = -1;

  struct Value {
    size_t bytes;
    bool is_input;
    /// Someone outside the graph can still reach it. A result is then kept, and an input is not overwritten.
    bool is_held = true;
    bool operator==(const Value&) const = default;
  };

  /// One look at a value. Offsets change from run to run, as with `x[i]`, so the layout's is zero and the real one
  /// is entry `offset_slot` of a list that comes with each run.
  struct Use {
    int value;
    DType dtype;
    Layout layout;
    int offset_slot = kNone;
    bool operator==(const Use&) const = default;
  };

  /// The output may be written over the input, if nothing needs that any more.
  struct Overwrite {
    int output;
    int input;
    bool operator==(const Overwrite&) const = default;
  };

  struct Node {
    const Primitive* primitive;
    Attrs attrs;
    SmallVector<Use, 2> inputs;
    SmallVector<Use, 1> outputs;
    SmallVector<Overwrite, 2> overwrites;
    bool operator==(const Node&) const = default;
  };

  /// Whether the use sees each byte of its value once, which also fixes its offset at zero.
  bool is_whole(const Use& use) const;
  /// Whether element i of the dense `output`, in memory order, needs just element i of the input's value.
  bool is_aligned(const Use& input, const Use& output) const;
  /// Whether the node reads that input's value through that input alone.
  static bool reads_once(const Node& node, int input);
  /// For each value, the last node that reads it, or kNone.
  std::vector<int> last_readers() const;
  /// For each value, how many inputs of nodes read it.
  std::vector<int> reader_counts() const;
  int add_value(size_t bytes);
  /// Passes erase a node by clearing its primitive.
  void remove_erased_nodes();
  uint64_t hash() const;
  bool operator==(const Graph&) const = default;

  std::vector<Value> values;
  std::vector<Node> nodes;
};

/// Makes a row-major copy. It is defined here because dispatch and the compiler need it as well as the ops.
extern const Primitive kCopy;

}  // namespace sorus
