#pragma once

#include <utility>

#include "tensor/tensor.h"

namespace sorus::ops {

/// The recurrence of one LSTM layer. `gates` is the input's share of them, as (steps, batch, 4 * width), in the order
/// input, forget, cell, output. `weight` is (4 * width, width). Gives the hidden state and the cell after each step.
std::pair<Tensor, Tensor> lstm(const Tensor& gates, const Tensor& weight, const Tensor& first_hidden,
                               const Tensor& first_cell);

}  // namespace sorus::ops
