#include "data/transforms.h"

#include <algorithm>

#include "base/visit.h"
#include "data/one_column.h"

namespace sorus::data {

TransformPtr tensor_transform(std::string name, std::function<Tensor(Tensor)> function) {
  return make_transform([name = std::move(name), function = std::move(function)](Row& row) {
    blaming(name, [&] {
      Tensor& tensor = only_tensor(row);
      tensor = function(std::move(tensor));
    });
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
