#include "bindings/arguments.h"
#include "bindings/module.h"
#include "ops/distributions.h"

namespace sorus::bindings {

template <>
ops::RandomKey Argument<ops::RandomKey>::from(nb::handle object, const char* name);

void bind_distribution_ops(nanobind::module_& m) {
  define(m, "random_state", []() -> nb::object {
    const ops::RandomKey key = ops::random_state();
    return nb::make_tuple(key.seed, key.stream);
  });
  define(m, "set_random_state", ops::set_random_state, "state");
  define(m, "random_gamma", ops::random_gamma, "alpha", "key");
  define(m, "random_poisson", ops::random_poisson, "rate", "key");
  define(m, "truncated_normal", ops::truncated_normal, "low", "high", "key");
  define(m, "categorical", ops::categorical, "weights", "num_samples", "key");
  define(m, "permutation", ops::permutation, "n", "key");
  define(
      m, "candidates",
      [](int64_t count, int64_t range, bool log_uniform, bool unique, ops::RandomKey key) {
        return ops::candidates({count, range, log_uniform, unique}, key);
      },
      "num_sampled", "range_max", "log_uniform", "unique", "key");
}

}  // namespace sorus::bindings
