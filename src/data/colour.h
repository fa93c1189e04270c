#pragma once

// Transforms that change the colours of (H, W, C) images. On bytes they round as OpenCV does.

#include <optional>

#include "data/chance.h"

namespace sorus::data {

// These move away from a plainer image (black, the mean grey, grey, blurred) by a factor, where 1 changes nothing.
TransformPtr adjust_brightness(std::string name, Interval factor);
TransformPtr adjust_contrast(std::string name, Interval factor);
TransformPtr adjust_saturation(std::string name, Interval factor);
TransformPtr adjust_sharpness(std::string name, Interval factor);
/// Turns the hue by a part of the whole circle.
TransformPtr adjust_hue(std::string name, Interval turn);
TransformPtr adjust_gamma(double gamma, double gain);

/// Stretches each channel over all levels, leaving out `cutoff` percent of the pixels at each end.
TransformPtr auto_contrast(std::string name, double cutoff, std::vector<int> ignored);
TransformPtr equalize(std::string name);
TransformPtr invert(std::string name);
/// Keeps a number of high bits that is drawn from [least, most].
TransformPtr posterize(std::string name, int least, int most);
/// Inverts the levels within `levels`, or if `narrows`, those between two whole numbers drawn from there.
/// Equal bounds mean every level from that one up.
TransformPtr solarize(std::string name, Interval levels, bool narrows);
/// AlexNet's noise along the principal components of ImageNet's colours.
TransformPtr random_lighting(double deviation);

TransformPtr gaussian_blur(int64_t width, int64_t height, double sigma_x, double sigma_y);
/// Between 1, 3 and 4 channels. `reverses` swaps red and blue, or for a grey result says that blue comes first.
TransformPtr convert_colour(int64_t from, int64_t to, bool reverses);
/// Between RGB and HSV along the last axis, all in [0, 1], in float64.
TransformPtr convert_hsv(bool to_hue);

}  // namespace sorus::data
