#pragma once

// What samplers are made of: sequences of row indices that can be read at any position, so chains of them need no list.

#include "data/plan.h"

namespace sorus::data {

/// A sequence of `size` indices, which a random one draws anew for each pass.
struct Indices {
  using Lookup = std::function<int64_t(int64_t position)>;
  int64_t size = 0;
  std::function<Lookup(const Pass&)> open;
};

/// `first`, `first + step` and so on, wrapping round at `bound`.
Indices strided(int64_t count, int64_t first, int64_t step, int64_t bound);
Indices listed(std::vector<int64_t> indices);
/// The indices of the first `count` rows of `plan`, which must have that many.
Indices collected(const Plan& plan, int64_t count);
/// A permutation of consecutive blocks of these sizes, of the rows within each, or both. It holds at most 8 MiB.
Indices permuted(std::vector<int64_t> blocks, bool moves_blocks, bool moves_rows, uint64_t seed);
/// Uniform draws from [0, bound), with replacement.
Indices drawn(int64_t count, int64_t bound, uint64_t seed);
/// Draws of i in proportion to `weights[i]`.
Indices weighted(int64_t count, std::vector<double> weights, bool replaces, uint64_t seed);
/// The elements of `choices` at `positions`.
Indices gathered(const Indices& choices, const Indices& positions);
/// The same draws in every pass.
Indices frozen(const Indices& indices);

/// Rows with these indices and no values, for a reader to fill.
Plan index_rows(const Indices& indices);
/// Replaces each row's index by the element of `choices` at that position.
Plan gather_rows(const Indices& choices, const Plan& positions);

/// Every `step`th row of `input`, from row `first`.
Plan every_nth(const Plan& input, int64_t first, int64_t step);
/// Each row is the next of an input drawn in proportion to the rows that it has left, of `sizes` at the start.
Plan mingle(const std::vector<Plan>& inputs, const std::vector<int64_t>& sizes, uint64_t seed);

}  // namespace sorus::data
