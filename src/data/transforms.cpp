#include "data/transforms.h"

#include <algorithm>

#include "base/error.h"
#include "base/visit.h"

namespace sorus::data {

TransformPtr tensor_transform(std::string name, std::function<Tensor(Tensor)> function) {
  return make_transform([name = std::move(name), function = std::move(function)](Row& row) {
    try {
      if (row.values.size() != 1) {
        fail(ErrorKind::Runtime, "the input must be one column, but got ", row.values.size(), ".");
      }
      auto* tensor = std::get_if<Tensor>(row.values.data());
      if (tensor == nullptr) {
        fail(ErrorKind::Runtime, "the input must be numbers, but got ", describe(row.values[0]), ".");
      }
      *tensor = function(std::move(*tensor));
    } catch (Error& error) {
      error.blame(name);
      throw;
    }
  });
}

Tensor writable_as(Tensor input, DType dtype) {
  if (input.dtype() == dtype && input.is_sole_owner() && !input.storage()->exposed()) return input;
  Tensor output = Tensor::empty(dtype, input.shape());
  visit_dtype(input.dtype(), [&]<class From>() {
    visit_dtype(dtype, [&]<class To>() {
      const From* first = input.data<From>();
      std::transform(first, first + input.numel(), output.data<To>(), [](From value) { return convert<To>(value); });
    });
  });
  return output;
}

TransformPtr type_cast(DType dtype) {
  return tensor_transform("TypeCast", [dtype](Tensor input) { return writable_as(std::move(input), dtype); });
}

}  // namespace sorus::data
