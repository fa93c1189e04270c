#pragma once

#include "data/plan.h"

namespace sorus::data {

enum class Order : uint8_t { Sequential, Shuffled, WithReplacement };

/// Rows with an index into [0, size) and no values, for a reader to fill. Shards take turns at one common order, and
/// wrap round to its start so that all are equally long.
Plan sample(int64_t size, Order order, uint64_t seed, int64_t shards = 1, int64_t shard = 0);

}  // namespace sorus::data
