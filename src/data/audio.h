#pragma once

// Audio effects in which each sample depends on those before it. Time is the last axis. They work in double
// precision, and give float64 for float64 and float32 for anything else.

#include "data/plan.h"

namespace sorus::data {

/// a[0] y[t] + a[1] y[t-1] + ... = b[0] x[t] + b[1] x[t-1] + ..., after which `clamps` limits y to [-1, 1].
TransformPtr linear_filter(std::string name, std::vector<double> a, std::vector<double> b, bool clamps);

/// A delay, in samples, that swings between `least` and `most` every `period` samples.
struct Sweep {
  bool is_sine = true;
  int64_t period = 1;
  int64_t least = 0;
  int64_t most = 0;
};

TransformPtr phaser(Sweep sweep, double gain_in, double gain_out, double decay);

/// Each channel's sweep is `channel_shift` periods ahead of the one before.
TransformPtr flanger(Sweep sweep, double feedback, double mix, double channel_shift, bool is_quadratic);

}  // namespace sorus::data
