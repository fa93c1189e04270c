#pragma once

// Convolution without groups as a matrix product whose left operand is read straight from the image, through tables
// of offsets: any rank, stride and dilation. Images are float32 and channels-last, and weights row-major.

#include "ir/attributes.h"
#include "tensor/tensor.h"

namespace sorus::cpu::direct {

void forward(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& bias, const Tensor& output);
void input_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output);
void weight_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output);

}  // namespace sorus::cpu::direct
