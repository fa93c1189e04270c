#pragma once

#include "dispatch/mapping.h"

namespace sorus {

/// A mapping that runs each op once for the whole batch, or once an example where its primitive has no rule.
std::shared_ptr<Mapping> make_mapping(int64_t size);

/// The values behind `x`, which are repeated if it is the same for all examples.
Tensor batch_of(const Mapping& mapping, const Tensor& x);

}  // namespace sorus
