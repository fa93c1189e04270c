#pragma once

#include <exception>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "tensor/tensor.h"

namespace sorus::data {

/// An array of strings.
struct Text {
  Dims shape;
  std::vector<std::string> items;
  /// Raw bytes rather than UTF-8.
  bool is_bytes = false;
};

class Foreign;
using TextPtr = std::shared_ptr<const Text>;
using ForeignPtr = std::shared_ptr<const Foreign>;

/// A value of the host language, such as a Python dict, that a pipeline carries without looking inside.
class Foreign {
 public:
  virtual ~Foreign() = default;
  /// The batch of `items`, of which this is the first.
  virtual ForeignPtr stack(std::vector<ForeignPtr> items, const std::string& column) const = 0;
  /// Bytes from which another process can rebuild it.
  virtual std::string serialize() const = 0;
};

/// An exception of the host language, on its way to the pipeline's consumer.
class ForeignError : public std::exception {
 public:
  explicit ForeignError(ForeignPtr exception) : exception_(std::move(exception)) {}
  const ForeignPtr& exception() const { return exception_; }
  const char* what() const noexcept override { return "the host language raised an exception in a data pipeline"; }

 private:
  ForeignPtr exception_;
};

/// One column of one row. A tensor here is in host memory, and row-major.
using Value = std::variant<Tensor, TextPtr, ForeignPtr>;
using Values = SmallVector<Value, 2>;

struct Row {
  Values values;
  /// The columns that the present `map` leaves alone.
  Values aside;
  /// Its index in the source, or the number of the batch.
  int64_t index = 0;
  bool is_batch = false;
  /// For a random transform. It follows from the row's place in the stream, whichever worker gets the row.
  uint64_t seed = 0;
};

/// "Float32 of shape (2, 3)".
std::string describe(const Value& value);
/// "row 7" or "batch 2".
std::string describe(const Row& row);
/// The memory that a row holds. A foreign value counts as `foreign_bytes`.
size_t bytes_of(const Row& row, size_t foreign_bytes);

/// Runs `work`, and adds the row's name to an error that it throws.
template <class Work>
void naming_row(const Row& row, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    fail(error.kind(), error.what(), " This is ", describe(row), ".");
  }
}

/// Joins one column of `rows` along a new first axis. Throws if they disagree in type or shape.
Value stack_column(std::vector<Row>& rows, size_t column, const std::string& name);

}  // namespace sorus::data
