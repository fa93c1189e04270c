#include "io/wire.h"

#include <algorithm>
#include <array>

namespace sorus::io {
namespace {

constexpr uint64_t kLongestVarint = 10;
constexpr uint64_t kLargestFieldNumber = (uint64_t{1} << 29) - 1;

}  // namespace

Extent WireReader::take(uint64_t size) {
  if (size > rest_.size) {
    throw FormatError(rest_.end() == source_.size() ? "it is cut short: " : "it is damaged: ", "the field at byte ",
                      rest_.offset, " needs ", size, " bytes, but only ", rest_.size, " remain");
  }
  const Extent taken{rest_.offset, size};
  rest_ = {taken.end(), rest_.size - size};
  return taken;
}

uint64_t WireReader::varint() {
  std::array<uint8_t, kLongestVarint> bytes{};
  source_.read({rest_.offset, std::min(rest_.size, kLongestVarint)}, bytes.data());
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    value |= static_cast<uint64_t>(bytes[i] & 0x7fU) << (7 * i);
    if (bytes[i] < 0x80U) {
      take(i + 1);
      return value;
    }
  }
  throw FormatError("it is damaged: the number at byte ", rest_.offset, " has no end");
}

Field WireReader::field() {
  const uint64_t start = rest_.offset;
  const uint64_t key = varint();
  Field field;
  field.number = static_cast<uint32_t>(key >> 3);
  field.type = static_cast<WireType>(key & 7U);
  if (field.number != 0 && key >> 3 <= kLargestFieldNumber) {
    switch (field.type) {
      case WireType::Varint:
        field.value = varint();
        return field;
      case WireType::Bytes:
        field.bytes = take(varint());
        return field;
      case WireType::Fixed64:
      case WireType::Fixed32:
        source_.read(take(field.type == WireType::Fixed64 ? 8 : 4), &field.value);
        return field;
    }
  }
  throw FormatError("it is damaged: no field starts at byte ", start);
}

void WireWriter::append_varint(uint64_t value) {
  for (; value >= 0x80U; value >>= 7) encoded_ += static_cast<char>(value | 0x80U);
  encoded_ += static_cast<char>(value);
}

void WireWriter::append_key(uint32_t number, WireType type) {
  if (trailing_ != 0) fail(ErrorKind::Runtime, "field ", number, " cannot follow a message's trailing bytes.");
  append_varint(uint64_t{number} << 3 | static_cast<uint64_t>(type));
}

WireWriter& WireWriter::varint(uint32_t number, uint64_t value) {
  append_key(number, WireType::Varint);
  append_varint(value);
  return *this;
}

WireWriter& WireWriter::fixed32(uint32_t number, float value) {
  append_key(number, WireType::Fixed32);
  encoded_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  return *this;
}

WireWriter& WireWriter::fixed64(uint32_t number, double value) {
  append_key(number, WireType::Fixed64);
  encoded_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  return *this;
}

WireWriter& WireWriter::trailing_bytes(uint32_t number, uint64_t size) {
  append_key(number, WireType::Bytes);
  append_varint(size);
  trailing_ = size;
  return *this;
}

WireWriter& WireWriter::bytes(uint32_t number, std::string_view value) {
  trailing_bytes(number, value.size());
  encoded_ += value;
  trailing_ = 0;
  return *this;
}

WireWriter& WireWriter::nested(uint32_t number, const WireWriter& message) {
  trailing_bytes(number, message.encoded_.size() + message.trailing_);
  encoded_ += message.encoded_;
  trailing_ = message.trailing_;
  return *this;
}

}  // namespace sorus::io
