#include "backend/cpu/simd/vec.h"

namespace sorus::cpu::SORUS_ISA {
namespace {

[[gnu::flatten]] void lstm(LstmStep step, float* cells, float* hidden) {
  for_each_vector(step.width, [&](int64_t i, auto lanes) {
    const auto activate = [&](int gate, auto function) {
      float* place = step.gates + gate * step.width + i;
      const Vec value = function(lanes.load(place));
      lanes.store(place, value);
      return value;
    };
    const auto squash = [](Vec x) { return xsimd::tanh(x); };
    const Vec cell = xsimd::fma(activate(0, sigmoid), activate(2, squash),
                                activate(1, sigmoid) * lanes.load(step.previous_cell + i));
    lanes.store(cells + i, cell);
    lanes.store(hidden + i, activate(3, sigmoid) * squash(cell));
  });
}

[[gnu::flatten]] void lstm_grad(LstmStep step, const float* cells, const float* dhidden, float* dcells, float* dgates) {
  for_each_vector(step.width, [&](int64_t i, auto lanes) {
    const Vec input = lanes.load(step.gates + i);
    const Vec forget = lanes.load(step.gates + step.width + i);
    const Vec fresh = lanes.load(step.gates + 2 * step.width + i);
    const Vec output = lanes.load(step.gates + 3 * step.width + i);
    const Vec squashed = xsimd::tanh(lanes.load(cells + i));
    const Vec g = lanes.load(dhidden + i);
    const Vec dcell = xsimd::fma(g * output, 1.0F - squashed * squashed, lanes.load(dcells + i));
    lanes.store(dgates + i, dcell * fresh * input * (1.0F - input));
    lanes.store(dgates + step.width + i, dcell * lanes.load(step.previous_cell + i) * forget * (1.0F - forget));
    lanes.store(dgates + 2 * step.width + i, dcell * input * (1.0F - fresh * fresh));
    lanes.store(dgates + 3 * step.width + i, g * squashed * output * (1.0F - output));
    lanes.store(dcells + i, dcell * forget);
  });
}

}  // namespace

void add_recurrent_kernels(SimdKernels& kernels) {
  kernels.lstm = lstm;
  kernels.lstm_grad = lstm_grad;
}

}  // namespace sorus::cpu::SORUS_ISA
