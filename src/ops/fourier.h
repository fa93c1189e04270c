#pragma once

#include "ir/linalg_attributes.h"
#include "tensor/tensor.h"

namespace sorus::ops {

/// Any elements beyond the period are dropped. The result has double precision only if `x` has.
Tensor fourier(const Tensor& x, FourierAttrs attrs);

}  // namespace sorus::ops
