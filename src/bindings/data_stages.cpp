// The natives behind Dataset's methods, beyond the plainest.

#include <nanobind/stl/tuple.h>

#include "bindings/data.h"
#include "bindings/data_gil.h"
#include "data/batch.h"
#include "data/cache.h"
#include "data/combine.h"
#include "data/select.h"
#include "data/thread.h"

namespace sorus::bindings {
namespace {

using data::Plan;
using Names = std::vector<std::string>;
using Sizes = std::vector<int64_t>;

struct Cache {
  std::shared_ptr<data::RowCache> rows;
};

/// Each of `paddings` is (column, shape or None, value or None).
data::Batching to_batching(const Names& columns, bool drop_remainder, const nb::list& paddings) {
  data::Batching batching{columns, drop_remainder, {}, {}, {}};
  for (const nb::handle parts : paddings) {
    data::Padding& padding = batching.paddings.emplace_back();
    padding.column = nb::cast<size_t>(parts[0]);
    if (!parts[1].is_none()) padding.shape = nb::cast<Sizes>(parts[1]);
    if (!parts[2].is_none()) padding.fill = to_value(nb::object(parts[2]));
  }
  return batching;
}

data::BatchSize to_batch_size(nb::object size) {
  if (int64_t fixed = 0; nb::try_cast(size, fixed)) return [fixed](int64_t, int64_t) { return fixed; };
  return python_hook(std::move(size), "the 'batch_size' function");
}

void bind_batches(nb::module_& module) {
  module.def("data_batch", [](const Plan& input, nb::object size, const Names& columns, bool drop_remainder,
                              const nb::list& paddings, const std::vector<size_t>& loose, nb::object epoch) {
    data::Batching batching = to_batching(columns, drop_remainder, paddings);
    batching.loose = loose;
    if (!loose.empty() || !nb::isinstance<nb::int_>(size)) {
      batching.epoch = [hook = python_hook(std::move(epoch), "batch")] { return hook(0, 0); };
    }
    return data::batch(input, to_batch_size(std::move(size)), std::move(batching));
  });
  module.def("data_bucket_batch", [](const Plan& input, int64_t measured, const Sizes& boundaries, const Sizes& sizes,
                                     const Names& columns, bool drop_remainder, const nb::list& paddings) {
    return data::bucket_batch(input, measured < 0 ? std::nullopt : std::optional<size_t>(measured), boundaries, sizes,
                              to_batching(columns, drop_remainder, paddings));
  });
}

void bind_cache(nb::module_& module) {
  nb::class_<Cache>(module, "DataCache").def("usage", [](const Cache& cache) {
    const data::RowCache::Rows rows = cache.rows->rows();
    size_t bytes = 0;
    for (size_t i = 0; rows && i < rows->size(); ++i) bytes += bytes_of((*rows)[i], 0);
    return std::tuple(rows ? rows->size() : 0, bytes);
  });
  module.def("data_new_cache", [](size_t most_bytes) { return Cache{std::make_shared<data::RowCache>(most_bytes)}; });
  module.def("data_cached", [](const Plan& input, const Cache& cache, bool shuffled, uint64_t seed) {
    return data::cached(input, cache.rows, shuffled, seed);
  });
}

}  // namespace

void bind_data_stages(nb::module_& module) {
  bind_batches(module);
  bind_cache(module);
  module.def("data_zip", data::zip);
  module.def("data_concat", data::concat);
  module.def("data_keep_marked", data::keep_marked);
  module.def("data_forgiving", [](const Step& step) { return Step{data::forgiving(step.transform)}; });
  module.def("data_without_failures", data::without_failures);
  module.def("data_pinned", data::pinned);
  module.def("data_watch", [](const Plan& input, nb::object observer, const std::string& place) {
    return data::watch(input,
                       [hook = python_hook(std::move(observer), place)](bool has_row) { hook(has_row ? 1 : 0, 0); });
  });
  module.def("data_python_stage", [](nb::object function, const std::string& place) {
    return Step{python_function(std::move(function), place)};
  });
  module.def("data_is_stopping", [] { return data::this_thread_stop().stop_requested(); });
  module.def("data_next_seed", next_seed);
}

}  // namespace sorus::bindings
