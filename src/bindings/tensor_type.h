#pragma once

#include "bindings/convert.h"
#include "state/variable.h"

namespace sorus::bindings {

/// The variable behind a Python Tensor. A lazy one is filled first.
Ref<Variable> to_variable(nb::handle object, const char* name);
nb::object to_python(Ref<Variable> variable);
/// Calls the Python class `Tensor` on `data`.
Tensor make_tensor(nb::handle data);

}  // namespace sorus::bindings
