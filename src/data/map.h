#pragma once

#include "data/channel.h"
#include "data/plan.h"

namespace sorus::data {

/// Writes one row to `output` for each row of `input`, in order, until `input` ends.
using Worker = std::function<void(Channel& input, Channel& output, const Pass& pass)>;

/// A worker that applies `transform` on its own thread, in bursts.
Worker thread_worker(TransformPtr transform);

/// Deals row i to worker i mod n, and collects the results in the same turns. So order is kept, and a worker with
/// state of its own sees the same rows in every run.
Plan map_on_workers(const Plan& input, const std::vector<Worker>& workers, uint64_t seed);

/// Applies a transform without state. It is spread over `threads` only if rows turn out slow enough to pay for that.
Plan map(const Plan& input, const TransformPtr& transform, int threads, uint64_t seed);

inline void apply_to_row(const Transform& transform, Row& row) {
  naming_row(row, [&] { transform.apply(row); });
}

}  // namespace sorus::data
