#pragma once

// Scans in which each element carries a share of its neighbour.

#include "tensor/tensor.h"

namespace sorus::ops {

/// Moves the last axis towards its end, or for a negative distance towards its start.
Tensor shift(const Tensor& x, int64_t distance, const Scalar& fill);

/// Solves s[i] = terms[i] + factors[i] * s[i + 1] along the last axis. The last factor is not read.
Tensor carry_back(const Tensor& terms, const Tensor& factors);

Tensor logcumsumexp(const Tensor& x, int64_t axis);

}  // namespace sorus::ops
