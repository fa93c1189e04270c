#pragma once

#include <vector>

#include "data/plan.h"

namespace sorus::data {

/// How the rows of several files are chosen and ordered. Rows are numbered through the files, from 0.
struct FileOrder {
  std::vector<int64_t> counts;
  bool shuffles_files = false;
  /// Among all files if they are shuffled too, and otherwise within each.
  bool shuffles_rows = false;
  /// Unless rows are shuffled, the files are dealt to this many lanes, which take turns to give a row.
  int64_t lanes = 1;
  int64_t shards = 1;
  int64_t shard = 0;
  /// A shard is a run of rows, which wraps round so that all are equally long. Otherwise it is every nth file.
  bool equal_rows = true;
  /// Only this many are taken, before they are shuffled. 0 takes all.
  int64_t limit = 0;
  /// All shards must be given the same.
  uint64_t file_seed = 0;
  uint64_t row_seed = 0;
};

/// Rows with an index and no values, for a reader to fill. It needs no memory for each row.
Plan sample_files(const FileOrder& order);

}  // namespace sorus::data
