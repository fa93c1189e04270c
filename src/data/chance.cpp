#include "data/chance.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "data/one_column.h"

namespace sorus::data {
namespace {

/// The logarithm of a draw from Gamma(shape), by Marsaglia and Tsang's method. A small shape's draw would underflow.
double draw_log_gamma(Random& random, double shape) {
  const double boost = std::log(1 - draw_unit(random)) / shape;
  const double mode = shape + 2.0 / 3;
  while (true) {
    const double normal = draw_normal(random);
    const double cube = std::pow(1 + normal / std::sqrt(9 * mode), 3);
    if (cube <= 0) continue;
    if (std::log(1 - draw_unit(random)) <= normal * normal / 2 + mode * (1 - cube + std::log(cube))) {
      return std::log(mode * cube) + boost;
    }
  }
}

}  // namespace

double draw_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - draw_unit(random)));
  return radius * std::cos(2 * std::numbers::pi * draw_unit(random));
}

double draw_beta(Random& random, double alpha) {
  const double first = draw_log_gamma(random, alpha);
  return 1 / (1 + std::exp(draw_log_gamma(random, alpha) - first));
}

std::vector<int64_t> draw_permutation(Random& random, int64_t size) {
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = size - 1; i > 0; --i) std::swap(order[i], order[random.below(i + 1)]);
  return order;
}

TransformPtr drawing_transform(std::string name, std::function<Tensor(Tensor, Random&)> function) {
  return make_transform([name = std::move(name), function = std::move(function)](Row& row) {
    Random random(row.seed);
    blaming(name, [&] {
      Tensor& tensor = only_tensor(row);
      tensor = function(std::move(tensor), random);
    });
  });
}

TransformPtr apply_by_chance(TransformPtr step, double probability) {
  return make_transform([step = std::move(step), probability](Row& row) {
    Random random(row.seed);
    if (draw_unit(random) >= probability) return;
    row.seed = random.next();
    step->apply(row);
  });
}

TransformPtr apply_some(std::vector<TransformPtr> steps, int64_t count) {
  if (count > std::ssize(steps))
    fail(ErrorKind::Value, "there are only ", steps.size(), " transforms, not ", count, ".");
  return make_transform([steps = std::move(steps), count](Row& row) {
    Random random(row.seed);
    const std::vector<int64_t> order = draw_permutation(random, std::ssize(steps));
    for (int64_t i = 0; i < count; ++i) {
      row.seed = random.next();
      steps[order[i]]->apply(row);
    }
  });
}

}  // namespace sorus::data
