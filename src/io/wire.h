#pragma once

// The wire format of Protocol Buffers. Large fields are located and framed here, but never copied.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "io/bytes.h"

namespace sorus::io {

/// Bytes break the rules of their format. The detail is a clause about "it", for a caller that knows the file's name.
class FormatError : public Error {
 public:
  template <class... Parts>
  explicit FormatError(const Parts&... parts) : Error(ErrorKind::Value, message(parts...)) {}
};

enum class WireType : uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };

struct Field {
  uint32_t number = 0;
  WireType type = WireType::Varint;
  /// For every type but Bytes.
  uint64_t value = 0;
  /// For Bytes: a string, a nested message or packed numbers.
  Extent bytes;

  bool is(uint32_t wanted_number, WireType wanted_type) const { return number == wanted_number && type == wanted_type; }
};

/// Walks one message. Every extent that it gives lies inside that message; otherwise it throws a `FormatError`.
class WireReader {
 public:
  WireReader(const ByteSource& source, Extent message) : source_(source), rest_(message) {}

  bool done() const { return rest_.size == 0; }
  Extent rest() const { return rest_; }
  Field field();
  /// The next of a run of packed numbers.
  uint64_t varint();

 private:
  Extent take(uint64_t size);

  const ByteSource& source_;
  Extent rest_;
};

/// Builds one message.
class WireWriter {
 public:
  WireWriter& varint(uint32_t number, uint64_t value);
  WireWriter& fixed32(uint32_t number, float value);
  WireWriter& fixed64(uint32_t number, double value);
  WireWriter& bytes(uint32_t number, std::string_view value);
  WireWriter& nested(uint32_t number, const WireWriter& message);
  /// A last field of `size` bytes, which the caller is to write straight after `encoded()`.
  WireWriter& trailing_bytes(uint32_t number, uint64_t size);

  const std::string& encoded() const { return encoded_; }

 private:
  void append_key(uint32_t number, WireType type);
  void append_varint(uint64_t value);

  std::string encoded_;
  uint64_t trailing_ = 0;
};

}  // namespace sorus::io
