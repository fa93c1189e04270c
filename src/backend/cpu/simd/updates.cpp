#include "backend/cpu/simd/vec.h"

namespace sorus::cpu::SORUS_ISA {
namespace {

[[gnu::flatten]] void adam(float* weight, float* m, float* v, const float* g, int64_t count, const AdamStep& given) {
  const AdamStep step = given;
  for_each_vector(count, [&](int64_t i, auto lanes) {
    const Vec gradient = lanes.load(g + i);
    const Vec fresh = gradient * step.one_minus_beta1;
    const Vec first = xsimd::fma(lanes.load(m + i), Vec(step.beta1), fresh);
    const Vec second = xsimd::fma(lanes.load(v + i), Vec(step.beta2), gradient * gradient * step.one_minus_beta2);
    const Vec direction = step.nesterov ? xsimd::fma(first, Vec(step.beta1), fresh) : first;
    lanes.store(weight + i, lanes.load(weight + i) - direction * step.rate / (xsimd::sqrt(second) + step.eps));
    lanes.store(m + i, first);
    lanes.store(v + i, second);
  });
}

/// Plain loops, which the compiler vectorises across counters.
void philox(uint32_t* __restrict out, uint64_t seed, uint64_t stream, uint64_t first, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    auto a = static_cast<uint32_t>(first + i);
    auto b = static_cast<uint32_t>((first + i) >> 32);
    auto c = static_cast<uint32_t>(stream);
    auto d = static_cast<uint32_t>(stream >> 32);
#pragma GCC unroll 10
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t left = uint64_t{0xD2511F53} * a;
      const uint64_t right = uint64_t{0xCD9E8D57} * c;
      a = static_cast<uint32_t>(right >> 32) ^ b ^ (static_cast<uint32_t>(seed) + round * 0x9E3779B9U);
      c = static_cast<uint32_t>(left >> 32) ^ d ^ (static_cast<uint32_t>(seed >> 32) + round * 0xBB67AE85U);
      b = static_cast<uint32_t>(right);
      d = static_cast<uint32_t>(left);
    }
    out[4 * i] = a;
    out[4 * i + 1] = b;
    out[4 * i + 2] = c;
    out[4 * i + 3] = d;
  }
}

}  // namespace

void add_update_kernels(SimdKernels& kernels) {
  kernels.adam = adam;
  kernels.philox = philox;
}

}  // namespace sorus::cpu::SORUS_ISA
