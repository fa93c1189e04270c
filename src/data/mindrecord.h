#pragma once

#include <memory>

#include "data/plan.h"
#include "io/file.h"
#include "io/mindrecord_row.h"

namespace sorus::data::mindrecord {

using io::mindrecord::Cell;
using io::mindrecord::Field;

/// One file, whose header and index the caller has read.
struct Shard {
  std::string path;
  /// What messages call it.
  std::string name;
  /// An int64 matrix. For each row: the offset and size of its raw record, then those of its blob record.
  Tensor places;
};

/// The rows of several files in turn. Threads may read at once.
class RowReader {
 public:
  /// `wanted` are positions in `fields`.
  RowReader(std::vector<Field> fields, std::vector<size_t> wanted, std::vector<Shard> shards);

  int64_t size() const { return starts_.back(); }
  std::vector<Cell> read(int64_t index) const;
  /// As a pipeline's columns: a number is a tensor without axes, and bytes are an array of one item.
  Values read_columns(int64_t index) const;

 private:
  std::vector<Field> fields_;
  std::vector<size_t> wanted_;
  std::vector<Shard> shards_;
  /// The first row of each shard, and the count of all.
  std::vector<int64_t> starts_{0};
  /// The first few shards. A set may have more than a process can keep open.
  std::vector<std::unique_ptr<io::InputFile>> open_files_;
  bool wants_raw_ = false;
  bool wants_blob_ = false;
};

/// The rows of `rows`, followed by `padding_count` copies of `padding`.
Reader as_source(std::shared_ptr<const RowReader> rows, Values padding, int64_t padding_count);

}  // namespace sorus::data::mindrecord
