#pragma once

// Stride-1 3x3 convolution by Winograd's F(4x4, 3x3), which needs a quarter of the multiplications.
// Images are float32 and channels-last, and weights row-major.

#include "ir/attributes.h"
#include "tensor/tensor.h"

namespace sorus::cpu::winograd {

/// Whether it applies, and a cost model expects it to be faster. The environment variable SORUS_WINOGRAD=0 says no.
bool pays(const Window& window, int64_t batch, int64_t in_channels, int64_t out_channels);

void forward(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& bias, const Tensor& output);
void input_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output);
void weight_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output);

}  // namespace sorus::cpu::winograd
