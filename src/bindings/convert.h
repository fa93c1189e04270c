#pragma once

// Python values to and from the core's. A failed conversion throws an `Error` that names the argument.

#include <nanobind/nanobind.h>

#include "base/error.h"
#include "tensor/tensor.h"

namespace sorus::bindings {

namespace nb = nanobind;

bool is_tensor(nb::handle object);
/// The present value of a Python Tensor.
Tensor to_tensor(nb::handle object, const char* name);
/// A new Python Tensor.
nb::object to_python(Tensor value);

DType to_dtype(nb::handle object, const char* name);
nb::object to_python(DType dtype);

/// A tensor with the values of a NumPy array or scalar of a numeric dtype, bfloat16 included.
/// With `share`, it views the array's own memory if that is writable, aligned and row-major. Otherwise it is a copy.
Tensor from_array(nb::handle array, bool share);
/// A NumPy array of the values. It takes over their memory if `value` is its sole owner, and is a copy otherwise.
nb::object to_array(Tensor value);

}  // namespace sorus::bindings
