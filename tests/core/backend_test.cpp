#include <sys/wait.h>
#include <unistd.h>

#include "autodiff/backward.h"
#include "base/parallel.h"
#include "checks.h"

namespace sorus::testing {
namespace {

/// What a new device starts as: matmul, and no kernel for any other primitive that has a decomposition.
class MinimalBackend final : public Backend {
 public:
  MinimalBackend() { set_backend(*this); }
  ~MinimalBackend() override { set_backend(cpu_backend()); }

  Allocator& allocator() override { return host_allocator(); }
  const Kernel* find_kernel(const Primitive& primitive) const override {
    if (primitive.decompose == nullptr || primitive.name == "matmul") return cpu_backend().find_kernel(primitive);
    ++declined;
    return nullptr;
  }
  void copy(const Tensor& from, const Tensor& to) override { cpu_backend().copy(from, to); }

  mutable int declined = 0;
};

TEST(Backend, DecompositionsMatchTheTunedKernels) {
  const Tensors inputs{noise({5, 6, 13, 11}, 1), noise({20, 3, 3, 3}, 2), noise({20}, 3), noise({20}, 4)};
  const Tensor labels = ops::randint({5}, 0, 20, DType::Int64, {0, 0});
  const auto network = [&] {
    const ops::Padding same{.same = true};
    Tensor x = ops::conv(inputs[0], inputs[1], inputs[2], {2, 1}, same, {1, 2}, 2);
    x = ops::silu(ops::group_norm(x, inputs[2], inputs[3], 4, 1e-5));
    x = ops::max_pool(x, {2, 2}, {1, 2}, same, {1, 1}, false).first;
    x = ops::batch_norm(x, inputs[3], inputs[2], inputs[2], inputs[3], true, 0.1, 1e-5).output;
    x = ops::mean(ops::softmax(ops::avg_pool(x, {3, 3}, {2, 2}, same, false, false, 0), 1), Dims{2, 3});
    return ops::cross_entropy(ops::log_softmax(ops::layer_norm(x, inputs[2], inputs[3], 1, 1e-5), 1), labels);
  };
  const ValueAndGrad tuned = value_and_grad(network, inputs);
  const MinimalBackend minimal;
  const ValueAndGrad composed = value_and_grad(network, inputs);
  EXPECT_GT(minimal.declined, 6);
  expect_close(tuned.value, composed.value);
  for (size_t i = 0; i < inputs.size(); ++i) expect_close(tuned.gradients[i], composed.gradients[i], 1e-3);
}

TEST(Backend, PhiloxGivesThePublishedValues) {
  EXPECT_EQ(values(ops::random_bits({4}, {0, 0})), (Values{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
}

TEST(Backend, SumsAndRandomNumbersDoNotDependOnTheThreadCount) {
  const auto compute = [] { return values(ops::sum(noise({3, 200001}), Dims{1})); };
  const Values with_all = compute();
  const int threads = kernel_threads();
  set_kernel_threads(1);
  EXPECT_EQ(compute(), with_all);
  set_kernel_threads(threads);
}

TEST(Backend, KernelsRunInAForkedChild) {
  const auto compute = [] {
    const Tensor x = ops::ones({8, 16, 32, 32}, DType::Float32);
    const Tensor y = ops::conv(x, ops::ones({16, 16, 1, 1}, DType::Float32), {}, {1, 1}, {.same = true}, {1, 1}, 1);
    return values(ops::mean(ops::matmul(y, x)))[0];
  };
  ASSERT_EQ(compute(), 512);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(compute() == 512 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace sorus::testing
