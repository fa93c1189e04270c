#include "backend/cpu/simd/vec.h"

namespace sorus::cpu::SORUS_ISA {
namespace {

[[gnu::flatten]] float sum(const float* x, int64_t count) {
  return sum_over(count, [&](int64_t i, auto lanes) { return lanes.load(x + i); });
}

/// May miss a NaN, which the sums that follow do not.
[[gnu::flatten]] float largest_of(const float* x, int64_t count) {
  Vec largest(-kInfinity);
  for_each_vector(count, [&](int64_t i, auto lanes) { largest = xsimd::max(largest, lanes.load(x + i, -kInfinity)); });
  return xsimd::reduce_max(largest);
}

[[gnu::flatten]] void softmax(float* y, const float* x, int64_t count, float scale) {
  const float largest = largest_of(x, count);
  scale /= sum_over(count, [&](int64_t i, auto lanes) {
    const Vec power = xsimd::exp(lanes.load(x + i, -kInfinity) - largest);
    lanes.store(y + i, power);
    return power;
  });
  for_each_vector(count, [&](int64_t i, auto lanes) { lanes.store(y + i, lanes.load(y + i) * scale); });
}

[[gnu::flatten]] float log_sum_exp(const float* x, int64_t count, float* largest) {
  const float shift = *largest = largest_of(x, count);
  return __builtin_logf(
      sum_over(count, [&](int64_t i, auto lanes) { return xsimd::exp(lanes.load(x + i, -kInfinity) - shift); }));
}

[[gnu::flatten]] void log_softmax(float* y, const float* x, int64_t count) {
  float largest = 0;
  const float rest = log_sum_exp(x, count, &largest);
  for_each_vector(count, [&](int64_t i, auto lanes) { lanes.store(y + i, lanes.load(x + i) - largest - rest); });
}

[[gnu::flatten]] void softmax_grad(float* dx, const float* g, const float* y, int64_t count) {
  const float dot = sum_over(count, [&](int64_t i, auto lanes) { return lanes.load(g + i) * lanes.load(y + i); });
  for_each_vector(count,
                  [&](int64_t i, auto lanes) { lanes.store(dx + i, lanes.load(y + i) * (lanes.load(g + i) - dot)); });
}

[[gnu::flatten]] void log_softmax_grad(float* dx, const float* g, const float* y, int64_t count) {
  const float total = sum(g, count);
  for_each_vector(count, [&](int64_t i, auto lanes) {
    lanes.store(dx + i, lanes.load(g + i) - xsimd::exp(lanes.load(y + i)) * total);
  });
}

[[gnu::flatten]] void layer_norm(float* y, float* mean_out, float* variance_out, const float* x, const float* gamma,
                                 const float* beta, int64_t count, float eps) {
  const auto size = static_cast<float>(count);
  const float mean = *mean_out = sum(x, count) / size;
  *variance_out = sum_over(count,
                           [&](int64_t i, auto lanes) {
                             const Vec deviation = lanes.load(x + i, mean) - mean;
                             return deviation * deviation;
                           }) /
                  size;
  const float scale = 1 / __builtin_sqrtf(*variance_out + eps);
  for_each_vector(count, [&](int64_t i, auto lanes) {
    lanes.store(y + i, xsimd::fma((lanes.load(x + i) - mean) * scale, lanes.load(gamma + i), lanes.load(beta + i)));
  });
}

[[gnu::flatten]] void layer_norm_grad(float* dx, float* dgamma, float* dbeta, const float* g, const float* x,
                                      const float* gamma, int64_t count, float mean, float scale) {
  Vec sums(0.0F);
  Vec products(0.0F);
  for_each_vector(count, [&](int64_t i, auto lanes) {
    const Vec standardized = (lanes.load(x + i, mean) - mean) * scale;
    const Vec given = lanes.load(g + i);
    const Vec scaled = given * lanes.load(gamma + i);
    sums += scaled;
    products = xsimd::fma(scaled, standardized, products);
    lanes.store(dgamma + i, xsimd::fma(given, standardized, lanes.load(dgamma + i)));
    lanes.store(dbeta + i, given + lanes.load(dbeta + i));
  });
  const float shift = xsimd::reduce_add(sums) / static_cast<float>(count);
  const float slope = xsimd::reduce_add(products) / static_cast<float>(count) * scale;
  for_each_vector(count, [&](int64_t i, auto lanes) {
    lanes.store(dx + i,
                (lanes.load(g + i) * lanes.load(gamma + i) - shift - (lanes.load(x + i) - mean) * slope) * scale);
  });
}

}  // namespace

void add_row_kernels(SimdKernels& kernels) {
  kernels.sum = sum;
  kernels.softmax = softmax;
  kernels.log_sum_exp = log_sum_exp;
  kernels.log_softmax = log_softmax;
  kernels.softmax_grad = softmax_grad;
  kernels.log_softmax_grad = log_softmax_grad;
  kernels.layer_norm = layer_norm;
  kernels.layer_norm_grad = layer_norm_grad;
}

}  // namespace sorus::cpu::SORUS_ISA
