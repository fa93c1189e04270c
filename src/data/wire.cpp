#include "data/wire.h"

#include "base/error.h"

namespace sorus::data {
namespace {

enum class Tag : uint8_t { Tensor, Text, Foreign };

}  // namespace

void WireWriter::string(std::string_view text) {
  number(text.size());
  bytes_ += text;
}

void WireWriter::shape(const Dims& shape) {
  number(shape.size());
  for (const int64_t size : shape) number(size);
}

void WireWriter::values(const Values& values) {
  number(values.size());
  for (const Value& value : values) {
    if (const auto* tensor = std::get_if<Tensor>(&value)) {
      number(Tag::Tensor);
      number(tensor->dtype());
      shape(tensor->shape());
      bytes_ += std::string_view(tensor->data<const char>(), tensor->bytes());
    } else if (const auto* text = std::get_if<TextPtr>(&value)) {
      number(Tag::Text);
      shape((*text)->shape);
      number((*text)->is_bytes);
      for (const std::string& item : (*text)->items) string(item);
    } else {
      number(Tag::Foreign);
      string(std::get<ForeignPtr>(value)->serialize());
    }
  }
}

std::string_view WireReader::consume(size_t count) {
  if (count > rest_.size()) fail(ErrorKind::Runtime, "A message between dataset processes was cut short.");
  const std::string_view front = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return front;
}

Dims WireReader::shape() {
  Dims shape;
  for (auto rank = number<size_t>(); rank > 0; --rank) shape.push_back(number<int64_t>());
  return shape;
}

Value WireReader::value() {
  const auto tag = number<Tag>();
  if (tag == Tag::Foreign) return foreign();
  if (tag == Tag::Tensor) {
    const auto dtype = number<DType>();
    const Dims sizes = shape();
    return Tensor::copy_of(dtype, sizes, consume(element_count(sizes) * size_of(dtype)).data());
  }
  Text text;
  text.shape = shape();
  text.is_bytes = number<bool>();
  for (int64_t left = element_count(text.shape); left > 0; --left) text.items.emplace_back(string());
  return std::make_shared<const Text>(std::move(text));
}

Values WireReader::values() {
  Values values;
  for (auto count = number<size_t>(); count > 0; --count) values.push_back(value());
  return values;
}

}  // namespace sorus::data
