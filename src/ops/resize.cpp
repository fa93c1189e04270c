#include "ops/resize.h"

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/sampling.h"
#include "ops/views.h"
#include "ops/window.h"

namespace sorus::ops {
namespace {

/// Where an output pixel lies among the input's, as an exact fraction, so that no rounding picks the wrong neighbour.
struct Source {
  __int128 numerator;
  __int128 denominator;
};

struct Axis {
  int64_t input;
  int64_t output;
  Coordinates coordinates;
  double scale;  // 0 stands for output / input

  Source source_of(__int128 pixel) const {
    constexpr int64_t kUnit = 1'000'000'000'000;
    if (coordinates == Coordinates::AlignCorners) return {pixel * (input - 1), std::max<int64_t>(output - 1, 1)};
    const __int128 from = scale == 0 ? input : kUnit;
    const __int128 to = scale == 0 ? output : static_cast<__int128>(scale * kUnit);
    if (coordinates == Coordinates::Asymmetric) return {pixel * from, to};
    return {(2 * pixel + 1) * from - to, 2 * to};
  }
};

Tensor nearest_pixels(const Axis& axis) {
  Tensor pixels = Tensor::empty(DType::Int64, {axis.output});
  for (int64_t i = 0; i < axis.output; ++i) {
    const auto [numerator, denominator] = axis.source_of(i);
    const __int128 rounding = axis.coordinates == Coordinates::Asymmetric ? 0 : denominator / 2;
    pixels.data<int64_t>()[i] = std::min(static_cast<int64_t>((numerator + rounding) / denominator), axis.input - 1);
  }
  return pixels;
}

Tensor interpolate_along(const Tensor& x, int64_t position, const Axis& axis) {
  const Tensor pixels = Tensor::empty(DType::Int64, {axis.output, 2});
  const Tensor weights = Tensor::empty(DType::Float64, {axis.output, 2});
  for (int64_t i = 0; i < axis.output; ++i) {
    const auto [signed_numerator, denominator] = axis.source_of(i);
    const __int128 numerator = signed_numerator < 0 ? 0 : signed_numerator;
    const auto lower = static_cast<int64_t>(numerator / denominator);
    const double fraction = static_cast<double>(numerator % denominator) / static_cast<double>(denominator);
    std::ranges::copy(std::array{lower, lower + 1}, pixels.data<int64_t>() + 2 * i);
    std::ranges::copy(std::array{1 - fraction, fraction}, weights.data<double>() + 2 * i);
  }
  return blend(x, pixels, weights, position);
}

Tensor resize_nearest(const Tensor& x, std::span<const Axis> axes) {
  Tensors pixels;
  for (size_t i = 0; i < axes.size(); ++i) {
    pixels.push_back(reshape(nearest_pixels(axes[i]), joined({axes[i].output}, Dims(axes.size() - i - 1, 1))));
  }
  if (x.size(1) < 8) return gather(x, pixels, 2);
  // With the channels last, each gathered pixel is one run of memory.
  const Dims order = channels_last_order(x.rank());
  return permute(gather(permute(x, order), pixels, 1), inverse_permutation(order));
}

Tensor resize_linear(const Tensor& x, std::span<const Axis> axes) {
  require_floating(x.dtype(), "the input");
  Tensor image = widen(x);
  // The last axis is the slowest to work along, so its turn comes when the image is smallest.
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    if (axes[i].output < axes[i].input) image = interpolate_along(image, i + 2, axes[i]);
  }
  for (int64_t i = std::ssize(axes); i-- > 0;) {
    if (axes[i].output > axes[i].input) image = interpolate_along(image, i + 2, axes[i]);
  }
  return cast(image, x.dtype());
}

}  // namespace

Tensor resize(const Tensor& x, const Dims& sizes, Interpolation method, Coordinates coordinates,
              const SmallVector<double, 3>& scales) {
  const Dims input = spatial_shape(x, sizes.size());
  if (element_count(sizes) == 0 || element_count(input) == 0) {
    fail(ErrorKind::Value, "an image of size ", input, " cannot be resized to ", sizes, ".");
  }
  SmallVector<Axis, 3> axes;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (i < scales.size() && !(scales[i] > 1e-12 && scales[i] < 1e12)) {
      fail(ErrorKind::Value, "a scale must be between 1e-12 and 1e12, but got ", scales[i], ".");
    }
    axes.push_back({input[i], sizes[i], coordinates, i < scales.size() && sizes[i] != input[i] ? scales[i] : 0});
  }
  return (method == Interpolation::Nearest ? resize_nearest : resize_linear)(x, {axes.data(), axes.size()});
}

}  // namespace sorus::ops
