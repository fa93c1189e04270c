#pragma once

// The loops behind geometric transforms. Their arithmetic is OpenCV's, as MindSpore's is.

#include <array>

#include "tensor/tensor.h"

namespace sorus::data {

struct Extent {
  int64_t height = 0;
  int64_t width = 0;
  bool operator==(const Extent&) const = default;
};

struct Box {
  int64_t top = 0;
  int64_t left = 0;
  Extent size;
};

/// A look at one image, whose channels are adjacent in memory.
struct Pixels {
  std::byte* data;
  DType dtype;
  Extent size;
  int64_t channels;
  int64_t row_bytes;

  template <class T = std::byte>
  T* row(int64_t y) const {
    return reinterpret_cast<T*>(data + y * row_bytes);
  }
  int64_t row_values() const { return size.width * channels; }
  int64_t pixel_bytes() const { return channels * static_cast<int64_t>(size_of(dtype)); }
};

/// Numbered as Python's `Inter`.
enum class Interpolation : uint8_t { Nearest, Lanczos, Linear, Cubic, Area, PillowCubic };
enum class Border : uint8_t { Constant, Edge, Reflect, Symmetric };
/// Red, green and blue. Further channels get 0.
using Fill = std::array<double, 3>;

/// The weights of four neighbours, for a point `fraction` of the way from the second to the third.
std::array<float, 4> cubic_weights(float fraction);
/// Converts one row. Storing rounds to the nearest integer that the dtype has.
template <class Real>
void load_row(const Pixels& image, int64_t y, Real* values);
template <class Real>
void store_row(const Real* values, const Pixels& image, int64_t y);

void resize_pixels(const Pixels& from, const Pixels& to, Interpolation mode);
/// Puts `from` into `to` with its corner at (top, left), and fills the rest.
void pad_pixels(const Pixels& from, const Pixels& to, int64_t top, int64_t left, Border border, const Fill& fill);
/// `matrix` takes a position (x, y, 1) in `to` to one in `from`. It has two rows, or three for a perspective.
void warp_pixels(const Pixels& from, const Pixels& to, std::span<const double> matrix, Interpolation mode,
                 const Fill& fill);

}  // namespace sorus::data
