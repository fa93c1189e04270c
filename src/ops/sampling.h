#pragma once

// Reading images between their pixels, and in windows of uneven size.

#include "ir/image_attributes.h"
#include "tensor/tensor.h"

namespace sorus::ops {

/// Element i along `axis` is the sum over k of `weights[i, k] * x[pixels[i, k]]`. Pixels are clamped to the axis,
/// those of weight zero are not read, and the weights get no gradient.
Tensor blend(const Tensor& x, const Tensor& pixels, const Tensor& weights, int64_t axis);

/// Interpolates (batch, channels, *spatial) at `points` of (batch, *any, axes), whose last axis begins with the width.
Tensor sample(const Tensor& x, const Tensor& points, int64_t taps, Outside outside, Units units);

/// The flat position of the largest pixel in each window of (planes, depth, height, width). Each of the three `ranges`
/// is (planes or 1, windows, 2), and holds the first and the last pixel of the windows along its axis.
Tensor window_argmax(const Tensor& x, const Tensors& ranges);

}  // namespace sorus::ops
