#pragma once

// One row of a MindRecord file, as its two records. docs/mindrecord.md describes the bytes.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tensor/tensor.h"

namespace sorus::io::mindrecord {

struct Field {
  /// `type` is spelled as in a schema: "int32", "string".
  Field(std::string field_name, std::string_view type, const std::optional<std::vector<int64_t>>& sizes);

  bool is_blob() const { return is_bytes || shape.has_value(); }

  std::string name;
  /// Empty for a string or bytes.
  std::optional<DType> dtype;
  bool is_bytes;
  /// Only an array has one. One size may be -1.
  std::optional<Dims> shape;
};

/// A field's value. A float32 scalar keeps the precision that it was written with. An array is row-major.
using Cell = std::variant<int64_t, double, std::string, Tensor>;

/// Each record opens with the count of the bytes that follow.
inline constexpr size_t kPrefixBytes = sizeof(uint64_t);

struct Records {
  /// The scalars and strings.
  std::string raw;
  /// The bytes and arrays.
  std::string blob;
  /// What packing the integer arrays saved, which the file's header totals.
  int64_t saved_bytes = 0;
};

/// `cells` has a value for each field, and blob fields are stored in this order.
Records encode(std::span<const Field> fields, std::span<const Cell> cells);

/// These take a record without its prefix, and give the values of the `wanted` fields that it holds.
void decode_raw(std::string_view record, std::span<const Field> fields, std::span<const size_t> wanted,
                std::span<Cell> cells);
void decode_blob(std::string_view record, std::span<const Field> fields, std::span<const size_t> wanted,
                 std::span<Cell> cells);

}  // namespace sorus::io::mindrecord
