#pragma once

#include "ops/window.h"

namespace sorus::ops {

/// `x` is (batch, in, *spatial) and `weight` is (out, in / groups, *kernel). `bias` may be undefined.
Tensor conv(const Tensor& x, const Tensor& weight, const Tensor& bias, const Dims& stride, const Padding& padding,
            const Dims& dilation, int64_t groups);
/// `weight` is (in, out / groups, *kernel). Same padding gives the input's size times the stride.
Tensor conv_transpose(const Tensor& x, const Tensor& weight, const Tensor& bias, const Dims& stride,
                      const Padding& padding, const Dims& dilation, int64_t groups, const Dims& output_padding);

}  // namespace sorus::ops
