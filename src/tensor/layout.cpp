#include "tensor/layout.h"

#include <cstdlib>

namespace sorus {

Dims channels_last_order(size_t rank) {
  Dims order = all_axes(rank);
  if (rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Layout Layout::row_major(const Dims& shape) {
  Layout layout{shape, shape};
  uint64_t stride = 1;  // unsigned, because the shape is validated only when a tensor is made
  for (size_t i = shape.size(); i-- > 0;) {
    layout.strides[i] = static_cast<int64_t>(stride);
    stride *= std::max<int64_t>(shape[i], 1);
  }
  return layout;
}

Layout Layout::in_order(const Dims& shape, const Dims& order) {
  return row_major(permuted(shape, order)).permute(inverse_permutation(order));
}

Layout Layout::channels_last(const Dims& shape) { return in_order(shape, channels_last_order(shape.size())); }

bool Layout::is_row_major() const {
  int64_t expected = 1;
  for (size_t i = rank(); i-- > 0;) {
    if (shape[i] != 1 && strides[i] != expected) return contains(shape, 0);
    expected *= shape[i];
  }
  return true;
}

bool Layout::is_dense() const { return is_row_major() || permute(order()).is_row_major(); }

bool Layout::may_overlap() const {
  const Dims axes = order();
  int64_t reach = 0;
  for (size_t i = rank(); i-- > 0;) {
    if (shape[axes[i]] == 1) continue;
    if (std::abs(strides[axes[i]]) <= reach) return true;
    reach += std::abs(strides[axes[i]]) * (shape[axes[i]] - 1);
  }
  return false;
}

bool Layout::steps_like(const Layout& other) const {
  for (size_t i = 0; i < rank(); ++i) {
    if (shape[i] != 1 && strides[i] != other.strides[i]) return false;
  }
  return true;
}

Dims Layout::order() const {
  // Axes of size one and broadcast axes say nothing about memory, so they keep their places.
  Dims places;
  for (size_t i = 0; i < rank(); ++i) {
    if (shape[i] != 1 && strides[i] != 0) places.push_back(static_cast<int64_t>(i));
  }
  Dims result = all_axes(rank());
  for (size_t i = 1; i < places.size(); ++i) {
    for (size_t j = i; j > 0; --j) {
      int64_t& outer = result[places[j - 1]];
      int64_t& inner = result[places[j]];
      if (std::abs(strides[outer]) >= std::abs(strides[inner])) break;
      std::swap(outer, inner);
    }
  }
  return result;
}

Layout Layout::permute(const Dims& order) const { return {permuted(shape, order), permuted(strides, order), offset}; }

Layout Layout::broadcast(const Dims& target) const {
  Layout result{target, Dims(target.size(), 0), offset};
  const size_t lead = target.size() - rank();
  for (size_t i = 0; i < rank(); ++i) {
    if (shape[i] == target[lead + i]) result.strides[lead + i] = strides[i];
  }
  return result;
}

Layout Layout::slice(const Dims& starts, const Dims& steps, const Dims& sizes) const {
  Layout result{sizes, strides, offset};
  if (contains(sizes, 0)) return result;
  for (size_t i = 0; i < rank(); ++i) {
    result.offset += starts[i] * strides[i];
    if (sizes[i] > 1) result.strides[i] *= steps[i];
  }
  return result;
}

std::optional<Layout> Layout::reshape(const Dims& target) const {
  Layout result = row_major(target);
  result.offset = offset;
  if (is_row_major()) return result;

  // From the innermost axis outwards, each new axis is cut from a run of old axes that is evenly spaced in memory.
  size_t next = rank();
  int64_t run_size = 1;
  int64_t run_stride = 1;
  for (size_t i = target.size(); i-- > 0;) {
    while (run_size % target[i] != 0) {
      --next;
      if (shape[next] == 1) continue;
      if (run_size == 1) run_stride = strides[next];
      if (strides[next] != run_stride * run_size) return std::nullopt;
      run_size *= shape[next];
    }
    result.strides[i] = run_stride;
    run_stride *= target[i];
    run_size /= target[i];
  }
  return result;
}

}  // namespace sorus
