#include "bindings/module.h"

namespace sorus::bindings {

void bind_transforms(nanobind::module_& /*m*/) {}

}  // namespace sorus::bindings
