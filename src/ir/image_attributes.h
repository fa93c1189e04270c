#pragma once

// The attributes of the primitives that sample images and compare boxes.

#include "base/dims.h"

namespace sorus {

/// `size` is the result's along `axis`.
struct BlendAttrs {
  int64_t axis;
  int64_t size;
  bool operator==(const BlendAttrs&) const = default;
};

/// What lies outside an image: zeros, its nearest pixel, or its mirror image.
enum class Outside : uint8_t { Zeros, Border, Reflection };
/// Coordinates count pixels, or else -1 and 1 are the centres of the corner pixels, or the image's outer edges.
enum class Units : uint8_t { Pixels, Centres, Edges };

struct SampleAttrs {
  Dims image;    // (batch, channels, *spatial)
  int64_t taps;  // along each axis: 1 for the nearest pixel, 2 for linear and 4 for cubic interpolation
  Outside outside;
  Units units;
  Dims orders;  // how often the interpolant is differentiated by each coordinate
  bool operator==(const SampleAttrs&) const = default;
};

struct RoiAttrs {
  Dims image;
  Dims bins;
  int64_t samples;  // along each axis of a bin; 0 takes about one a pixel
  bool operator==(const RoiAttrs&) const = default;
};

struct SuppressAttrs {
  double threshold;
  bool given_overlaps;  // the input holds the overlap of each pair, and not boxes
  bool operator==(const SuppressAttrs&) const = default;
};

}  // namespace sorus
