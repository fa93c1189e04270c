#include "backend/cpu/simd/vec.h"

namespace sorus::cpu::SORUS_ISA {
namespace {

using Floats [[gnu::vector_size(kLanes * sizeof(float))]] = float;
using Doubles [[gnu::vector_size(kLanes * sizeof(double))]] = double;
using Ints = xsimd::batch<int32_t>;

#define SORUS_WIDE(vec) __builtin_convertvector(__builtin_bit_cast(Floats, vec), Doubles)
#define SORUS_NARROW(doubles) __builtin_bit_cast(Vec, __builtin_convertvector(doubles, Floats))

Vec two_to(Ints exponent) { return xsimd::bitwise_cast<float>((exponent + 127) << 23); }

/// The logarithm is carried in double precision, so that the result is rounded only once and exact powers are exact.
[[gnu::always_inline]] inline Vec power_of_magnitude(Vec x, Vec y) {
  constexpr double kLn2 = 0.6931471805599453;
  constexpr int32_t kSqrtHalfBits = 0x3f3504f3;
  const auto is_tiny = x < 0x1p-126F;
  const Ints bits = xsimd::bitwise_cast<int32_t>(xsimd::select(is_tiny, x * 0x1p24F, x));
  const Ints whole = (bits - kSqrtHalfBits) >> 23;
  const Vec mantissa = xsimd::bitwise_cast<float>(bits - (whole << 23));
  const Vec exponent = xsimd::to_float(whole) - xsimd::select(is_tiny, Vec(24.0F), Vec(0.0F));

  const Doubles s = (SORUS_WIDE(mantissa) - 1) / (SORUS_WIDE(mantissa) + 1);
  Doubles series{};
#pragma GCC unroll 8
  for (int odd = 15; odd > 0; odd -= 2) series = series * (s * s) + 2 / kLn2 / odd;
  const Doubles log2 = SORUS_WIDE(exponent) + s * series;

  const Vec rough_log2 = xsimd::select(x == 0.0F, Vec(-kInfinity), xsimd::select(x < kInfinity, SORUS_NARROW(log2), x));
  const Vec rough = y * rough_log2;
  const Vec rounded = xsimd::nearbyint(xsimd::clip(rough, Vec(-200.0F), Vec(200.0F)));
  const Doubles rest = (SORUS_WIDE(y) * log2 - SORUS_WIDE(rounded)) * kLn2;
  Doubles sum{};
  double coefficient = 1.0 / 362880;
#pragma GCC unroll 10
  for (int degree = 9; degree >= 0; coefficient *= degree--) sum = sum * rest + coefficient;

  const Ints scale = xsimd::to_int(rounded);
  const Vec value = SORUS_NARROW(sum) * two_to(scale >> 1) * two_to(scale - (scale >> 1));
  const Vec beyond = xsimd::select(rough < 0.0F, Vec(0.0F), rough * kInfinity);
  return xsimd::select((y == 0.0F) | (x == 1.0F), Vec(1.0F), xsimd::select(xsimd::abs(rough) < 199.0F, value, beyond));
}

#undef SORUS_WIDE
#undef SORUS_NARROW

[[gnu::flatten]] void power(void* out, const void* a, const void* b, const void* /*c*/, int64_t count) {
  for_each_vector(count, [&](int64_t i, auto lanes) {
    const Vec x = lanes.load(static_cast<const float*>(a) + i, 1);
    const Vec y = lanes.load(static_cast<const float*>(b) + i, 1);
    const Vec magnitude = power_of_magnitude(xsimd::abs(x), y);
    const auto is_whole = xsimd::trunc(y) == y;
    const auto is_odd = is_whole & (xsimd::trunc(y * 0.5F) != y * 0.5F);
    const auto has_no_real_value = (x < 0.0F) & (x > -kInfinity) & ~is_whole;
    lanes.store(static_cast<float*>(out) + i,
                xsimd::select(has_no_real_value, Vec(__builtin_nanf("")),
                              xsimd::select(is_odd, xsimd::copysign(magnitude, x), magnitude)));
  });
}

}  // namespace

void add_power_tile(SimdKernels& kernels) { kernels.tiles[static_cast<int>(ElementOp::Pow)] = power; }

}  // namespace sorus::cpu::SORUS_ISA
