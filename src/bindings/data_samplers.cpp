#include "bindings/data.h"

namespace sorus::bindings {

void bind_data_samplers(nb::module_& /*module*/) {}

}  // namespace sorus::bindings
