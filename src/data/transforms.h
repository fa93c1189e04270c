#pragma once

// Transforms for any kind of data, and what the others are built from.

#include "data/plan.h"

namespace sorus::data {

/// A transform of one numeric column. Its errors are blamed on `name`.
TransformPtr tensor_transform(std::string name, std::function<Tensor(Tensor)> function);

/// Row-major `input` as `dtype`, in memory that the caller may overwrite.
Tensor writable_as(Tensor input, DType dtype);

TransformPtr type_cast(DType dtype);

}  // namespace sorus::data
