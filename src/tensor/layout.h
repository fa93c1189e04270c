#pragma once

#include <optional>

#include "base/dims.h"

namespace sorus {

/// Where the elements of a tensor lie in its storage, counted in elements. Strides may be zero or negative.
struct Layout {
  Dims shape;
  Dims strides;
  int64_t offset = 0;

  static Layout row_major(const Dims& shape);
  /// Dense, with `order` listing the axes from the outermost in memory to the innermost.
  static Layout in_order(const Dims& shape, const Dims& order);
  /// Dense, with axis 1 innermost.
  static Layout channels_last(const Dims& shape);

  size_t rank() const { return shape.size(); }
  bool is_row_major() const;
  /// Whether the elements fill one block of memory, in any order of the axes.
  bool is_dense() const;
  /// False if the strides prove that no two elements share an address.
  bool may_overlap() const;
  /// Whether `other`, which has the same shape, steps through memory in the same way.
  bool steps_like(const Layout& other) const;
  /// The axes from the outermost in memory to the innermost.
  Dims order() const;

  Layout permute(const Dims& order) const;
  Layout broadcast(const Dims& target) const;
  /// Element i of each axis is element `starts + i * steps` of this layout.
  Layout slice(const Dims& starts, const Dims& steps, const Dims& sizes) const;
  /// Empty if strides cannot express it.
  std::optional<Layout> reshape(const Dims& target) const;

  bool operator==(const Layout&) const = default;
};

/// 0, 2, 3, ..., 1.
Dims channels_last_order(size_t rank);

}  // namespace sorus
