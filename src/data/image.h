#pragma once

#include "data/plan.h"

namespace sorus::data {

/// x * scale + shift, in float32.
TransformPtr rescale(float scale, float shift);
/// (x - mean) / deviation for each channel, in float32. A single mean serves any number of channels.
TransformPtr normalize(std::vector<float> mean, std::vector<float> deviation, bool channels_last);
/// (H, W, C) to (C, H, W). An (H, W) image stays as it is.
TransformPtr hwc_to_chw();
/// (H, W, C) or (H, W) to (C, H, W), divided by 255.
TransformPtr to_unit_chw(DType dtype);

}  // namespace sorus::data
