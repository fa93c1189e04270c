#pragma once

#include <string>

#include "tensor/tensor.h"

namespace sorus::ops {

/// The integers of `x` as int64. Computing them fails unless all lie in [0, limit).
Tensor bounded(const Tensor& x, int64_t limit, const std::string& name);

/// Sums over the paths of a lattice, which is what alignment losses do. Paths begin in state 0, and
/// `moves[b, t, k, s]` is the log weight of going from state s - k to state s in step t.
/// Gives the log of the total weight in each state after 0, 1, ... steps, as (batch, steps + 1, states).
Tensor path_sums(const Tensor& moves);

/// Levenshtein distances between all prefixes of pairs of sequences, as int64 (batch, n + 1, m + 1).
/// `differs`, a bool (batch, n, m), compares their elements.
Tensor edit_distances(const Tensor& differs);

}  // namespace sorus::ops
