#pragma once

// For transforms that take exactly one column.

#include "data/row.h"

namespace sorus::data {

inline Value& only_value(Row& row) {
  if (row.values.size() != 1)
    fail(ErrorKind::Runtime, "the input must be one column, but got ", row.values.size(), ".");
  return row.values[0];
}

inline Tensor& only_tensor(Row& row) {
  auto* tensor = std::get_if<Tensor>(&only_value(row));
  if (tensor == nullptr) fail(ErrorKind::Runtime, "the input must be numbers, but got ", describe(row.values[0]), ".");
  return *tensor;
}

/// Runs `work`, and blames its errors on the transform `name`.
template <class Work>
void blaming(std::string_view name, const Work& work) {
  try {
    work();
  } catch (Error& error) {
    error.blame(name);
    throw;
  }
}

}  // namespace sorus::data
