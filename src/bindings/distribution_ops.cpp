#include "bindings/module.h"

namespace sorus::bindings {

void bind_distribution_ops(nanobind::module_& /*m*/) {}

}  // namespace sorus::bindings
