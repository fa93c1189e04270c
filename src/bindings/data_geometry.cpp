#include "bindings/data.h"

namespace sorus::bindings {

void bind_data_geometry(nb::module_& /*module*/) {}

}  // namespace sorus::bindings
