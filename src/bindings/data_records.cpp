#include "bindings/data.h"

namespace sorus::bindings {

void bind_data_records(nb::module_& /*module*/) {}

}  // namespace sorus::bindings
