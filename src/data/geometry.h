#pragma once

// Transforms that decode images and move their pixels. `name` is the transform that their errors are blamed on.

#include "data/jpeg.h"
#include "data/plan.h"

namespace sorus::data {

struct Margins {
  int64_t left = 0;
  int64_t top = 0;
  int64_t right = 0;
  int64_t bottom = 0;
  Border border = Border::Constant;
  Fill fill{};
};

/// Draws a box whose share of the image's area, and whose width over its height, lie in these ranges.
struct BoxChoice {
  std::array<double, 2> scale;
  std::array<double, 2> ratio;
  int64_t attempts;

  Box draw(Extent image, uint64_t seed) const;
};

/// A file's bytes to (H, W, 3). `general` decodes what `jpeg` declines: it gives pixels, or a text that says why not.
TransformPtr decode(std::string name, const JpegDecoder& jpeg, TransformPtr general);
/// With a width of 0, the height is that of the shorter side. Without a mode, each row draws one.
TransformPtr resize(std::string name, Extent size, std::optional<Interpolation> mode);
/// A crop, and then a resize to `size`.
TransformPtr crop(std::string name, Box box, Extent size, Interpolation mode);
/// Pads with zeros if the image is too small.
TransformPtr centre_crop(Extent size);
TransformPtr random_crop(Extent size, const Margins& padding, bool pad_if_needed);
TransformPtr random_resized_crop(std::string name, Extent size, const BoxChoice& choice, Interpolation mode);
TransformPtr flip(std::string name, bool horizontally, double probability);
TransformPtr pad(std::string name, const Margins& padding);
/// See `warp_pixels`.
TransformPtr warp(std::string name, std::vector<double> matrix, Extent size, Interpolation mode, const Fill& fill);

}  // namespace sorus::data
