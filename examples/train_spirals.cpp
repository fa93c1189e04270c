// Trains a small network to tell three spirals apart, with the C++ core alone.

#include <cstdio>
#include <numbers>

#include "autodiff/backward.h"
#include "base/error.h"
#include "dispatch/apply.h"
#include "ops/ops.h"
#include "state/updates.h"

namespace {

using sorus::DType;
using sorus::Tensor;
using sorus::Tensors;
using sorus::Variable;
namespace ops = sorus::ops;

constexpr int kClasses = 3;
constexpr int kHidden = 64;

struct Batch {
  Tensor points;
  Tensor labels;
};

Batch draw_spirals(int64_t count) {
  const Tensor labels = ops::randint({count}, 0, kClasses, DType::Int32);
  const Tensor radius = ops::uniform({count}, DType::Float32) * 2 + 0.2;
  const Tensor angle =
      radius * 3 + labels * (2 * std::numbers::pi / kClasses) + ops::normal({count}, DType::Float32) * 0.2;
  return {ops::stack(Tensors{radius * ops::cos(angle), radius * ops::sin(angle)}, 1), labels};
}

/// `weights` holds a matrix and a bias for each layer.
Tensor logits_of(Tensor x, const Tensors& weights) {
  for (size_t i = 0; i < weights.size(); i += 2) x = ops::linear(i == 0 ? x : ops::tanh(x), weights[i], weights[i + 1]);
  return x;
}

Tensors values_of(const sorus::Variables& variables) {
  Tensors values;
  for (const auto& variable : variables) values.push_back(variable->value());
  return values;
}

float number(const Tensor& x) { return *sorus::host_values(x).data<float>(); }

float train_and_test() {
  ops::seed(0);
  sorus::Variables weights;
  sorus::Variables first_moments;
  sorus::Variables second_moments;
  for (const sorus::Dims& shape :
       {sorus::Dims{kHidden, 2}, {kHidden}, {kHidden, kHidden}, {kHidden}, {kClasses, kHidden}, {kClasses}}) {
    weights.push_back(Variable::make_weight(ops::normal(shape, DType::Float32) * ops::rsqrt(shape.back())));
    first_moments.push_back(Variable::make(ops::zeros(shape, DType::Float32)));
    second_moments.push_back(Variable::make(ops::zeros(shape, DType::Float32)));
  }

  for (int step = 1; step <= 1000; ++step) {
    const Batch batch = draw_spirals(128);
    const auto loss_of_batch = [&] {
      return ops::mean(ops::cross_entropy(logits_of(batch.points, values_of(weights)), batch.labels));
    };
    const auto [loss, gradients] = sorus::value_and_grad(loss_of_batch, values_of(weights));
    sorus::adam_step(weights, gradients, first_moments, second_moments, 3e-3,
                     {.beta1 = 0.9, .beta2 = 0.99, .eps = 1e-8});
    if (step % 250 == 0) std::printf("step %4d  loss %.4f\n", step, number(loss));
  }

  const Batch test = draw_spirals(2000);
  const Tensor right = ops::equal(ops::argmax(logits_of(test.points, values_of(weights)), 1, false), test.labels);
  return number(ops::mean(ops::cast(right, DType::Float32)));
}

}  // namespace

int main() {
  try {
    const float accuracy = train_and_test();
    std::printf("accuracy on fresh points: %.1f%%\n", 100 * accuracy);
    return accuracy > 0.95F ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
