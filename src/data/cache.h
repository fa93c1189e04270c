#pragma once

#include <mutex>

#include "data/plan.h"

namespace sorus::data {

/// The rows of one whole pass, which any number of pipelines may share.
class RowCache {
 public:
  using Rows = std::shared_ptr<const std::vector<Row>>;

  /// A pass that takes more than `most_bytes` is not kept.
  explicit RowCache(size_t most_bytes) : most_bytes_(most_bytes) {}

  size_t most_bytes() const { return most_bytes_; }
  /// Null until a pass has been kept.
  Rows rows() const;
  void keep(std::vector<Row> rows);

 private:
  size_t most_bytes_;
  mutable std::mutex mutex_;
  Rows rows_;
};

/// Reads `input` until one pass has filled `cache`, and from then on gives those rows, in a new order if `shuffled`.
Plan cached(const Plan& input, const std::shared_ptr<RowCache>& cache, bool shuffled, uint64_t seed);

}  // namespace sorus::data
