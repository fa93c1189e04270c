#pragma once

#include "bindings/convert.h"

namespace sorus::bindings {

bool is_array(nb::handle object);
/// A NumPy scalar, such as np.float32(1).
bool is_array_scalar(nb::handle object);
/// Tensor's slot of the buffer protocol. It shares what `asnumpy` shares.
int get_buffer(PyObject* tensor, Py_buffer* view, int flags);

}  // namespace sorus::bindings
