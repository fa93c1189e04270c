#include "data/pixels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "base/visit.h"

namespace sorus::data {
namespace {

template <class T, class Real>
T saturate(Real value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (!(value > static_cast<Real>(Limits::min()))) return Limits::min();
    return value >= static_cast<Real>(Limits::max()) ? Limits::max() : static_cast<T>(std::rint(value));
  } else {
    return convert<T>(value);
  }
}

/// The position in [0, size) whose value `position` takes, or -1 for the fill.
int64_t border_source(int64_t position, int64_t size, Border border) {
  if (position >= 0 && position < size) return position;
  if (border == Border::Constant) return -1;
  if (border == Border::Edge || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t repeats = border == Border::Symmetric ? 1 : 0;
  const int64_t period = 2 * (size - 1 + repeats);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - repeats - phase;
}

std::vector<std::byte> fill_pixel(const Pixels& image, const Fill& fill) {
  std::vector<double> values(image.channels);
  std::copy_n(fill.begin(), std::min(fill.size(), values.size()), values.begin());
  std::vector<std::byte> pixel(image.pixel_bytes());
  store_row(values.data(), {pixel.data(), image.dtype, {1, 1}, image.channels, 0}, 0);
  return pixel;
}

constexpr int kStepBits = 5;  // positions are rounded to a 32nd of a pixel
constexpr int kSteps = 1 << kStepBits;

int64_t round_position(double value) {
  constexpr double kFarAway = 1e12;
  return std::llrint(std::isnan(value) ? kFarAway : std::clamp(value, -kFarAway, kFarAway));
}

/// Where pixel (x, y) comes from, in units of 2^-bits pixels.
std::array<int64_t, 2> source_of(std::span<const double> m, int64_t column, int64_t row, int bits) {
  const auto x = static_cast<double>(column);
  const auto y = static_cast<double>(row);
  if (m.size() == 9) {
    const double depth = m[7] * y + m[8] + m[6] * x;
    const double scale = depth == 0 ? 0 : (1 << bits) / depth;
    return {round_position((m[1] * y + m[2] + m[0] * x) * scale), round_position((m[4] * y + m[5] + m[3] * x) * scale)};
  }
  constexpr int kBits = 10;
  const auto along = [&](size_t first) {
    const int64_t start = round_position((m[first + 1] * y + m[first + 2]) * (1 << kBits)) + (1 << (kBits - bits - 1));
    return (start + round_position(m[first] * x * (1 << kBits))) >> (kBits - bits);
  };
  return {along(0), along(3)};
}

bool is_inside(const Extent& size, int64_t y, int64_t x) {
  return y >= 0 && y < size.height && x >= 0 && x < size.width;
}

void warp_nearest(const Pixels& from, const Pixels& to, std::span<const double> matrix, const Fill& fill) {
  const std::vector<std::byte> outside = fill_pixel(from, fill);
  const int64_t bytes = from.pixel_bytes();
  for (int64_t row = 0; row < to.size.height; ++row) {
    for (int64_t column = 0; column < to.size.width; ++column) {
      const auto [x, y] = source_of(matrix, column, row, 0);
      const std::byte* source = is_inside(from.size, y, x) ? from.row(y) + x * bytes : outside.data();
      std::memcpy(to.row(row) + column * bytes, source, bytes);
    }
  }
}

/// For each offset within a pixel, the weights of the `taps` by `taps` neighbours. For bytes they have 15 bits.
std::vector<double> neighbour_weights(int taps, bool for_bytes) {
  const auto along = [taps](int step) {
    const float fraction = static_cast<float>(step) / kSteps;
    return taps == 4 ? cubic_weights(fraction) : std::array<float, 4>{1 - fraction, fraction};
  };
  constexpr double kOne = 1 << 15;
  std::vector<double> table;
  for (int offset = 0; offset < kSteps * kSteps; ++offset) {
    const auto down = along(offset / kSteps);
    const auto across = along(offset % kSteps);
    double excess = -1;
    for (int tap = 0; tap < taps * taps; ++tap) {
      const double weight = down[tap / taps] * across[tap % taps];
      excess += table.emplace_back(for_bytes ? std::rint(weight * kOne) / kOne : weight);
    }
    if (!for_bytes || excess == 0) continue;
    // They must add up to one: the smallest or the largest of the last two by two makes up the difference.
    double* end = table.data() + table.size();
    const std::array<double*, 4> last{end - taps - 2, end - taps - 1, end - 2, end - 1};
    const auto value = [](const double* weight) { return *weight; };
    *(excess < 0 ? std::ranges::max(last, {}, value) : std::ranges::min(last, {}, value)) -= excess;
  }
  return table;
}

template <class T, int kTaps>
void warp_blending(const Pixels& from, const Pixels& to, std::span<const double> matrix, const Fill& fill) {
  constexpr bool kBytes = std::is_same_v<T, uint8_t>;
  static const std::vector<double> table = neighbour_weights(kTaps, kBytes);
  const int64_t channels = from.channels;
  std::vector<T> outside(channels);
  std::copy_n(fill.begin(), std::min(fill.size(), outside.size()), outside.begin());
  std::vector<double> sums(to.row_values());
  for (int64_t row = 0; row < to.size.height; ++row) {
    for (int64_t column = 0; column < to.size.width; ++column) {
      const auto [x, y] = source_of(matrix, column, row, kStepBits);
      const double* weights = &table[((y & (kSteps - 1)) * kSteps + (x & (kSteps - 1))) * kTaps * kTaps];
      std::array<const T*, static_cast<size_t>(kTaps) * kTaps> neighbours{};
      for (int tap = 0; tap < kTaps * kTaps; ++tap) {
        const int64_t down = (y >> kStepBits) + 1 - kTaps / 2 + tap / kTaps;
        const int64_t across = (x >> kStepBits) + 1 - kTaps / 2 + tap % kTaps;
        neighbours[tap] = is_inside(from.size, down, across) ? from.row<T>(down) + across * channels : outside.data();
      }
      for (int64_t c = 0; c < channels; ++c) {
        double sum = 0;
        for (int tap = 0; tap < kTaps * kTaps; ++tap) sum += weights[tap] * neighbours[tap][c];
        if constexpr (kBytes) {
          to.row<T>(row)[column * channels + c] = static_cast<T>(std::clamp(sum + 0.5, 0.0, 255.0));
        } else {
          sums[column * channels + c] = sum;
        }
      }
    }
    if constexpr (!kBytes) store_row(sums.data(), to, row);
  }
}

}  // namespace

std::array<float, 4> cubic_weights(float fraction) {
  constexpr float kA = -0.75F;
  const auto near = [](float x) { return ((kA + 2) * x - (kA + 3)) * x * x + 1; };
  const float far = fraction + 1;
  const float first = ((kA * far - 5 * kA) * far + 8 * kA) * far - 4 * kA;
  return {first, near(fraction), near(1 - fraction), 1 - first - near(fraction) - near(1 - fraction)};
}

template <class Real>
void load_row(const Pixels& image, int64_t y, Real* values) {
  visit_dtype(image.dtype, [&]<class T>() {
    const T* first = image.row<T>(y);
    std::transform(first, first + image.row_values(), values, [](T value) { return convert<Real>(value); });
  });
}

template <class Real>
void store_row(const Real* values, const Pixels& image, int64_t y) {
  visit_dtype(image.dtype, [&]<class T>() {
    std::transform(values, values + image.row_values(), image.row<T>(y), [](Real value) { return saturate<T>(value); });
  });
}

template void load_row(const Pixels&, int64_t, float*);
template void load_row(const Pixels&, int64_t, double*);
template void store_row(const float*, const Pixels&, int64_t);
template void store_row(const double*, const Pixels&, int64_t);

void pad_pixels(const Pixels& from, const Pixels& to, int64_t top, int64_t left, Border border, const Fill& fill) {
  const std::vector<std::byte> outside = fill_pixel(from, fill);
  const int64_t bytes = from.pixel_bytes();
  for (int64_t row = 0; row < to.size.height; ++row) {
    const int64_t y = border_source(row - top, from.size.height, border);
    for (int64_t column = 0; column < to.size.width;) {
      const int64_t x = y < 0 ? -1 : border_source(column - left, from.size.width, border);
      const int64_t run = y >= 0 && column == left ? from.size.width : 1;
      std::memcpy(to.row(row) + column * bytes, x < 0 ? outside.data() : from.row(y) + x * bytes, run * bytes);
      column += run;
    }
  }
}

void warp_pixels(const Pixels& from, const Pixels& to, std::span<const double> matrix, Interpolation mode,
                 const Fill& fill) {
  if (mode == Interpolation::Nearest) return warp_nearest(from, to, matrix, fill);
  const bool is_cubic = mode == Interpolation::Cubic || mode == Interpolation::PillowCubic;
  if (from.dtype == DType::UInt8) {
    return (is_cubic ? warp_blending<uint8_t, 4> : warp_blending<uint8_t, 2>)(from, to, matrix, fill);
  }
  const Tensor values = Tensor::empty(DType::Float64, {from.size.height, from.row_values()});
  const Pixels wide{values.data(), DType::Float64, from.size, from.channels, from.row_values() * 8};
  for (int64_t y = 0; y < from.size.height; ++y) load_row(from, y, wide.row<double>(y));
  (is_cubic ? warp_blending<double, 4> : warp_blending<double, 2>)(wide, to, matrix, fill);
}

}  // namespace sorus::data
