#pragma once

#include "tensor/tensor.h"

namespace sorus::ops {

/// Averages bilinear samples over a grid of `bins` in each box, giving (boxes, channels, *bins). A row of `boxes` is
/// (image, left, top, right, bottom), in pixels, and gets no gradient.
Tensor roi_align(const Tensor& x, const Tensor& boxes, const Dims& bins, int64_t samples);

/// Which boxes stay when each that stays removes the later ones that it overlaps by more than `threshold`.
/// `x` is (batch, boxes, 4), of two opposite corners, or with `given_overlaps` (batch, boxes, boxes).
Tensor suppress(const Tensor& x, double threshold, bool given_overlaps);

/// The area that two rectangles share, each given along the last axis as (x, y, width, height, angle). They broadcast.
Tensor shared_area(const Tensor& a, const Tensor& b);

}  // namespace sorus::ops
