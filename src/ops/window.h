#pragma once

#include "ir/attributes.h"
#include "tensor/tensor.h"

namespace sorus::ops {

struct Padding {
  /// Pads so that the output is the input divided by the stride, rounded up. An odd pixel goes after.
  bool same = false;
  Dims before;
  Dims after;
};

/// The spatial sizes of (batch, channels, *spatial), which must have `rank` of them, from 1 to 3.
Dims spatial_shape(const Tensor& x, size_t rank);
/// Checks a window's arguments and works out its padding and output.
Window make_window(const Dims& input, const Dims& kernel, const Dims& stride, const Padding& padding,
                   const Dims& dilation, bool ceil_mode = false);

/// What each window sees, as (batch, channels, *kernel, *output).
Tensor unfold(const Tensor& x, const Window& window);
/// The transpose of `unfold`: adds each patch back to where it came from.
Tensor fold(const Tensor& patches, const Window& window);

}  // namespace sorus::ops
