#pragma once

// The loops over interleaved RGB bytes behind colour jitter, written to be vectorised.

#include <cstdint>
#include <span>

namespace sorus::data {

inline int grey_level(int red, int green, int blue) {
  return (red * 9798 + green * 19235 + blue * 3735 + (1 << 14)) >> 15;
}

int64_t sum_greys(std::span<const uint8_t> values);
void scale_saturation(std::span<uint8_t> values, float factor);
/// Hue and saturation pass through bytes too, found with 12-bit reciprocals.
void turn_hue(std::span<uint8_t> values, double turn);

}  // namespace sorus::data
