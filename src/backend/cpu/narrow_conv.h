#pragma once

// Passes whose result has so few channels that they would leave most of a vector empty, as in a network's first and
// last layers. Here the taps fill the vector too. Images are float32 and channels-last, and weights row-major.

#include "ir/attributes.h"
#include "tensor/tensor.h"

namespace sorus::cpu::narrow {

/// For the input's gradient.
bool suits_input(const Window& window, int64_t in_channels, int64_t out_channels);
/// For the other two passes.
bool suits_output(const Window& window, int64_t in_channels, int64_t out_channels);

void forward(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& bias, const Tensor& output);
void input_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output);
void weight_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output);

}  // namespace sorus::cpu::narrow
