#pragma once

#include "data/plan.h"

namespace sorus::data {

void require_index(int64_t index, int64_t size);

/// Reads row i as a copy of element i of each column. The columns are row-major, and equally long.
Reader read_slices(std::vector<Tensor> columns);
/// Rows of `shape` bytes that lie one after another in a file, from `offset` on. The file stays open.
Reader read_records(const std::string& path, uint64_t offset, int64_t size, const Dims& shape);
/// The rows of each reader in turn.
Reader read_in_turn(std::vector<Reader> parts);

}  // namespace sorus::data
