#pragma once

// Checkpoints in MindSpore's .ckpt format.

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "io/file.h"
#include "tensor/tensor.h"

namespace sorus::io {

using CheckpointValue = std::variant<Tensor, std::u32string>;

struct NamedValue {
  std::string name;
  CheckpointValue value;
};

struct SaveOptions {
  bool checksum = false;
  /// A longer tensor takes several records. It must be a multiple of every dtype's size.
  size_t slice_bytes = size_t{512} << 20;
};

/// Replaces the file at `path` atomically. The names must differ.
void save_checkpoint(const std::string& path, std::span<const NamedValue> values, const SaveOptions& options = {});

/// Opening a file checks its whole structure. Values are read one at a time, straight into their tensors.
class CheckpointReader {
 public:
  struct Entry {
    std::string name;
    /// Empty for a string.
    std::optional<DType> dtype;
    Dims shape;
    std::vector<Extent> slices;
    uint64_t bytes = 0;
  };

  /// Throws a `FileError` if the file cannot be opened, and an error of kind Value if it is no sound checkpoint.
  explicit CheckpointReader(std::string path);

  /// In the file's order. If a name repeats, its last entry counts.
  const std::vector<Entry>& entries() const { return entries_; }
  CheckpointValue read(const Entry& entry) const;

  bool has_checksum() const { return has_checksum_; }
  /// Reads the whole file, and throws if it has a checksum that does not match.
  void verify_checksum() const;

 private:
  void scan();
  [[noreturn]] void refuse(std::string_view cause) const;

  InputFile file_;
  std::vector<Entry> entries_;
  bool has_checksum_ = false;
};

}  // namespace sorus::io
