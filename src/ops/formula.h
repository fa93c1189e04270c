#pragma once

#include "ir/special_attributes.h"
#include "ops/elementwise.h"

namespace sorus::ops {

/// Broadcasts and promotes. Floating values take one sweep over memory, and so does each gradient.
/// The formula must outlive every tape and graph.
Tensor apply_formula(const Formula& formula, std::span<const Operand> operands);

}  // namespace sorus::ops
