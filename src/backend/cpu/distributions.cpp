#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/kernels.h"
#include "backend/cpu/strided.h"
#include "base/error.h"
#include "base/parallel.h"
#include "ir/distribution_attributes.h"

namespace sorus::cpu {
namespace {

constexpr int64_t kDrawCost = 64;
constexpr size_t kBlocks = 64;

/// Consecutive numbers of a call's Philox stream, made `kBlocks` counters at a time.
class Draws {
 public:
  Draws(const Call& call, uint64_t counter) : key_(call.inputs.back().data<uint64_t>()), counter_(counter) {}

  uint64_t bits() {
    if (used_ == words_.size()) {
      simd().philox(words_.data(), key_[0], key_[1], counter_, kBlocks);
      counter_ += kBlocks;
      used_ = 0;
    }
    used_ += 2;
    return (uint64_t{words_[used_ - 1]} << 32) | words_[used_ - 2];
  }
  int64_t below(int64_t end) { return static_cast<int64_t>((static_cast<__uint128_t>(bits()) * end) >> 64); }
  /// In (0, 1).
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  /// Marsaglia's polar method.
  double normal() {
    while (true) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double square = x * x + y * y;
      if (square < 1) return x * std::sqrt(-2 * std::log(square) / square);
    }
  }

 private:
  const uint64_t* key_;
  uint64_t counter_;
  std::array<uint32_t, 4 * kBlocks> words_{};
  size_t used_ = 4 * kBlocks;
};

/// Fills `output` with `draw(position, draws)`. Each part of it has counters of its own, whichever thread takes it.
template <class T, class Draw>
void fill_with(const Call& call, const Tensor& output, const Draw& draw) {
  constexpr int64_t kPart = 512;
  const int64_t count = output.numel();
  T* out = output.data<T>();
  parallel_for(ceil_div(count, kPart), kPart * kDrawCost, [&](int64_t first, int64_t last) {
    for (int64_t part = first; part < last; ++part) {
      Draws draws(call, static_cast<uint64_t>(part) << 32);
      for (int64_t i = part * kPart; i < std::min(count, (part + 1) * kPart); ++i) out[i] = draw(i, draws);
    }
  });
}

void require_not_negative(double value, const char* name) {
  if (value >= 0 && value <= std::numeric_limits<double>::max()) return;
  fail(ErrorKind::Value, name, " must be finite and not negative, but got ", value, ".");
}

const double* checked_values(const Tensor& x, const char* name) {
  const double* values = x.data<double>();
  for (int64_t i = 0, count = x.numel(); i < count; ++i) require_not_negative(values[i], name);
  return values;
}

/// Marsaglia and Tsang's method.
double gamma_draw(double alpha, Draws& draws) {
  const double boost = alpha < 1 ? std::pow(draws.uniform(), 1 / alpha) : 1;
  const double d = (alpha < 1 ? alpha + 1 : alpha) - 1.0 / 3;
  const double c = 1 / std::sqrt(9 * d);
  while (true) {
    const double x = draws.normal();
    const double root = 1 + c * x;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = draws.uniform();
    if (u < 1 - 0.0331 * x * x * x * x || std::log(u) < x * x / 2 + d * (1 - v + std::log(v))) return boost * d * v;
  }
}

/// Inversion for small rates, and Hörmann's transformed rejection for the others.
double poisson_draw(double rate, Draws& draws) {
  if (rate < 10) {
    double count = 0;
    double chance = std::exp(-rate);
    double left = draws.uniform() - chance;
    while (left > 0 && chance > 0) {
      chance *= rate / ++count;
      left -= chance;
    }
    return chance > 0 ? count : 0;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  while (true) {
    const double u = draws.uniform() - 0.5;
    const double v = draws.uniform();
    const double margin = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 0 || (margin < 0.013 && v > margin)) continue;
    int sign = 0;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (std::log(height) <= count * std::log(rate) - rate - lgamma_r(count + 1, &sign)) return count;
  }
}

/// Robert's method: it proposes from a uniform, a normal or an exponential, whichever is seldom refused.
double truncated_draw(double low, double high, Draws& draws) {
  if (high < 0) return -truncated_draw(-high, -low, draws);
  const double peak = std::max(low, 0.0);
  const double rate = (peak + std::hypot(peak, 2.0)) / 2;
  while (true) {
    if ((high - low) * rate < 2) {
      const double x = low + (high - low) * draws.uniform();
      if (2 * std::log(draws.uniform()) <= (peak - x) * (peak + x)) return x;
    } else if (low < 0) {
      const double x = draws.normal();
      if (low <= x && x <= high) return x;
    } else {
      const double x = low - std::log(draws.uniform()) / rate;
      if (x <= high && -2 * std::log(draws.uniform()) >= (x - rate) * (x - rate)) return x;
    }
  }
}

void random_gamma(const Call& call, TensorSpan outputs) {
  const Tensor input = row_major(call.inputs[0]);
  const double* alpha = checked_values(input, "the 'alpha'");
  fill_with<double>(call, outputs[0], [&](int64_t i, Draws& draws) { return gamma_draw(alpha[i], draws); });
}

void random_poisson(const Call& call, TensorSpan outputs) {
  const Tensor input = row_major(call.inputs[0]);
  const double* rate = checked_values(input, "the rate");
  fill_with<double>(call, outputs[0], [&](int64_t i, Draws& draws) { return poisson_draw(rate[i], draws); });
}

void truncated_normal(const Call& call, TensorSpan outputs) {
  const Tensor lows = row_major(call.inputs[0]);
  const Tensor highs = row_major(call.inputs[1]);
  const double* low = lows.data<double>();
  const double* high = highs.data<double>();
  constexpr double kFarthest = 1e100;
  for (int64_t i = 0; i < lows.numel(); ++i) {
    if (low[i] < high[i] && low[i] < kFarthest && high[i] > -kFarthest) continue;
    fail(ErrorKind::Value, "the lower bound must be below the upper, and the deviation positive, but they lie ", low[i],
         " and ", high[i], " deviations from the mean.");
  }
  fill_with<double>(call, outputs[0], [&](int64_t i, Draws& draws) { return truncated_draw(low[i], high[i], draws); });
}

template <class T>
double running_totals(const T* weights, int64_t length, double* totals) {
  double total = 0;
  for (int64_t i = 0; i < length; ++i) {
    require_not_negative(weights[i], "the weights");
    totals[i] = total += weights[i];
  }
  return total;
}

void categorical(const Call& call, TensorSpan outputs) {
  const Tensor weights = row_major(call.inputs[0]);
  const int64_t length = weights.size(-1);
  const int64_t count = outputs[0].size(-1);
  const Tensor running = Tensor::empty(DType::Float64, weights.shape());
  for (int64_t row = 0; row * count < outputs[0].numel(); ++row) {
    double* totals = running.data<double>() + row * length;
    const double total = weights.dtype() == DType::Float32
                             ? running_totals(weights.data<float>() + row * length, length, totals)
                             : running_totals(weights.data<double>() + row * length, length, totals);
    if (total == 0 || std::isinf(total)) {
      fail(ErrorKind::Value, "each row's weights must have a finite, positive sum, but row ", row, " has ", total, ".");
    }
  }
  fill_with<int64_t>(call, outputs[0], [&](int64_t i, Draws& draws) {
    const double* totals = running.data<double>() + i / count * length;
    const double target = std::max(draws.uniform() * totals[length - 1], std::numeric_limits<double>::denorm_min());
    return std::lower_bound(totals, totals + length - 1, target) - totals;
  });
}

void permutation(const Call& call, TensorSpan outputs) {
  auto* out = outputs[0].data<int64_t>();
  Draws draws(call, 0);
  for (int64_t i = 0; i < outputs[0].numel(); ++i) {
    out[i] = i;
    std::swap(out[i], out[draws.below(i + 1)]);
  }
}

void candidates(const Call& call, TensorSpan outputs) {
  const auto& wanted = call.attrs.as<CandidateAttrs>();
  const double span = std::log1p(static_cast<double>(wanted.range));
  Draws draws(call, 0);
  std::unordered_set<int64_t> seen;
  int64_t tries = 0;
  for (int64_t found = 0; found < wanted.count; ++tries) {
    const int64_t drawn = wanted.log_uniform
                              ? std::min(static_cast<int64_t>(std::expm1(draws.uniform() * span)), wanted.range - 1)
                              : draws.below(wanted.range);
    if (!wanted.unique || seen.insert(drawn).second) outputs[0].data<int64_t>()[found++] = drawn;
  }
  *outputs[1].data<int64_t>() = tries;
}

}  // namespace

void add_distribution_kernels(KernelTable& table) {
  table["random_gamma"] = {random_gamma};
  table["random_poisson"] = {random_poisson};
  table["truncated_normal"] = {truncated_normal};
  table["categorical"] = {categorical};
  table["permutation"] = {permutation};
  table["candidates"] = {candidates};
}

}  // namespace sorus::cpu
