#include "bindings/module.h"

namespace sorus::bindings {

void bind_exchange_ops(nanobind::module_& /*m*/) {}

}  // namespace sorus::bindings
