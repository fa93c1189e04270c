#include "backend/cpu/simd/vec.h"

namespace sorus::cpu::SORUS_ISA {
namespace {

/// Vectors that stay in registers together: neighbouring channels of evenly spaced pixels.
template <int kPixels, int kVectors, class Lanes>
struct Patch {
  static constexpr int kSize = kPixels * kVectors;
  int64_t pixel;
  int64_t channel;
  Lanes lanes;

  static constexpr int64_t offset(int member, int64_t step) {
    return member / kVectors * step + member % kVectors * kLanes;
  }
  int64_t start(int64_t step) const { return pixel * step + channel; }
};

/// Patches are as wide in channels as they can be, so that memory is walked in order.
template <class Body>
[[gnu::always_inline]] inline void for_each_patch(const DepthwiseRun& run, const Body& body) {
  const auto cover = [&]<int kPixels>(int64_t pixel) {
    constexpr int kVectors = 8 / kPixels;
    int64_t channel = 0;
    for (; channel + kVectors * kLanes <= run.channels; channel += kVectors * kLanes) {
      body(Patch<kPixels, kVectors, Whole>{pixel, channel, {}});
    }
    for_each_vector(run.channels - channel, [&](int64_t i, auto lanes) {
      body(Patch<kPixels, 1, decltype(lanes)>{pixel, channel + i, lanes});
    });
  };
  int64_t pixel = 0;
  for (; pixel + 4 <= run.pixels; pixel += 4) cover.template operator()<4>(pixel);
  if (pixel + 2 <= run.pixels) cover.template operator()<2>(pixel), pixel += 2;
  if (pixel < run.pixels) cover.template operator()<1>(pixel);
}

template <class Body>
[[gnu::always_inline]] inline void for_each_tap(const DepthwiseRun& run, const Body& body) {
  for (const DepthwiseTap* row = run.rows; row != run.rows_end; ++row) {
    for (const DepthwiseTap* column = run.columns; column != run.columns_end; ++column) {
      body(row->source + column->source, row->weight + column->weight);
    }
  }
}

// NOLINTBEGIN(modernize-avoid-c-arrays)
[[gnu::flatten]] void depthwise(float* target, const float* source, const float* weight, const float* bias,
                                const DepthwiseRun& given) {
  const DepthwiseRun run = given;
  for_each_patch(run, [&]<int kPixels, int kVectors, class Lanes>(Patch<kPixels, kVectors, Lanes> patch) {
    Vec sums[patch.kSize];
#pragma GCC unroll 8
    for (int i = 0; i < patch.kSize; ++i) {
      sums[i] = bias != nullptr ? patch.lanes.load(bias + patch.channel + patch.offset(i, 0)) : Vec(0.0F);
    }
    const float* corner = source + patch.start(run.source_step);
    const float* factors = weight + patch.channel;
    for_each_tap(run, [&](int64_t source_at, int64_t weight_at) {
#pragma GCC unroll 8
      for (int i = 0; i < patch.kSize; ++i) {
        sums[i] = xsimd::fma(patch.lanes.load(corner + source_at + patch.offset(i, run.source_step)),
                             patch.lanes.load(factors + weight_at + patch.offset(i, 0)), sums[i]);
      }
    });
    float* to = target + patch.start(run.target_step);
#pragma GCC unroll 8
    for (int i = 0; i < patch.kSize; ++i) patch.lanes.store(to + patch.offset(i, run.target_step), sums[i]);
  });
}

[[gnu::flatten]] void depthwise_weight_grad(float* sums, const float* source, const float* target,
                                            const DepthwiseRun& given) {
  const DepthwiseRun run = given;
  for_each_patch(run, [&]<int kPixels, int kVectors, class Lanes>(Patch<kPixels, kVectors, Lanes> patch) {
    Vec factors[patch.kSize];
#pragma GCC unroll 8
    for (int i = 0; i < patch.kSize; ++i) {
      factors[i] = patch.lanes.load(target + patch.start(run.target_step) + patch.offset(i, run.target_step));
    }
    const float* corner = source + patch.start(run.source_step);
    for_each_tap(run, [&](int64_t source_at, int64_t weight_at) {
#pragma GCC unroll 8
      for (int vector = 0; vector < kVectors; ++vector) {
        float* place = sums + weight_at + patch.channel + vector * kLanes;
        Vec sum = patch.lanes.load(place);
#pragma GCC unroll 8
        for (int i = vector; i < patch.kSize; i += kVectors) {
          sum = xsimd::fma(patch.lanes.load(corner + source_at + patch.offset(i, run.source_step)), factors[i], sum);
        }
        patch.lanes.store(place, sum);
      }
    });
  });
}
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

void add_depthwise_kernels(SimdKernels& kernels) {
  kernels.depthwise = depthwise;
  kernels.depthwise_weight_grad = depthwise_weight_grad;
}

}  // namespace sorus::cpu::SORUS_ISA
