#pragma once

#include "tensor/tensor.h"

namespace sorus::ops {

enum class Interpolation : uint8_t { Nearest, Linear };
/// Which points of the input and the output coincide: their first corners, their outer edges, or their corner pixels.
enum class Coordinates : uint8_t { Asymmetric, HalfPixel, AlignCorners };

/// Resamples the spatial axes of (batch, channels, *spatial). Any `scales`, one an axis, place the output's pixels
/// instead of the ratio of the sizes, unless the corners are aligned.
Tensor resize(const Tensor& x, const Dims& sizes, Interpolation method, Coordinates coordinates,
              const SmallVector<double, 3>& scales = {});

}  // namespace sorus::ops
