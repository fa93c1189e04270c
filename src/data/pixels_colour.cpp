#include "data/pixels_colour.h"

#include <algorithm>
#include <cmath>

// Interleaved channels vectorise only with byte shuffles, which the baseline of x86 lacks.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SORUS_ALSO_FOR_AVX2 [[gnu::target_clones("avx2", "default")]]
#else
#define SORUS_ALSO_FOR_AVX2
#endif

namespace sorus::data {
namespace {

/// To even, for values under 2 ** 22.
int rounded(float value) { return static_cast<int>(value + 0x1.8p23F - 0x1.8p23F); }
int clamped(int value) { return std::min(std::max(value, 0), 255); }

}  // namespace

SORUS_ALSO_FOR_AVX2 int64_t sum_greys(std::span<const uint8_t> values) {
  int64_t total = 0;
  for (size_t i = 0; i < values.size() / 3; ++i)
    total += grey_level(values[3 * i], values[3 * i + 1], values[3 * i + 2]);
  return total;
}

SORUS_ALSO_FOR_AVX2 void scale_saturation(std::span<uint8_t> values, float factor) {
  const float own = std::min(factor, 1024.F);  // any more changes no byte
  for (size_t i = 0; i < values.size() / 3; ++i) {
    uint8_t* pixel = &values[3 * i];
    const float plain = static_cast<float>(grey_level(pixel[0], pixel[1], pixel[2])) * (1 - own);
    for (int c = 0; c < 3; ++c) pixel[c] = clamped(rounded(static_cast<float>(pixel[c]) * own + plain));
  }
}

SORUS_ALSO_FOR_AVX2 void turn_hue(std::span<uint8_t> values, double turn) {
  const int shift = static_cast<int>(turn * 255);
  for (size_t i = 0; i < values.size() / 3; ++i) {
    uint8_t* pixel = &values[3 * i];
    const int red = pixel[0];
    const int green = pixel[1];
    const int blue = pixel[2];
    const int top = std::max(red, std::max(green, blue));
    const int spread = top - std::min(red, std::min(green, blue));
    const int lesser = top == green ? blue - red + 2 * spread : red - green + 4 * spread;
    // A divisor of 0 goes with a numerator of 0. Adding a little, rather than branching, keeps the loop vectorised.
    const int per_spread = rounded((256 << 12) / (static_cast<float>(6 * spread + static_cast<int>(spread == 0))));
    const int per_top = rounded((255 << 12) / static_cast<float>(top + static_cast<int>(top == 0)));
    const int hue = ((((top == red ? green - blue : lesser) * per_spread + 2048) >> 12) + shift) & 255;
    const float depth = static_cast<float>(top * ((spread * per_top + 2048) >> 12)) * (1.F / (255 * 255));
    const auto level = [&](int loss) { return top - rounded(depth * static_cast<float>(clamped(loss))); };
    pixel[0] = level(510 - std::abs(6 * hue - 765));
    pixel[1] = level(std::abs(6 * hue - 510) - 255);
    pixel[2] = level(std::abs(6 * hue - 1020) - 255);
  }
}

}  // namespace sorus::data
