#include "bindings/arguments.h"
#include "bindings/module.h"
#include "ops/sequence.h"

namespace sorus::bindings {

void bind_sequence_ops(nanobind::module_& m) {
  define(m, "bounded", ops::bounded, "input", "limit", "name");
  define(m, "path_sums", ops::path_sums, "moves");
  define(m, "edit_distances", ops::edit_distances, "differs");
}

}  // namespace sorus::bindings
