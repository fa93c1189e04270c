#include "bindings/arguments.h"
#include "bindings/module.h"
#include "ops/carry.h"
#include "ops/search.h"

namespace sorus::bindings {

void bind_search_ops(nb::module_& m) {
  define(m, "search_sorted", ops::search_sorted, "sorted_sequence", "values", "right");
  define(m, "order_statistic", ops::order_statistic, "input", "places", "axis");
  define(m, "histogram", ops::histogram, "input", "bins", "range");
  define(m, "cummax", ops::cummax, "input", "axis");
  define(m, "cummin", ops::cummin, "input", "axis");
  define(m, "logcumsumexp", ops::logcumsumexp, "input", "axis");
}

}  // namespace sorus::bindings
