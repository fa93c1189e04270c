#include "bindings/arguments.h"
#include "bindings/module.h"
#include "ops/ops.h"

namespace sorus::bindings {
namespace {

/// A tensor that is undefined where Python gave None.
struct Optional : Tensor {};

}  // namespace

template <>
Optional Argument<Optional>::from(nb::handle object, const char* name) {
  return {object.is_none() ? Tensor() : to_tensor(object, name)};
}

template <>
ops::RandomKey Argument<ops::RandomKey>::from(nb::handle object, const char* name) {
  if (object.is_none()) return ops::next_key();
  const auto parts = Argument<SmallVector<uint64_t, 2>>::from(object, name);
  if (parts.size() != 2) refuse(object, name, "a pair of ints");
  return {parts[0], parts[1]};
}

template <>
ops::Padding Argument<ops::Padding>::from(nb::handle object, const char* name) {
  if (PyUnicode_Check(object.ptr()))
    return choose<ops::Padding>(nb::str(object).c_str(), name, {{"same", {.same = true}}});
  const auto sides = Argument<SmallVector<Dims, 2>>::from(object, name);
  if (sides.size() != 2) refuse(object, name, "a pair of sequences");
  return {.before = sides[0], .after = sides[1]};
}

namespace {

/// `Function`, taking these types from Python.
template <auto Function, class... Arguments>
auto taking(const Arguments&... arguments) {
  return Function(arguments...);
}

void adam(const Variables& weights, const Tensors& gradients, const Variables& first, const Variables& second,
          const ops::Operand& rate, double beta1, double beta2, double eps, bool nesterov) {
  adam_step(weights, gradients, first, second, rate, {beta1, beta2, eps, nesterov});
}

}  // namespace

void bind_network_ops(nb::module_& m) {
  using ops::Padding;
  define(m, "seed", ops::seed, "seed");
  define(m, "uniform", ops::uniform, "shape", "dtype", "seed");
  define(m, "normal", ops::normal, "shape", "dtype", "seed");
  define(m, "randint", ops::randint, "shape", "low", "high", "dtype", "seed");
  define(m, "dropout", ops::dropout, "input", "p", "seed");

  define(m, "matmul", ops::matmul, "input", "other");
  define(m, "linear", taking<ops::linear, Tensor, Tensor, Optional>, "input", "weight", "bias");
  define(m, "conv", taking<ops::conv, Tensor, Tensor, Optional, Dims, Padding, Dims, int64_t>, "input", "weight",
         "bias", "stride", "padding", "dilation", "groups");
  define(m, "conv_transpose", taking<ops::conv_transpose, Tensor, Tensor, Optional, Dims, Padding, Dims, int64_t, Dims>,
         "input", "weight", "bias", "stride", "padding", "dilation", "groups", "output_padding");
  define(m, "max_pool", ops::max_pool, "input", "kernel_size", "stride", "padding", "dilation", "ceil_mode");
  define(m, "avg_pool", ops::avg_pool, "input", "kernel_size", "stride", "padding", "ceil_mode", "count_include_pad",
         "divisor_override");
  define(m, "adaptive_avg_pool", ops::adaptive_avg_pool, "input", "output_size");

  define(m, "softmax", ops::softmax, "input", "axis");
  define(m, "log_softmax", ops::log_softmax, "input", "axis");
  define(m, "cross_entropy", ops::cross_entropy, "logits", "labels", "ignore_index");
  define(m, "layer_norm", taking<ops::layer_norm, Tensor, Optional, Optional, int64_t, double>, "input", "gamma",
         "beta", "axis", "eps");
  define(m, "group_norm", taking<ops::group_norm, Tensor, Optional, Optional, int64_t, double>, "input", "gamma",
         "beta", "num_groups", "eps");
  define(m, "batch_norm",
         taking<batch_norm, Tensor, Optional, Optional, Ref<Variable>, Ref<Variable>, bool, double, double>, "input",
         "gamma", "beta", "running_mean", "running_var", "training", "momentum", "eps");
  define(m, "lstm", ops::lstm, "input", "weight_hh", "h0", "c0");
  define(m, "gru", ops::gru, "input", "weight_hh", "h0", "bias_hh");
  define(m, "rnn", ops::rnn, "input", "weight_hh", "h0", "relu");
  define(m, "adam_step", adam, "params", "gradients", "moment1", "moment2", "learning_rate", "beta1", "beta2", "eps",
         "use_nesterov");
}

}  // namespace sorus::bindings
