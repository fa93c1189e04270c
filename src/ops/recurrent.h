#pragma once

#include <utility>

#include "tensor/tensor.h"

namespace sorus::ops {

/// The recurrence of one LSTM layer. `gates` is the input's share of them, as (steps, batch, 4 * width), in the order
/// input, forget, cell, output. `weight` is (4 * width, width). Gives the hidden state and the cell after each step.
std::pair<Tensor, Tensor> lstm(const Tensor& gates, const Tensor& weight, const Tensor& first_hidden,
                               const Tensor& first_cell);

/// Likewise for a GRU, whose gates are reset, update and candidate. `bias` joins the product with `weight`, and so is
/// scaled by the reset gate. Gives the hidden state after each step.
Tensor gru(const Tensor& gates, const Tensor& weight, const Tensor& first_hidden, const Tensor& bias);

/// Likewise for an Elman layer, whose hidden state is the tanh or the relu of one sum.
Tensor rnn(const Tensor& sums, const Tensor& weight, const Tensor& first_hidden, bool use_relu);

}  // namespace sorus::ops
