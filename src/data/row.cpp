#include "data/row.h"

#include <cstring>

#include "base/error.h"

namespace sorus::data {
namespace {

bool are_alike(const Value& a, const Value& b) {
  if (a.index() != b.index()) return false;
  if (const auto* tensor = std::get_if<Tensor>(&a)) {
    const auto& other = std::get<Tensor>(b);
    return tensor->dtype() == other.dtype() && tensor->shape() == other.shape();
  }
  if (const auto* text = std::get_if<TextPtr>(&a)) {
    const auto& other = std::get<TextPtr>(b);
    return (*text)->is_bytes == other->is_bytes && (*text)->shape == other->shape;
  }
  return true;
}

size_t bytes_of(const Value& value, size_t foreign_bytes) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) return tensor->bytes();
  const auto* text = std::get_if<TextPtr>(&value);
  if (text == nullptr) return foreign_bytes;
  size_t bytes = 0;
  for (const std::string& item : (*text)->items) bytes += sizeof(std::string) + item.size();
  return bytes;
}

}  // namespace

std::string describe(const Value& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) return message(tensor->dtype(), " of shape ", tensor->shape());
  if (const auto* text = std::get_if<TextPtr>(&value)) {
    return message((*text)->is_bytes ? "bytes" : "strings", " of shape ", (*text)->shape);
  }
  return "a dict";
}

std::string describe(const Row& row) { return message(row.is_batch ? "batch " : "row ", row.index); }

size_t bytes_of(const Row& row, size_t foreign_bytes) {
  size_t bytes = 0;
  for (const Value& value : row.values) bytes += bytes_of(value, foreign_bytes);
  for (const Value& value : row.aside) bytes += bytes_of(value, foreign_bytes);
  return bytes;
}

Value stack_column(std::vector<Row>& rows, size_t column, const std::string& name) {
  const Value& first = rows[0].values[column];
  for (const Row& row : rows) {
    if (are_alike(first, row.values[column])) continue;
    fail(ErrorKind::Runtime, "For 'batch', the rows of a batch must agree in type and shape, but column '", name,
         "' holds ", describe(first), " in ", describe(rows[0]), " and ", describe(row.values[column]), " in ",
         describe(row), ".");
  }
  const Dims count{static_cast<int64_t>(rows.size())};
  if (const auto* tensor = std::get_if<Tensor>(&first)) {
    Tensor batch = Tensor::empty(tensor->dtype(), joined(count, tensor->shape()));
    const size_t bytes = tensor->bytes();
    for (size_t i = 0; bytes > 0 && i < rows.size(); ++i) {
      std::memcpy(batch.data() + i * bytes, std::get<Tensor>(rows[i].values[column]).data(), bytes);
    }
    return batch;
  }
  if (const auto* text = std::get_if<TextPtr>(&first)) {
    Text batch{joined(count, (*text)->shape), {}, (*text)->is_bytes};
    for (const Row& row : rows) {
      const auto& items = std::get<TextPtr>(row.values[column])->items;
      batch.items.insert(batch.items.end(), items.begin(), items.end());
    }
    return std::make_shared<const Text>(std::move(batch));
  }
  const ForeignPtr leader = std::get<ForeignPtr>(first);
  std::vector<ForeignPtr> items;
  items.reserve(rows.size());
  for (Row& row : rows) items.push_back(std::get<ForeignPtr>(std::move(row.values[column])));
  return leader->stack(std::move(items), name);
}

}  // namespace sorus::data
