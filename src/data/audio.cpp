#include "data/audio.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "base/error.h"
#include "data/transforms.h"

namespace sorus::data {
namespace {

/// Has `rewrite(samples, number)` change each signal in place.
template <class Rewrite>
Tensor each_signal(Tensor input, bool clamps, const Rewrite& rewrite) {
  if (input.rank() == 0) fail(ErrorKind::Runtime, "the input must have the shape (..., time), but got a scalar.");
  const DType dtype = input.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
  Tensor work = writable_as(std::move(input), DType::Float64);
  const std::span all(work.data<double>(), static_cast<size_t>(work.numel()));
  const auto length = static_cast<size_t>(work.size(-1));
  for (size_t start = 0; start < all.size(); start += length) {
    rewrite(all.subspan(start, length), static_cast<int64_t>(start / length));
  }
  if (clamps) {
    for (double& sample : all) sample = std::clamp(sample, -1.0, 1.0);
  }
  return writable_as(std::move(work), dtype);
}

int64_t nearest(double value) { return std::llround(value); }

/// At time zero the sweep is halfway, and rising.
double delay_at(const Sweep& sweep, int64_t time) {
  const double turn = static_cast<double>(time % sweep.period) / static_cast<double>(sweep.period);
  const double height = sweep.is_sine ? (std::sin(2 * std::numbers::pi * turn) + 1) / 2
                                      : std::abs(2 * (turn < 0.25 ? turn + 0.75 : turn - 0.25) - 1);
  return static_cast<double>(sweep.least) + height * static_cast<double>(sweep.most - sweep.least);
}

}  // namespace

TransformPtr linear_filter(std::string name, std::vector<double> a, std::vector<double> b, bool clamps) {
  if (a.empty() || a.size() != b.size() || a[0] == 0) {
    fail(ErrorKind::Runtime,
         "a filter needs as many coefficients above as below, and a first one below that is not 0.");
  }
  const double lead = a[0];
  for (double& coefficient : a) coefficient /= lead;
  for (double& coefficient : b) coefficient /= lead;
  return tensor_transform(std::move(name), [a = std::move(a), b = std::move(b), clamps](Tensor input) {
    return each_signal(std::move(input), clamps, [&](std::span<double> samples, int64_t /*number*/) {
      std::vector<double> pending(a.size(), 0.0);
      for (double& sample : samples) {
        const double in = sample;
        const double out = b[0] * in + pending[0];
        for (size_t tap = 1; tap < a.size(); ++tap) pending[tap - 1] = pending[tap] + b[tap] * in - a[tap] * out;
        sample = out;
      }
    });
  });
}

TransformPtr phaser(Sweep sweep, double gain_in, double gain_out, double decay) {
  return tensor_transform("Phaser", [=](Tensor input) {
    return each_signal(std::move(input), true, [&](std::span<double> samples, int64_t /*number*/) {
      const int64_t peak = nearest(static_cast<double>(sweep.period) / 4);
      for (int64_t time = 0; time < std::ssize(samples); ++time) {
        const int64_t earlier = time - 1 - (sweep.most - nearest(delay_at(sweep, time + peak))) % sweep.most;
        samples[time] = samples[time] * gain_in + (earlier < 0 ? 0 : samples[earlier] * decay);
      }
      for (double& sample : samples) sample *= gain_out;
    });
  });
}

TransformPtr flanger(Sweep sweep, double feedback, double mix, double channel_shift, bool is_quadratic) {
  const double dry = 1 / (1 + mix);
  const double wet = mix * dry * (1 - std::abs(feedback));
  return tensor_transform("Flanger", [=](Tensor input) {
    if (input.rank() < 2 || input.size(-2) > 4) {
      fail(ErrorKind::Runtime, "the input must have the shape (..., channel, time), with at most 4 channels, but got ",
           describe(Value(input)), ".");
    }
    const int64_t channels = input.size(-2);
    const auto period = static_cast<double>(sweep.period);
    return each_signal(std::move(input), true, [&](std::span<double> samples, int64_t number) {
      const int64_t start =
          nearest(0.75 * period) + nearest(static_cast<double>(number % channels) * period * channel_shift);
      std::vector<double> line(samples.size());
      double delayed = 0;
      for (int64_t time = 0; time < std::ssize(samples); ++time) {
        line[time] = samples[time] + delayed * feedback;
        const double delay = delay_at(sweep, start + time);
        const double fraction = delay - std::floor(delay);
        const auto tap = [&](int64_t further) {
          const int64_t earlier = time - static_cast<int64_t>(delay) - further;
          return earlier < 0 ? 0 : line[earlier];
        };
        const double rise = tap(1) - tap(0);
        const double bend = is_quadratic ? (tap(2) - tap(0)) / 2 - rise : 0;
        delayed = tap(0) + (rise + bend * (fraction - 1)) * fraction;
        samples[time] = samples[time] * dry + delayed * wet;
      }
    });
  });
}

}  // namespace sorus::data
