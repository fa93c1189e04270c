#pragma once

#include <bit>
#include <cstdint>

namespace sorus {

/// IEEE binary16, for storage only: arithmetic happens in float.
struct Float16 {
  uint16_t bits;

  Float16() = default;
  explicit Float16(float value) {
    const auto raw = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = raw & 0x7fffffffU;
    uint32_t result = 0;
    if (magnitude >= 0x47800000U) {
      result = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    } else if (magnitude < 0x38800000U) {
      // Adding one half makes the hardware round at the subnormals' last place.
      result = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
    } else {
      result = (magnitude - 0x38000000U + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    }
    bits = static_cast<uint16_t>(result | ((raw >> 16) & 0x8000U));
  }
  explicit operator float() const {
    const uint32_t magnitude = bits & 0x7fffU;
    uint32_t result = (magnitude << 13) + (magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U);
    if (magnitude < 0x400U) result = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    return std::bit_cast<float>(result | ((bits & 0x8000U) << 16));
  }
};

/// The upper half of a float, for storage only.
struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto raw = std::bit_cast<uint32_t>(value);
    const bool is_nan = (raw & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<uint16_t>(is_nan ? 0x7fc0U : (raw + 0x7fffU + ((raw >> 16) & 1U)) >> 16);
  }
  explicit operator float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }
};

}  // namespace sorus
