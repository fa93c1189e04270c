#include "bindings/module.h"

namespace sorus::bindings {

void bind_search_ops(nanobind::module_& /*m*/) {}

}  // namespace sorus::bindings
