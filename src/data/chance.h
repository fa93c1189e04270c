#pragma once

// Distributions, and transforms that choose among others at random.

#include "data/plan.h"
#include "data/random.h"

namespace sorus::data {

/// In [0, 1).
inline double draw_unit(Random& random) { return static_cast<double>(random.next() >> 11) * 0x1p-53; }
double draw_normal(Random& random);
/// From Beta(alpha, alpha).
double draw_beta(Random& random, double alpha);
std::vector<int64_t> draw_permutation(Random& random, int64_t size);

/// The bounds of a uniform draw. Equal ones make a random transform a fixed one.
struct Interval {
  double low;
  double high;
  double draw(Random& random) const { return low + (high - low) * draw_unit(random); }
};

/// `tensor_transform`, for a function that draws from the row's seed.
TransformPtr drawing_transform(std::string name, std::function<Tensor(Tensor, Random&)> function);

TransformPtr apply_by_chance(TransformPtr step, double probability);
/// Applies `count` different ones of `steps`, in a random order.
TransformPtr apply_some(std::vector<TransformPtr> steps, int64_t count);

}  // namespace sorus::data
