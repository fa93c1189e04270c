#pragma once

// Python's values, functions and iterables as parts of a data pipeline.

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

#include "data/plan.h"

namespace sorus::bindings {

namespace nb = nanobind;

/// Names the Python module that converts uncommon values and words errors.
void register_data_bridge(nb::handle bridge);

data::Value to_value(nb::handle object);
/// Numbers become Tensors if `as_tensors`, and otherwise arrays. Dicts stay as they are.
nb::list from_values(data::Values values, bool as_tensors);
/// The same for the pipeline's consumer, who gets the values inside dicts converted too.
nb::list from_last_values(data::Values values, bool as_tensors);
data::ForeignPtr load_foreign(std::string_view bytes);
[[noreturn]] void raise_foreign(const data::ForeignError& error);

/// A seed from the row that Python code on this thread is transforming, or else from the dataset seed.
uint64_t next_seed();

/// Calls `function` with two ints, on any thread. It gives an int, or None for zero. Its errors name `place`.
std::function<int64_t(int64_t, int64_t)> python_hook(nb::object function, std::string place);
/// Replaces a row's values with `function(*values)`.
data::TransformPtr python_function(nb::object function, const std::string& place = "map");
/// Fills a row with `read(index)`.
data::TransformPtr python_reader(nb::object read, std::vector<std::string> columns);
/// For each pass, the items of the iterable that `start()` gives. Without columns, they are the rows' indices.
data::Plan python_iterable(nb::object start, std::vector<std::string> columns);

}  // namespace sorus::bindings
