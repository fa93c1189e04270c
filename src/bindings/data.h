#pragma once

// What the natives behind sorus.dataset share.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/data_python.h"

namespace sorus::bindings {

struct Step {
  data::TransformPtr transform;
};

/// Runs `work`. Its errors are already worded, and programs expect each as a RuntimeError.
template <class Work>
auto as_runtime_error(const Work& work) {
  try {
    return work();
  } catch (const data::ForeignError& error) {
    raise_foreign(error);
  } catch (const Error& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
    throw nb::python_error();
  }
}

void bind_data_stages(nb::module_& module);
void bind_data_samplers(nb::module_& module);
void bind_data_sources(nb::module_& module);
void bind_data_records(nb::module_& module);
void bind_data_mindrecord(nb::module_& module);
void bind_data_geometry(nb::module_& module);
void bind_data_colour(nb::module_& module);
void bind_data_text(nb::module_& module);
void bind_data_audio(nb::module_& module);

}  // namespace sorus::bindings
