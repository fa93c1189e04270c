#pragma once

// Sources that are a table: each column makes its value from the row's index, and may be a list of files.

#include <string>
#include <string_view>

#include "data/plan.h"

namespace sorus::data {

/// Many paths in one block of memory.
class FileList {
 public:
  /// Each path in `packed` ends with a null character.
  explicit FileList(std::string packed);

  std::string at(int64_t index) const;

 private:
  std::string packed_;
  std::vector<size_t> starts_;
};
using FileListPtr = std::shared_ptr<const FileList>;

/// Gives row i the bytes of file i, as a uint8 vector.
TransformPtr read_files(FileListPtr files);
/// Gives row i a copy of value i.
TransformPtr read_values(std::vector<Value> values);
/// Applies each of `columns` to an empty row, and joins the values that they make.
Reader read_table(std::vector<TransformPtr> columns, int64_t size);

}  // namespace sorus::data
