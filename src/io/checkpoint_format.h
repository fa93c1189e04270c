#pragma once

// The layout of a .ckpt file, which docs/checkpoints.md describes.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace sorus::io::ckpt {

enum FileField : uint8_t { kRecord = 1 };
enum RecordField : uint8_t { kName = 1, kTensor = 2 };
enum TensorField : uint8_t { kDims = 1, kType = 2, kContent = 3 };

/// The type name of a string, whose content is UTF-32.
inline constexpr std::string_view kTextType = "str";

inline constexpr std::string_view kChecksumMark = "crc_num";
inline constexpr size_t kTrailerSize = kChecksumMark.size() + 10;

/// What follows the last record of a file with a checksum: the mark, and the CRC as a ten-byte big-endian number.
inline std::string trailer(uint32_t crc) {
  std::string bytes(kChecksumMark);
  bytes.resize(kTrailerSize);
  for (size_t i = 0; i < sizeof crc; ++i) bytes[kTrailerSize - 1 - i] = static_cast<char>(crc >> (8 * i));
  return bytes;
}

}  // namespace sorus::io::ckpt
