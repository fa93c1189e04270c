#include "ops/recurrent.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/reduce.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

/// An absent cotangent is a scalar zero, at every step.
Tensor at_step(const Tensor& x, int64_t step) {
  return x.rank() == 0 ? x : reshape(narrow(x, 0, step, 1), {x.size(1), x.size(2)});
}

Tensor gate(const Tensor& gates, int64_t which, int64_t count = 4) {
  return gates.rank() == 0 ? gates : narrow(gates, 1, which * gates.size(1) / count, gates.size(1) / count);
}

TensorSpec like(const Tensor& x) { return {x.dtype(), Layout::row_major(x.shape())}; }

/// `count` values for each element of `state`, at each step of `x`.
TensorSpec per_step(const Tensor& x, const Tensor& state, int64_t count = 1) {
  return {x.dtype(), Layout::row_major({x.size(0), state.size(0), count * state.size(1)})};
}

/// Leaves out the state before the first step.
Tensor stack_steps(const Tensors& states) { return stack(TensorSpan(states).subspan(1), 0); }

// Every recurrence takes the input's share of its sums, the weight and the first hidden state, in that order, and gives
// the hidden states first.

Tensors with_cotangents(Tensors inputs, const Backward& b) {
  for (const Tensor& cotangent : b.cotangents) inputs.push_back(cotangent ? cotangent : Tensor::scalar(0, b.dtype(0)));
  return inputs;
}

/// One product for all steps, from the cotangent of the hidden state's share of the sums.
Tensor weight_gradient(const Backward& b, const Tensor& dshare) {
  if (!b.wanted[1]) return {};
  const Tensor& hidden = b.outputs[0];
  const Tensor previous = concat(Tensors{expand_dims(b.inputs[2], 0), narrow(hidden, 0, 0, hidden.size(0) - 1)}, 0);
  const int64_t rows = hidden.size(0) * hidden.size(1);
  return matmul(swap_axes(reshape(dshare, {rows, dshare.size(2)}), 0, 1), reshape(previous, {rows, hidden.size(2)}));
}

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
  const Tensors d = apply(kLstmGrad, with_cotangents({b.outputs[2], b.outputs[1], b.inputs[3], b.inputs[1]}, b));
  return {d[0], weight_gradient(b, d[0]), d[1], d[2]};
}

constexpr Reads kLstmReads = inputs_from(1) | output_bit(0) | output_bit(1) | output_bit(2);

/// Gives the hidden states, the cells, and the activated gates.
const Primitive kLstm{
    .name = "lstm",
    .infer = [](const Call& call) -> Specs {
      const TensorSpec states = per_step(call.inputs[0], call.inputs[2]);
      return {states, states, like(call.inputs[0])};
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
      return {stack_steps(hidden), stack_steps(cells), stack(activations, 0)};
    },
    .differentiable_outputs = 3,
};

/// Takes the activated gates, the hidden states, the first of them, the weight, and the cotangents of gru's two
/// outputs. Gives those of the input's share of the sums, the hidden state's share, and the first hidden state.
const Primitive kGruGrad{
    .name = "gru_grad",
    .infer = [](const Call& call) -> Specs {
      const TensorSpec sums = per_step(call.inputs[0], call.inputs[2], 3);
      return {sums, sums, like(call.inputs[2])};
    },
    .decompose = [](const Call& call) -> Tensors {
      const TensorSpan in = call.inputs;
      Tensors dgiven(in[0].size(0));
      Tensors dshare(in[0].size(0));
      Tensor dhidden = Tensor::scalar(0, in[0].dtype());
      for (int64_t t = in[0].size(0); t-- > 0;) {
        const Tensor gates = at_step(in[0], t);
        const Tensor given = at_step(in[5], t);
        const Tensor reset = gate(gates, 0);
        const Tensor update = gate(gates, 1);
        const Tensor fresh = gate(gates, 3);
        const Tensor previous = t > 0 ? at_step(in[1], t - 1) : in[2];
        dhidden = dhidden + at_step(in[4], t);
        const Tensor dfresh = tanh_grad(dhidden * (1 - update) + gate(given, 3), fresh);
        const Tensor dreset = sigmoid_grad(dfresh * gate(gates, 2) + gate(given, 0), reset);
        const Tensor dupdate = sigmoid_grad(dhidden * (previous - fresh) + gate(given, 1), update);
        dgiven[t] = concat(Tensors{dreset, dupdate, dfresh}, 1);
        dshare[t] = concat(Tensors{dreset, dupdate, dfresh * reset + gate(given, 2)}, 1);
        dhidden = dhidden * update + matmul(dshare[t], in[3]);
      }
      return {stack(dgiven, 0), stack(dshare, 0), dhidden};
    },
    .differentiable_outputs = 3,
};

Tensors gru_derivative(const Backward& b) {
  const Tensors d = apply(kGruGrad, with_cotangents({b.outputs[1], b.outputs[0], b.inputs[2], b.inputs[1]}, b));
  return {d[0], weight_gradient(b, d[1]), d[2], b.wanted[3] ? sum_to_shape(d[1], b.shape(3)) : Tensor()};
}

constexpr Reads kRnnReads = input_bit(1) | input_bit(2) | output_bit(0);
constexpr Reads kGruReads = kRnnReads | output_bit(1);

