#pragma once

#include "ir/special_attributes.h"
#include "ops/elementwise.h"

namespace sorus::ops {

/// Broadcasts and promotes. But for gcd and population_count, it takes bools and integers to float32.
Tensor special(Special function, std::initializer_list<Operand> operands);

}  // namespace sorus::ops
