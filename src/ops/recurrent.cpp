#include "ops/recurrent.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

/// An absent cotangent is a scalar zero, at every step.
Tensor at_step(const Tensor& x, int64_t step) {
  return x.rank() == 0 ? x : reshape(narrow(x, 0, step, 1), {x.size(1), x.size(2)});
}

Tensor gate(const Tensor& gates, int64_t which) {
  return gates.rank() == 0 ? gates : narrow(gates, 1, which * gates.size(1) / 4, gates.size(1) / 4);
}

TensorSpec like(const Tensor& x) { return {x.dtype(), Layout::row_major(x.shape())}; }

/// Takes the activated gates, the cells, the first cell, the weight, and the cotangents of lstm's three outputs.
/// Gives those of the gates, the first hidden state and the first cell.
const Primitive kLstmGrad{
    .name = "lstm_grad",
    .infer = [](const Call& call) -> Specs {
      return {like(call.inputs[0]), like(call.inputs[2]), like(call.inputs[2])};
    },
    .decompose = [](const Call& call) -> Tensors {
      const TensorSpan in = call.inputs;
      Tensors dgates(in[0].size(0));
      Tensor dhidden = Tensor::scalar(0, in[0].dtype());
      Tensor dcell = dhidden;
      for (int64_t t = in[0].size(0); t-- > 0;) {
        const Tensor gates = at_step(in[0], t);
        const Tensor given = at_step(in[6], t);
        const Tensor squashed = tanh(at_step(in[1], t));
        dhidden = dhidden + at_step(in[4], t);
        dcell = dcell + at_step(in[5], t) + tanh_grad(dhidden * gate(gates, 3), squashed);
        const Tensor previous = t > 0 ? at_step(in[1], t - 1) : in[2];
        dgates[t] = concat(Tensors{sigmoid_grad(dcell * gate(gates, 2) + gate(given, 0), gate(gates, 0)),
                                   sigmoid_grad(dcell * previous + gate(given, 1), gate(gates, 1)),
                                   tanh_grad(dcell * gate(gates, 0) + gate(given, 2), gate(gates, 2)),
                                   sigmoid_grad(dhidden * squashed + gate(given, 3), gate(gates, 3))},
                           1);
        dhidden = matmul(dgates[t], in[3]);
        dcell = dcell * gate(gates, 1);
      }
      return {stack(dgates, 0), dhidden, dcell};
    },
    .differentiable_outputs = 3,
};

Tensors lstm_derivative(const Backward& b) {
  Tensors inputs{b.outputs[2], b.outputs[1], b.inputs[3], b.inputs[1]};
  for (const Tensor& cotangent : b.cotangents) inputs.push_back(cotangent ? cotangent : Tensor::scalar(0, b.dtype(0)));
  Tensors gradients = apply(kLstmGrad, inputs);
  gradients.insert(1, Tensor());
  if (b.wanted[1]) {
    const Tensor& hidden = b.outputs[0];
    const Tensor previous = concat(Tensors{expand_dims(b.inputs[2], 0), narrow(hidden, 0, 0, hidden.size(0) - 1)}, 0);
    const int64_t rows = hidden.size(0) * hidden.size(1);
    gradients[1] = matmul(swap_axes(reshape(gradients[0], {rows, b.shape(0)[2]}), 0, 1),
                          reshape(previous, {rows, hidden.size(2)}));
  }
  return gradients;
}

constexpr Reads kLstmReads = inputs_from(1) | output_bit(0) | output_bit(1) | output_bit(2);

/// Gives the hidden states, the cells, and the activated gates.
const Primitive kLstm{
    .name = "lstm",
    .infer = [](const Call& call) -> Specs {
      const Tensor& gates = call.inputs[0];
      const TensorSpec states{gates.dtype(), Layout::row_major(joined({gates.size(0)}, call.inputs[2].shape()))};
      return {states, states, like(gates)};
    },
    .derivative = lstm_derivative,
    .reads = {kLstmReads, kLstmReads, kLstmReads},
    .decompose = [](const Call& call) -> Tensors {
      Tensors hidden{call.inputs[2]};
      Tensors cells{call.inputs[3]};
      Tensors activations;
      for (int64_t t = 0; t < call.inputs[0].size(0); ++t) {
        const Tensor sums = at_step(call.inputs[0], t) + linear(hidden.back(), call.inputs[1]);
        const Tensors gates{sigmoid(gate(sums, 0)), sigmoid(gate(sums, 1)), tanh(gate(sums, 2)),
                            sigmoid(gate(sums, 3))};
        cells.push_back(gates[0] * gates[2] + gates[1] * cells.back());
        hidden.push_back(gates[3] * tanh(cells.back()));
        activations.push_back(concat(gates, 1));
      }
      return {stack(TensorSpan(hidden).subspan(1), 0), stack(TensorSpan(cells).subspan(1), 0), stack(activations, 0)};
    },
    .differentiable_outputs = 3,
};

}  // namespace

std::pair<Tensor, Tensor> lstm(const Tensor& gates, const Tensor& weight, const Tensor& first_hidden,
                               const Tensor& first_cell) {
  require_floating(gates.dtype(), "the input");
  if (gates.rank() != 3 || gates.size(0) == 0 || gates.size(2) % 4 != 0) {
    fail(ErrorKind::Value, "a sequence needs at least one step of four gates, but they have the shape ", gates.shape(),
         ".");
  }
  const int64_t width = gates.size(2) / 4;
  require_shape(weight, {4 * width, width}, "the recurrent weight");
  require_shape(first_hidden, {gates.size(1), width}, "the hidden state");
  require_shape(first_cell, {gates.size(1), width}, "the cell state");
  require_same_dtype(gates, "the input", weight, "the recurrent weight");
  require_same_dtype(gates, "the input", first_hidden, "the hidden state");
  require_same_dtype(gates, "the input", first_cell, "the cell state");
  const Tensors outputs = apply(kLstm, Tensors{widen(gates), widen(weight), widen(first_hidden), widen(first_cell)});
  return {cast(outputs[0], gates.dtype()), cast(outputs[1], gates.dtype())};
}

}  // namespace sorus::ops
