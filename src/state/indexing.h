#pragma once

// NumPy's rules for basic, advanced and boolean indexing.

#include <variant>

#include "state/variable.h"

namespace sorus {

struct Slice {
  std::optional<int64_t> start;
  std::optional<int64_t> stop;
  int64_t step = 1;
};
struct Ellipsis {};
struct NewAxis {};
using IndexItem = std::variant<int64_t, Slice, Ellipsis, NewAxis, Tensor>;
using Index = SmallVector<IndexItem, 4>;

/// A view, unless the index holds a tensor.
Ref<Variable> get_item(const Ref<Variable>& x, const Index& index);
void set_item(const Ref<Variable>& x, const Index& index, Tensor value);

}  // namespace sorus
