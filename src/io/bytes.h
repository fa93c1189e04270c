#pragma once

#include <bit>
#include <cstdint>
#include <string>

namespace sorus::io {

static_assert(std::endian::native == std::endian::little, "the file formats are read and written without swapping");

/// A run of bytes in a `ByteSource`.
struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;

  uint64_t end() const { return offset + size; }
};

/// Bytes that can be read in any order, from any thread.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual uint64_t size() const = 0;
  /// Fills `target` with all of `extent`, or throws.
  virtual void read(Extent extent, void* target) const = 0;

  std::string text(Extent extent) const {
    std::string bytes(extent.size, '\0');
    read(extent, bytes.data());
    return bytes;
  }
};

}  // namespace sorus::io
