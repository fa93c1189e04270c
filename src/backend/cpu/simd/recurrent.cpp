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

[[gnu::flatten]] void gru(GruStep step, const float* given, float* hidden) {
  const int64_t width = step.width;
  for_each_vector(width, [&](int64_t i, auto lanes) {
    float* gates = step.gates + i;
    const Vec reset = sigmoid(lanes.load(given + i) + lanes.load(gates));
    const Vec update = sigmoid(lanes.load(given + width + i) + lanes.load(gates + width));
    const Vec fresh = xsimd::tanh(xsimd::fma(reset, lanes.load(gates + 2 * width), lanes.load(given + 2 * width + i)));
    lanes.store(gates, reset);
    lanes.store(gates + width, update);
    lanes.store(gates + 3 * width, fresh);
    lanes.store(hidden + i, xsimd::fma(update, lanes.load(step.previous_hidden + i) - fresh, fresh));
  });
}

[[gnu::flatten]] void gru_grad(GruStep step, float* dhidden, float* dgiven, float* dshare) {
  const int64_t width = step.width;
  for_each_vector(width, [&](int64_t i, auto lanes) {
    const auto give = [&](int gate, Vec to_given, Vec to_share) {
      lanes.store(dgiven + gate * width + i, to_given);
      lanes.store(dshare + gate * width + i, to_share);
    };
    const Vec reset = lanes.load(step.gates + i);
    const Vec update = lanes.load(step.gates + width + i);
    const Vec fresh = lanes.load(step.gates + 3 * width + i);
    const Vec g = lanes.load(dhidden + i);
    const Vec dfresh = g * (1.0F - update) * (1.0F - fresh * fresh);
    const Vec dreset = dfresh * lanes.load(step.gates + 2 * width + i) * reset * (1.0F - reset);
    const Vec dupdate = g * (lanes.load(step.previous_hidden + i) - fresh) * update * (1.0F - update);
    give(0, dreset, dreset);
    give(1, dupdate, dupdate);
    give(2, dfresh, dfresh * reset);
    lanes.store(dhidden + i, g * update);
  });
}

}  // namespace

void add_recurrent_kernels(SimdKernels& kernels) {
  kernels.lstm = lstm;
  kernels.lstm_grad = lstm_grad;
  kernels.gru = gru;
  kernels.gru_grad = gru_grad;
}

}  // namespace sorus::cpu::SORUS_ISA
