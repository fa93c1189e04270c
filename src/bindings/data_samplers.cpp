#include <nanobind/ndarray.h>

#include "bindings/data.h"
#include "data/indices.h"

namespace sorus::bindings {
namespace {

template <class T>
using Array = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> to_vector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

}  // namespace

void bind_data_samplers(nb::module_& module) {
  nb::class_<data::Indices>(module, "DataIndices")
      .def_ro("size", &data::Indices::size)
      .def("at", data::gathered)
      .def("at_rows", data::gather_rows)
      .def("frozen", data::frozen)
      .def("rows", data::index_rows);
  module.def("data_strided", data::strided);
  module.def("data_listed", [](const Array<int64_t>& indices) { return data::listed(to_vector(indices)); });
  module.def("data_collected", data::collected);
  module.def("data_permuted", data::permuted);
  module.def("data_every_nth", data::every_nth);
  module.def("data_mingle", data::mingle);
  module.def("data_drawn", data::drawn);
  module.def("data_weighted", [](int64_t count, const Array<double>& weights, bool replaces, uint64_t seed) {
    return data::weighted(count, to_vector(weights), replaces, seed);
  });
}

}  // namespace sorus::bindings
