#include "autodiff/vmap.h"
#include "bindings/arguments.h"
#include "bindings/module.h"

namespace sorus::bindings {

void bind_transforms(nb::module_& m) {
  struct Handle {
    std::shared_ptr<Mapping> mapping;
  };
  m.def("require_unmapped", [](nb::handle x) { require_unmapped(Argument<Tensor>::from(x, "value")); });
  nb::class_<Handle>(m, "Mapping")
      .def("__init__", [](Handle* self, int64_t size) { new (self) Handle{make_mapping(size)}; })
      .def_prop_ro("was_read", [](const Handle& self) { return self.mapping->was_read(); })
      .def("example_of",
           [](const Handle& self, nb::handle given) {
             const Tensor batch = Argument<Tensor>::from(given, "batch");
             if (batch.rank() == 0 || batch.size(0) != self.mapping->size()) {
               fail(ErrorKind::Value, "the shape ", batch.shape(), " does not hold ", self.mapping->size(),
                    " examples.");
             }
             return to_python(self.mapping->example_of(batch));
           })
      .def("maps",
           [](const Handle& self, nb::handle x) {
             return static_cast<bool>(self.mapping->batch_behind(Argument<Tensor>::from(x, "example")));
           })
      .def("batch_of",
           [](const Handle& self, nb::handle x) {
             return to_python(batch_of(*self.mapping, Argument<Tensor>::from(x, "example")));
           })
      .def("call", [](const Handle& self, const nb::callable& function) {
        const MappingScope scope(self.mapping);
        return function();
      });
}

}  // namespace sorus::bindings
