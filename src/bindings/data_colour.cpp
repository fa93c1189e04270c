#include "bindings/data.h"

namespace sorus::bindings {

void bind_data_colour(nb::module_& /*module*/) {}

}  // namespace sorus::bindings
