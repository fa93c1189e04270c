#include "backend/cpu/simd/vec.h"

// The transforms of F(4x4, 3x3) at the points 0, 1, -1, 2, -2 and infinity, on one vector of channels.

namespace sorus::cpu::SORUS_ISA {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays)

struct InputRule {
  static constexpr int kFrom = 6;
  static constexpr int kTo = 6;
  static void apply(Vec* y, const Vec* x) {
    const Vec even1 = xsimd::fnma(Vec(4.0F), x[2], x[4]);
    const Vec odd1 = xsimd::fnma(Vec(4.0F), x[1], x[3]);
    const Vec even2 = x[4] - x[2];
    const Vec odd2 = x[3] - x[1];
    y[0] = xsimd::fnma(Vec(4.0F), x[2] - x[0], even2);
    y[1] = even1 + odd1;
    y[2] = even1 - odd1;
    y[3] = xsimd::fma(Vec(2.0F), odd2, even2);
    y[4] = xsimd::fnma(Vec(2.0F), odd2, even2);
    y[5] = xsimd::fnma(Vec(4.0F), odd2, x[5] - x[3]);
  }
};

struct OutputRule {
  static constexpr int kFrom = 6;
  static constexpr int kTo = 4;
  static void apply(Vec* y, const Vec* x) {
    const Vec sum1 = x[1] + x[2];
    const Vec difference1 = x[1] - x[2];
    const Vec sum2 = x[3] + x[4];
    const Vec difference2 = x[3] - x[4];
    y[0] = x[0] + sum1 + sum2;
    y[1] = xsimd::fma(Vec(2.0F), difference2, difference1);
    y[2] = xsimd::fma(Vec(4.0F), sum2, sum1);
    y[3] = xsimd::fma(Vec(8.0F), difference2, difference1 + x[5]);
  }
};

/// The transpose of `OutputRule`.
struct CotangentRule {
  static constexpr int kFrom = 4;
  static constexpr int kTo = 6;
  static void apply(Vec* y, const Vec* x) {
    const Vec even1 = x[0] + x[2];
    const Vec odd1 = x[1] + x[3];
    const Vec even2 = xsimd::fma(Vec(4.0F), x[2], x[0]);
    const Vec odd2 = xsimd::fma(Vec(4.0F), x[3], x[1]);
    y[0] = x[0];
    y[1] = even1 + odd1;
    y[2] = even1 - odd1;
    y[3] = xsimd::fma(Vec(2.0F), odd2, even2);
    y[4] = xsimd::fnma(Vec(2.0F), odd2, even2);
    y[5] = x[3];
  }
};

struct KernelRule {
  static constexpr int kFrom = 3;
  static constexpr int kTo = 6;
  static void apply(Vec* y, const Vec* x) {
    const Vec even1 = (x[0] + x[2]) * (-1.0F / 6);
    const Vec even2 = xsimd::fma(Vec(1.0F / 24), x[0], x[2] * (1.0F / 6));
    y[0] = x[0] * 0.25F;
    y[1] = xsimd::fnma(Vec(1.0F / 6), x[1], even1);
    y[2] = xsimd::fma(Vec(1.0F / 6), x[1], even1);
    y[3] = xsimd::fma(Vec(1.0F / 12), x[1], even2);
    y[4] = xsimd::fnma(Vec(1.0F / 12), x[1], even2);
    y[5] = x[2];
  }
};

/// The transpose of `KernelRule`.
struct KernelGradientRule {
  static constexpr int kFrom = 6;
  static constexpr int kTo = 3;
  static void apply(Vec* y, const Vec* x) {
    const Vec sum1 = (x[1] + x[2]) * (-1.0F / 6);
    const Vec sum2 = x[3] + x[4];
    y[0] = xsimd::fma(Vec(0.25F), x[0], xsimd::fma(Vec(1.0F / 24), sum2, sum1));
    y[1] = xsimd::fma(Vec(1.0F / 12), x[3] - x[4], (x[2] - x[1]) * (1.0F / 6));
    y[2] = xsimd::fma(Vec(1.0F / 6), sum2, sum1 + x[5]);
  }
};

