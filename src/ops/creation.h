#pragma once

#include <optional>

#include "ops/elementwise.h"

namespace sorus::ops {

/// Fresh row-major memory. A tensor `value` is broadcast.
Tensor full(const Dims& shape, const Operand& value, std::optional<DType> dtype = {});
inline Tensor zeros(const Dims& shape, DType dtype) { return full(shape, 0, dtype); }
inline Tensor ones(const Dims& shape, DType dtype) { return full(shape, 1, dtype); }

/// 0, 1, ..., count - 1, as int64.
Tensor iota(int64_t count);
/// The position of each element along `axis`, shaped to broadcast against a tensor of `shape`.
Tensor positions_along(const Dims& shape, size_t axis);
Tensor arange(const Scalar& start, const Scalar& stop, const Scalar& step, std::optional<DType> dtype = {});
/// An index outside [0, depth) gives a row of `off`.
Tensor one_hot(const Tensor& indices, int64_t depth, const Operand& on, const Operand& off, int64_t axis);

}  // namespace sorus::ops
