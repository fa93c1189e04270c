#pragma once

#include <cstdint>
#include <string>

#include "base/small_vector.h"

namespace sorus {

/// Sizes, strides or axes.
using Dims = SmallVector<int64_t, 6>;

/// "(2, 3)", as Python prints a tuple.
std::string to_text(const Dims& dims);

/// The number of elements. Throws for a negative size, and for a count whose bytes would overflow.
int64_t element_count(const Dims& shape);
/// The product of `shape[first, last)`, for a shape that is known to be valid.
int64_t product(const Dims& shape, size_t first, size_t last);
Dims subrange(const Dims& dims, size_t first, size_t last);
Dims joined(Dims front, const Dims& back);
/// 0, 1, ..., rank - 1.
Dims all_axes(size_t rank);
Dims permuted(const Dims& dims, const Dims& order);
Dims inverse_permutation(const Dims& order);
bool contains(const Dims& dims, int64_t value);

/// Counts a negative axis from the end. A 0-d tensor takes the axes 0 and -1. Throws when out of range.
int64_t wrap_axis(int64_t axis, int64_t rank);
/// `wrap_axis` on each. Throws if an axis repeats.
Dims wrap_axes(const Dims& axes, int64_t rank);
/// NumPy's rule. Throws if the shapes do not agree.
Dims broadcast_shapes(const Dims& a, const Dims& b);

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace sorus