/// Applies a rule down the columns and then along the rows of a square. Both squares are numbered row by row.
template <class Rule, class Load, class Store>
[[gnu::always_inline]] inline void transform(const Load& load, const Store& store) {
  Vec half[Rule::kTo][Rule::kFrom];
#pragma GCC unroll 6
  for (int column = 0; column < Rule::kFrom; ++column) {
    Vec x[Rule::kFrom];
    Vec y[Rule::kTo];
#pragma GCC unroll 6
    for (int row = 0; row < Rule::kFrom; ++row) x[row] = load(row * Rule::kFrom + column);
    Rule::apply(y, x);
#pragma GCC unroll 6
    for (int row = 0; row < Rule::kTo; ++row) half[row][column] = y[row];
  }
#pragma GCC unroll 6
  for (int row = 0; row < Rule::kTo; ++row) {
    Vec y[Rule::kTo];
    Rule::apply(y, half[row]);
#pragma GCC unroll 6
    for (int column = 0; column < Rule::kTo; ++column) store(row * Rule::kTo + column, y[column]);
  }
}

template <class Rule>
[[gnu::flatten]] void from_pixels(Planes planes, const float* const* pixels, int64_t first, int64_t count) {
  for_each_vector(count, [&](int64_t i, auto lanes) {
    float* to = planes.data + i;
    transform<Rule>([&](int pixel) { return lanes.load(pixels[pixel] + first + i); },
                    [&](int /*plane*/, Vec value) { Whole::store(to, value), to += planes.stride; });
  });
}

[[gnu::flatten]] void winograd_output(float* const* pixels, int64_t first, int64_t count, Planes planes,
                                      const float* bias) {
  for_each_vector(count, [&](int64_t i, auto lanes) {
    const Vec shift = bias != nullptr ? lanes.load(bias + first + i) : Vec(0.0F);
    transform<OutputRule>([&](int plane) { return lanes.load(planes.data + plane * planes.stride + i); },
                          [&](int pixel, Vec value) { lanes.store(pixels[pixel] + first + i, value + shift); });
  });
}

[[gnu::flatten]] void winograd_kernel(Planes planes, const float* taps, int64_t tap_stride, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    float* to = planes.data + i;
    transform<KernelRule>([&](int tap) { return Whole::load(taps + tap * tap_stride + i); },
                          [&](int /*plane*/, Vec value) { Whole::store(to, value), to += planes.stride; });
  }
}

[[gnu::flatten]] void winograd_kernel_gradient(float* kernels, Planes planes, int64_t count) {
  constexpr int kTaps = 9;
  for_each_vector(count, [&](int64_t i, auto lanes) {
    Vec taps[(kTaps + kLanes - 1) / kLanes * kLanes] = {};
    transform<KernelGradientRule>([&](int plane) { return lanes.load(planes.data + plane * planes.stride + i); },
                                  [&](int tap, Vec value) { taps[tap] = value; });
#pragma GCC unroll 3
    for (int64_t tap = 0; tap < kTaps; tap += kLanes) {
      transpose(taps + tap);
      const Part part{kTaps - tap < kLanes ? kTaps - tap : kLanes};
#pragma GCC unroll 16
      for (int64_t k = 0; k < kLanes; ++k) {
        if (i + k < count) part.store(kernels + (i + k) * kTaps + tap, taps[tap + k]);
      }
    }
  });
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

void add_winograd_kernels(SimdKernels& kernels) {
  kernels.winograd_input = from_pixels<InputRule>;
  kernels.winograd_cotangent = from_pixels<CotangentRule>;
  kernels.winograd_output = winograd_output;
  kernels.winograd_kernel = winograd_kernel;
  kernels.winograd_kernel_gradient = winograd_kernel_gradient;
}

}  // namespace sorus::cpu::SORUS_ISA
