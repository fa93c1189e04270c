#pragma once

#include <functional>

#include "ir/fusion.h"

namespace sorus::cpu {

/// Computes the elements [first, last) of a tensor into a buffer.
using RangeSource = std::function<void(int64_t first, int64_t last, void* buffer)>;

/// Reduces a tensor that is never stored whole: each part is computed, and reduced while it is in the cache.
void reduce_computed(const Fusion::Tail& tail, const RangeSource& source, const Tensor& out);

}  // namespace sorus::cpu
