#include "ops/resize.h"

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/views.h"
#include "ops/window.h"

namespace sorus::ops {
namespace {

/// Where an output pixel lies among the input's, as an exact fraction, so that no rounding picks the wrong neighbour.
struct Source {
  __int128 numerator;
  int64_t denominator;
};

Source source_of(int64_t pixel, int64_t input, int64_t output, Coordinates coordinates) {
  const __int128 at = pixel;
  if (coordinates == Coordinates::Asymmetric) return {at * input, output};
  if (coordinates == Coordinates::HalfPixel) return {(2 * at + 1) * input - output, 2 * output};
  return {at * (input - 1), std::max<int64_t>(output - 1, 1)};
}

Tensor nearest_pixels(int64_t input, int64_t output, Coordinates coordinates) {
  Tensor pixels = Tensor::empty(DType::Int64, {output});
  for (int64_t i = 0; i < output; ++i) {
    const auto [numerator, denominator] = source_of(i, input, output, coordinates);
    const int64_t rounding = coordinates == Coordinates::Asymmetric ? 0 : denominator / 2;
    pixels.data<int64_t>()[i] = std::min(static_cast<int64_t>((numerator + rounding) / denominator), input - 1);
  }
  return pixels;
}

Tensor interpolate_along(const Tensor& x, int64_t axis, int64_t output, Coordinates coordinates) {
  const int64_t input = x.size(axis);
  const Tensor lower = Tensor::empty(DType::Int64, {output});
  const Tensor fraction = Tensor::empty(DType::Float64, joined({output}, Dims(x.rank() - axis - 1, 1)));
  for (int64_t i = 0; i < output; ++i) {
    const auto [signed_numerator, denominator] = source_of(i, input, output, coordinates);
    const __int128 numerator = signed_numerator < 0 ? 0 : signed_numerator;
    lower.data<int64_t>()[i] = static_cast<int64_t>(numerator / denominator);
    fraction.data<double>()[i] = static_cast<double>(numerator % denominator) / static_cast<double>(denominator);
  }
  const Tensor weight = cast(fraction, x.dtype());
  return take(x, lower, axis) * (1 - weight) + take(x, minimum(lower + 1, input - 1), axis) * weight;
}

}  // namespace

Tensor resize(const Tensor& x, const Dims& sizes, Interpolation method, Coordinates coordinates) {
  const Dims input = spatial_shape(x, sizes.size());
  if (element_count(sizes) == 0 || element_count(input) == 0) {
    fail(ErrorKind::Value, "an image of size ", input, " cannot be resized to ", sizes, ".");
  }
  // With the channels last, each gathered pixel is one run of memory.
  const Dims order = channels_last_order(x.rank());
  Tensor image = permute(x, order);
  if (method == Interpolation::Nearest) {
    Tensors pixels;
    for (size_t i = 0; i < sizes.size(); ++i) {
      const Dims column = joined({sizes[i]}, Dims(sizes.size() - i - 1, 1));
      pixels.push_back(reshape(nearest_pixels(input[i], sizes[i], coordinates), column));
    }
    image = gather(image, pixels, 1);
  } else {
    require_floating(x.dtype(), "the input");
    image = widen(image);
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] != input[i]) image = interpolate_along(image, static_cast<int64_t>(i) + 1, sizes[i], coordinates);
    }
  }
  return permute(cast(image, x.dtype()), inverse_permutation(order));
}

}  // namespace sorus::ops
