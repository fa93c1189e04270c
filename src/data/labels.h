#pragma once

// Transforms that give labels and sequences the shape that a batch needs.

#include "data/plan.h"

namespace sorus::data {

/// Adds an axis of `classes`, and drops axes of size 1. With `smoothing` the result is float64.
TransformPtr one_hot(int64_t classes, double smoothing);
/// Pads or cuts the end of each axis to `shape`, where -1 keeps a size. `fill` is one number or string, or else zero.
TransformPtr pad_end(std::vector<int64_t> shape, std::optional<Value> fill);

}  // namespace sorus::data
