// Resizing blends along each row, and then between rows. Bytes are blended in fixed point.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <vector>

#include "data/pixels.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace sorus::data {
namespace {

/// Along one axis, each result is a weighted sum of `count` sources.
template <class Weight>
struct Taps {
  int64_t count = 0;
  std::vector<int32_t> sources;
  std::vector<Weight> weights;
};

struct Axis {
  int64_t from;
  int64_t to;

  /// Rounded as OpenCV does it, which decides where ties fall.
  double step() const { return 1 / zoom(); }
  double zoom() const { return static_cast<double>(to) / static_cast<double>(from); }
  int32_t clamp(int64_t source) const { return static_cast<int32_t>(std::clamp<int64_t>(source, 0, from - 1)); }
};

/// Linear, cubic, or the linear form that Area takes when it enlarges.
Taps<double> point_taps(const Axis& axis, Interpolation mode, bool is_across) {
  Taps<double> taps{mode == Interpolation::Cubic ? 4 : 2};
  taps.sources.reserve(axis.to * taps.count);
  taps.weights.reserve(axis.to * taps.count);
  for (int64_t i = 0; i < axis.to; ++i) {
    const auto place = static_cast<double>(i);
    auto fraction = static_cast<float>((place + 0.5) * axis.step() - 0.5);
    double whole = std::floor(fraction);
    fraction -= static_cast<float>(whole);
    if (mode == Interpolation::Area) {
      whole = std::floor(place * axis.step());
      fraction = static_cast<float>(place + 1 - (whole + 1) * axis.zoom());
      fraction = fraction <= 0 ? 0 : fraction - std::floor(fraction);
    }
    const auto source = static_cast<int64_t>(whole);
    if (is_across && taps.count == 2 && (source < 0 || source >= axis.from - 1)) fraction = 0;
    const auto weights = taps.count == 4 ? cubic_weights(fraction) : std::array<float, 4>{1 - fraction, fraction};
    for (int64_t k = 0; k < taps.count; ++k) {
      taps.sources.push_back(axis.clamp(source + 1 - taps.count / 2 + k));
      taps.weights.push_back(weights[k]);
    }
  }
  return taps;
}

/// Each source counts by how much of it the result covers. The weights add up to one if `as_mean`.
Taps<double> area_taps(const Axis& axis, bool as_mean) {
  Taps<double> taps{ceil_div(axis.from, axis.to) + 1};
  for (int64_t i = 0; i < axis.to; ++i) {
    const double start = static_cast<double>(i) * axis.step();
    const double width = std::min(axis.step(), static_cast<double>(axis.from) - start);
    for (int64_t k = 0; k < taps.count; ++k) {
      const double source = std::floor(start) + static_cast<double>(k);
      const double covered = std::min(source + 1, start + width) - std::max(source, start);
      taps.sources.push_back(axis.clamp(static_cast<int64_t>(source)));
      taps.weights.push_back(covered <= 1e-3 ? 0 : covered / (as_mean ? width : 1));
    }
  }
  return taps;
}

double pillow_filter(double distance, Interpolation mode) {
  const double x = std::abs(distance);
  if (mode == Interpolation::Lanczos) {
    const auto sinc = [](double t) { return t == 0 ? 1 : std::sin(t * std::numbers::pi) / (t * std::numbers::pi); };
    return x < 3 ? sinc(x) * sinc(x / 3) : 0;
  }
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

/// A filter that widens as the image shrinks, as Pillow's do.
Taps<double> pillow_taps(const Axis& axis, Interpolation mode) {
  const double step = static_cast<double>(axis.from) / static_cast<double>(axis.to);
  const double stretch = std::max(step, 1.0);
  const double reach = (mode == Interpolation::Lanczos ? 3 : 2) * stretch;
  Taps<double> taps{static_cast<int64_t>(std::ceil(2 * reach)) + 1};
  for (int64_t i = 0; i < axis.to; ++i) {
    const double centre = (static_cast<double>(i) + 0.5) * step;
    const int64_t first = axis.clamp(static_cast<int64_t>(std::floor(centre - reach + 0.5)));
    double total = 0;
    for (int64_t source = first; source < first + taps.count; ++source) {
      const double distance = (static_cast<double>(source) - centre + 0.5) / stretch;
      taps.sources.push_back(axis.clamp(source));
      total += taps.weights.emplace_back(source < axis.from ? pillow_filter(distance, mode) : 0);
    }
    for (double& weight : std::span(taps.weights).last(taps.count)) weight /= total;
  }
  return taps;
}

/// An integer weight counts in units of 2^-bits.
template <class Weight>
Taps<Weight> narrowed(Taps<double> taps, int bits = 0) {
  Taps<Weight> result{taps.count, std::move(taps.sources), std::vector<Weight>(taps.weights.size())};
  std::ranges::transform(taps.weights, result.weights.begin(), [bits](double weight) {
    return static_cast<Weight>(std::is_integral_v<Weight> ? std::rint(weight * (1 << bits)) : weight);
  });
  return result;
}

template <class T, class Sum>
void blend_across(const T* row, int64_t channels, const Taps<Sum>& taps, Sum* sums) {
  const int64_t count = taps.count;
  for (size_t first = 0; first < taps.sources.size(); first += count) {
    const int32_t* sources = &taps.sources[first];
    const Sum* weights = &taps.weights[first];
    int64_t c = 0;
    for (; c + 3 <= channels; c += 3) {
      std::array<Sum, 3> three{};
      for (int64_t k = 0; k < count; ++k) {
        for (int j = 0; j < 3; ++j) three[j] += row[sources[k] * channels + c + j] * weights[k];
      }
      for (const Sum sum : three) *sums++ = sum;
    }
    for (; c < channels; ++c) {
      Sum sum = 0;
      for (int64_t k = 0; k < count; ++k) sum += row[sources[k] * channels + c] * weights[k];
      *sums++ = sum;
    }
  }
}

/// Calls `finish(y, rows)` for each result row, with the rows that it blends. `make(source, row)` writes each once.
template <class T, class Weight, class Make, class Finish>
void for_each_row(const Pixels& to, const Taps<Weight>& down, const Make& make, const Finish& finish) {
  const int64_t length = to.row_values() + 1;  // `make` may write one value too many
  std::vector<T> ring(down.count * length);
  std::vector<int64_t> held(down.count, -1);
  std::vector<const T*> rows(down.count);
  for (int64_t y = 0; y < to.size.height; ++y) {
    for (int64_t k = 0; k < down.count; ++k) {
      const int64_t source = down.sources[y * down.count + k];
      const int64_t slot = source % down.count;
      if (std::exchange(held[slot], source) != source) make(source, &ring[slot * length]);
      rows[k] = &ring[slot * length];
    }
    finish(y, rows.data());
  }
}

template <class Sum>
void blend_down(const Sum* const* rows, const Taps<Sum>& down, int64_t y, std::vector<Sum>& sums) {
  std::ranges::fill(sums, 0);
  for (int64_t k = 0; k < down.count; ++k) {
    const Sum weight = down.weights[y * down.count + k];
    if (weight == 0) continue;
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += rows[k][i] * weight;
  }
}

template <class Real>
void resize_reals(const Pixels& from, const Pixels& to, const Taps<Real>& across, const Taps<Real>& down, Real scale) {
  std::vector<Real> values(from.row_values());
  std::vector<Real> sums(to.row_values());
  const auto make = [&](int64_t source, Real* row) {
    load_row(from, source, values.data());
    blend_across(values.data(), from.channels, across, row);
  };
  for_each_row<Real>(to, down, make, [&](int64_t y, const Real* const* rows) {
    blend_down(rows, down, y, sums);
    for (Real& sum : sums) sum *= scale;
    store_row(sums.data(), to, y);
  });
}

constexpr int kOpenCvBits = 11;

/// Gives sums with 7 bits of fraction.
void linear_across(const uint8_t* row, const Pixels& from, const Taps<int16_t>& taps, int16_t* sums) {
  const int64_t channels = from.channels;
  const int32_t* sources = taps.sources.data();
  const int16_t* weights = taps.weights.data();
  size_t tap = 0;
#ifdef __SSE2__
  // A pixel is read as four bytes, so those that need the row's last one are left to the loop below.
  size_t end = channels == 3 ? taps.sources.size() : 0;
  while (end > 0 && sources[end - 1] >= from.size.width - 1) end -= 2;
  for (; tap < end; tap += 2, sums += 3) {
    const __m128i both = _mm_unpacklo_epi8(_mm_loadu_si32(row + sources[tap] * 3L),  //
                                           _mm_loadu_si32(row + sources[tap + 1] * 3L));
    const __m128i factors = _mm_shuffle_epi32(_mm_loadu_si32(weights + tap), 0);
    const __m128i sum = _mm_srai_epi32(_mm_madd_epi16(_mm_unpacklo_epi8(both, _mm_setzero_si128()), factors), 4);
    _mm_storeu_si64(sums, _mm_packs_epi32(sum, sum));
  }
#endif
  for (; tap < taps.sources.size(); tap += 2) {
    const uint8_t* left = row + sources[tap] * channels;
    const uint8_t* right = row + sources[tap + 1] * channels;
    for (int64_t c = 0; c < channels; ++c) {
      *sums++ = static_cast<int16_t>((left[c] * weights[tap] + right[c] * weights[tap + 1]) >> 4);
    }
  }
}

void linear_down(const int16_t* upper, const int16_t* lower, int16_t a, int16_t b, std::span<uint8_t> result) {
  for (size_t i = 0; i < result.size(); ++i) {
    const auto first = static_cast<int16_t>((upper[i] * a) >> 16);
    const auto second = static_cast<int16_t>((lower[i] * b) >> 16);
    result[i] = static_cast<uint8_t>(static_cast<int16_t>(first + second + 2) >> 2);
  }
}

void resize_linear(const Pixels& from, const Pixels& to, const Taps<int16_t>& across, const Taps<int16_t>& down) {
  const auto make = [&](int64_t source, int16_t* row) { linear_across(from.row<uint8_t>(source), from, across, row); };
  for_each_row<int16_t>(to, down, make, [&](int64_t y, const int16_t* const* rows) {
    linear_down(rows[0], rows[1], down.weights[2 * y], down.weights[2 * y + 1],
                {to.row<uint8_t>(y), static_cast<size_t>(to.row_values())});
  });
}

uint8_t to_byte(int32_t sum, int bits) {
  return static_cast<uint8_t>(std::clamp((sum + (1 << (bits - 1))) >> bits, 0, 255));
}

/// OpenCV blends whole vectors of eight in floats, and the rest in integers.
void cubic_down(std::array<const int32_t*, 4> rows, std::array<int32_t, 4> weights, std::span<uint8_t> result) {
  constexpr float kUnit = 1.0F / (1 << (2 * kOpenCvBits));
  constexpr float kRounder = 3 << 22;  // adding it leaves no bits for a fraction
  size_t i = 0;
  for (; i < result.size() / 8 * 8; ++i) {
    float sum = 0;
    for (int k = 3; k >= 0; --k) sum += static_cast<float>(rows[k][i]) * (static_cast<float>(weights[k]) * kUnit);
    result[i] = static_cast<uint8_t>(std::clamp(static_cast<int32_t>(sum + kRounder - kRounder), 0, 255));
  }
  for (; i < result.size(); ++i) {
    int32_t sum = 0;
    for (int k = 0; k < 4; ++k) sum += rows[k][i] * weights[k];
    result[i] = to_byte(sum, 2 * kOpenCvBits);
  }
}

void resize_cubic(const Pixels& from, const Pixels& to, const Taps<int32_t>& across, const Taps<int32_t>& down) {
  const auto make = [&](int64_t y, int32_t* row) { blend_across(from.row<uint8_t>(y), from.channels, across, row); };
  for_each_row<int32_t>(to, down, make, [&](int64_t y, const int32_t* const* rows) {
    const int32_t* weights = &down.weights[4 * y];
    cubic_down({rows[0], rows[1], rows[2], rows[3]}, {weights[0], weights[1], weights[2], weights[3]},
               {to.row<uint8_t>(y), static_cast<size_t>(to.row_values())});
  });
}

constexpr int kPillowBits = 22;

/// Pillow rounds to bytes after each of its two passes.
void resize_as_pillow(const Pixels& from, const Pixels& to, const Taps<int32_t>& across, const Taps<int32_t>& down) {
  std::vector<int32_t> sums(to.row_values());
  const auto rounded = [](int32_t sum) { return to_byte(sum, kPillowBits); };
  const auto make = [&](int64_t source, int32_t* row) {
    blend_across(from.row<uint8_t>(source), from.channels, across, row);
    std::transform(row, row + to.row_values(), row, rounded);
  };
  for_each_row<int32_t>(to, down, make, [&](int64_t y, const int32_t* const* rows) {
    blend_down(rows, down, y, sums);
    std::ranges::transform(sums, to.row<uint8_t>(y), rounded);
  });
}

void resize_nearest(const Pixels& from, const Pixels& to, const Axis& across, const Axis& down) {
  const auto source = [](const Axis& axis, int64_t i) {
    return axis.clamp(static_cast<int64_t>(static_cast<double>(i) * axis.step()));
  };
  const int64_t bytes = from.pixel_bytes();
  std::vector<int64_t> offsets(to.size.width * bytes);
  for (int64_t i = 0; i < std::ssize(offsets); ++i) offsets[i] = source(across, i / bytes) * bytes + i % bytes;
  for (int64_t y = 0; y < to.size.height; ++y) {
    const std::byte* row = from.row(source(down, y));
    std::ranges::transform(offsets, to.row(y), [row](int64_t offset) { return row[offset]; });
  }
}

}  // namespace

void resize_pixels(const Pixels& from, const Pixels& to, Interpolation mode) {
  using enum Interpolation;
  const Axis x{from.size.width, to.size.width};
  const Axis y{from.size.height, to.size.height};
  if (mode == Nearest) return resize_nearest(from, to, x, y);
  if (mode == Area && x.from == 2 * x.to && y.from == 2 * y.to && from.channels != 2 && from.channels <= 4)
    mode = Linear;

  const bool as_pillow = mode == Lanczos || mode == PillowCubic;
  const bool averages = mode == Area && x.from >= x.to && y.from >= y.to;
  const bool whole_cells = averages && x.from % x.to == 0 && y.from % y.to == 0;
  const auto taps = [&]<class Weight>(const Axis& axis, Weight, int bits) {
    if (as_pillow) return narrowed<Weight>(pillow_taps(axis, mode), bits);
    return narrowed<Weight>(averages ? area_taps(axis, !whole_cells) : point_taps(axis, mode, &axis == &x), bits);
  };
  if (from.dtype == DType::UInt8 && !averages) {
    if (as_pillow) return resize_as_pillow(from, to, taps(x, 0, kPillowBits), taps(y, 0, kPillowBits));
    if (mode == Cubic) return resize_cubic(from, to, taps(x, 0, kOpenCvBits), taps(y, 0, kOpenCvBits));
    return resize_linear(from, to, taps(x, int16_t{}, kOpenCvBits), taps(y, int16_t{}, kOpenCvBits));
  }
  const double scale = whole_cells ? x.zoom() * y.zoom() : 1;
  if (size_of(from.dtype) <= 2 || from.dtype == DType::Float32) {
    return resize_reals(from, to, taps(x, 0.0F, 0), taps(y, 0.0F, 0), static_cast<float>(scale));
  }
  resize_reals(from, to, taps(x, 0.0, 0), taps(y, 0.0, 0), scale);
}

}  // namespace sorus::data
