#pragma once

// Augmentations that cover parts of an image, or mix the images of a batch.

#include "data/chance.h"
#include "data/geometry.h"

namespace sorus::data {

/// Fills a box of an (H, W, 3) image. It may reach over the edges, but not start beyond them or be the larger.
TransformPtr erase(const Box& box, const std::vector<double>& colour);
/// Zeroes squares, which may reach over the edges.
TransformPtr cut_out(int64_t length, int64_t patches, bool channels_last);
/// Fills one box of a (C, H, W) image with a value for all channels, or one for each, or without any, normal noise.
TransformPtr random_erasing(Interval scale, Interval ratio, const std::vector<double>& colour, int64_t attempts);

// These take a batch of images and one of one-hot labels, and give the labels in float32.
TransformPtr mix_up_batch(double alpha);
TransformPtr cut_mix_batch(bool channels_last, double alpha, double probability);

/// Only checks that the image is (H, W, 3) and uint8, so that a policy fails whatever it draws.
TransformPtr require_colour_bytes(std::string name);
/// `warp` by a 2x2 matrix about the image's centre, after a shift in pixels or, if `is_relative`, in parts of its size.
TransformPtr distort(const std::string& name, const std::array<double, 4>& matrix, const std::array<double, 2>& shift,
                     bool is_relative, Interpolation mode, const Fill& fill);

}  // namespace sorus::data
