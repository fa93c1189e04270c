#pragma once

// Convolutions over two axes in which each channel has one filter of its own. Images are float32 and channels-last,
// and weights row-major.

#include "ir/attributes.h"
#include "tensor/tensor.h"

namespace sorus::cpu::depthwise {

bool suits(const ConvAttrs& conv, int64_t in_channels, int64_t out_channels);

void forward(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& bias, const Tensor& output);
void input_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output);
void weight_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output);

}  // namespace sorus::cpu::depthwise