/// Gives the hidden states, and the activated gates: reset, update, the hidden state's share of the candidate, and the
/// candidate.
const Primitive kGru{
    .name = "gru",
    .infer = [](const Call& call) -> Specs {
      return {per_step(call.inputs[0], call.inputs[2]), per_step(call.inputs[0], call.inputs[2], 4)};
    },
    .derivative = gru_derivative,
    .reads = {kGruReads, kGruReads, kGruReads},
    .decompose = [](const Call& call) -> Tensors {
      Tensors hidden{call.inputs[2]};
      Tensors activations;
      for (int64_t t = 0; t < call.inputs[0].size(0); ++t) {
        const Tensor given = at_step(call.inputs[0], t);
        const Tensor share = linear(hidden.back(), call.inputs[1]) + call.inputs[3];
        const Tensor reset = sigmoid(gate(given, 0, 3) + gate(share, 0, 3));
        const Tensor update = sigmoid(gate(given, 1, 3) + gate(share, 1, 3));
        const Tensor fresh = tanh(gate(given, 2, 3) + reset * gate(share, 2, 3));
        hidden.push_back(fresh + update * (hidden.back() - fresh));
        activations.push_back(concat(Tensors{reset, update, gate(share, 2, 3), fresh}, 1));
      }
      return {stack_steps(hidden), stack(activations, 0)};
    },
    .differentiable_outputs = 2,
};

/// Takes the hidden states, the weight, and the states' cotangent. Gives those of the sums and the first hidden state.
template <bool Relu>
const Primitive kRnnGrad{
    .name = Relu ? "rnn_relu_grad" : "rnn_tanh_grad",
    .infer = [](const Call& call) -> Specs {
      const Tensor& hidden = call.inputs[0];
      return {like(hidden), TensorSpec{hidden.dtype(), Layout::row_major({hidden.size(1), hidden.size(2)})}};
    },
    .decompose = [](const Call& call) -> Tensors {
      const TensorSpan in = call.inputs;
      Tensors dsums(in[0].size(0));
      Tensor dhidden = Tensor::scalar(0, in[0].dtype());
      for (int64_t t = in[0].size(0); t-- > 0;) {
        dhidden = dhidden + at_step(in[2], t);
        dsums[t] = Relu ? relu_grad(dhidden, at_step(in[0], t)) : tanh_grad(dhidden, at_step(in[0], t));
        dhidden = matmul(dsums[t], in[1]);
      }
      return {stack(dsums, 0), dhidden};
    },
    .differentiable_outputs = 2,
};

template <bool Relu>
const Primitive kRnn{
    .name = Relu ? "rnn_relu" : "rnn_tanh",
    .infer = [](const Call& call) -> Specs { return {like(call.inputs[0])}; },
    .derivative = [](const Backward& b) -> Tensors {
      const Tensors d = apply(kRnnGrad<Relu>, Tensors{b.outputs[0], b.inputs[1], b.grad()});
      return {d[0], weight_gradient(b, d[0]), d[1]};
    },
    .reads = {kRnnReads, kRnnReads, kRnnReads},
    .decompose = [](const Call& call) -> Tensors {
      Tensors hidden{call.inputs[2]};
      for (int64_t t = 0; t < call.inputs[0].size(0); ++t) {
        const Tensor sums = at_step(call.inputs[0], t) + linear(hidden.back(), call.inputs[1]);
        hidden.push_back(Relu ? relu(sums) : tanh(sums));
      }
      return {stack_steps(hidden)};
    },
};

void require_operand(const Tensor& gates, const Tensor& operand, const Dims& shape, const char* name) {
  require_shape(operand, shape, name);
  require_same_dtype(gates, "the input", operand, name);
}

void require_recurrence(const Tensor& gates, int64_t count, const Tensor& weight, const Tensor& first_hidden) {
  require_floating(gates.dtype(), "the input");
  if (gates.rank() != 3 || gates.size(0) == 0 || gates.size(2) % count != 0) {
    fail(ErrorKind::Value, "a sequence needs at least one step, of the shape (batch, ", count,
         " * hidden_size), but its gates have the shape ", gates.shape(), ".");
  }
  const int64_t width = gates.size(2) / count;
  require_operand(gates, weight, {count * width, width}, "the recurrent weight");
  require_operand(gates, first_hidden, {gates.size(1), width}, "the hidden state");
}

}  // namespace

std::pair<Tensor, Tensor> lstm(const Tensor& gates, const Tensor& weight, const Tensor& first_hidden,
                               const Tensor& first_cell) {
  require_recurrence(gates, 4, weight, first_hidden);
  require_operand(gates, first_cell, first_hidden.shape(), "the cell state");
  const Tensors outputs = apply(kLstm, Tensors{widen(gates), widen(weight), widen(first_hidden), widen(first_cell)});
  return {cast(outputs[0], gates.dtype()), cast(outputs[1], gates.dtype())};
}

Tensor gru(const Tensor& gates, const Tensor& weight, const Tensor& first_hidden, const Tensor& bias) {
  require_recurrence(gates, 3, weight, first_hidden);
  require_operand(gates, bias, {gates.size(2)}, "the recurrent bias");
  const Tensors outputs = apply(kGru, Tensors{widen(gates), widen(weight), widen(first_hidden), widen(bias)});
  return cast(outputs[0], gates.dtype());
}

Tensor rnn(const Tensor& sums, const Tensor& weight, const Tensor& first_hidden, bool use_relu) {
  require_recurrence(sums, 1, weight, first_hidden);
  const Tensors outputs =
      apply(use_relu ? kRnn<true> : kRnn<false>, Tensors{widen(sums), widen(weight), widen(first_hidden)});
  return cast(outputs[0], sums.dtype());
}

}  // namespace sorus::ops
