#pragma once

// The stages that group rows into batches.

#include "data/plan.h"

namespace sorus::data {

/// How one column is padded. A size of `kLongest`, or no shape at all, follows the largest row of the batch.
struct Padding {
  static constexpr int64_t kLongest = -1;
  /// The last length that fits the row's bucket.
  static constexpr int64_t kBucketEnd = -2;

  size_t column = 0;
  std::optional<std::vector<int64_t>> shape;
  /// Without one, zero or the empty string.
  std::optional<Value> fill;
};

struct Batching {
  /// The input's columns, for errors.
  std::vector<std::string> columns;
  bool drop_remainder = false;
  std::vector<Padding> paddings;
  /// Columns that a function will join. If there are any, a batch's values are its epoch, its number, and each of these
  /// columns row by row. The others are stacked, and put aside.
  std::vector<size_t> loose;
  /// Asked once in each pass, if it is given.
  std::function<int64_t()> epoch;
};

/// The size of a batch, from the number of its epoch, and of the batches before it in the pass.
using BatchSize = std::function<int64_t(int64_t epoch, int64_t batch)>;

Plan batch(const Plan& input, BatchSize size, Batching batching);

/// Batches rows of like length: bucket i takes the lengths from `boundaries[i - 1]` up to `boundaries[i]`. A row's
/// length is the first size of column `measured`. Without one, it is the row's only value, and its columns are aside.
Plan bucket_batch(const Plan& input, std::optional<size_t> measured, const std::vector<int64_t>& boundaries,
                  const std::vector<int64_t>& sizes, const Batching& batching);

}  // namespace sorus::data
