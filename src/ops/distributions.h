#pragma once

// Draws that need a loop. They carry no gradients, and real results are float64.

#include "ir/distribution_attributes.h"
#include "ops/random.h"

namespace sorus::ops {

/// One draw for each element, at unit scale.
Tensor random_gamma(const Tensor& alpha, RandomKey key = next_key());
Tensor random_poisson(const Tensor& rate, RandomKey key = next_key());
/// Standard normal draws within bounds of one shape.
Tensor truncated_normal(const Tensor& low, const Tensor& high, RandomKey key = next_key());
/// `count` positions along the last axis, with replacement, and with chances in proportion to `weights`.
Tensor categorical(const Tensor& weights, int64_t count, RandomKey key = next_key());
/// 0 to `count - 1` in random order.
Tensor permutation(int64_t count, RandomKey key = next_key());
/// Gives the classes, and how many draws it took to find them.
std::pair<Tensor, Tensor> candidates(const CandidateAttrs& wanted, RandomKey key = next_key());

}  // namespace sorus::ops
