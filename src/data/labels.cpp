#include "data/labels.h"

#include <algorithm>

#include "base/visit.h"
#include "data/one_column.h"
#include "data/transforms.h"

namespace sorus::data {
namespace {

/// Copies the part that two row-major arrays have in common, from `axis` on.
template <class T>
void copy_corner(const T* from, const Dims& from_shape, T* to, const Dims& to_shape, size_t axis = 0) {
  const size_t rank = to_shape.size();
  const int64_t count = rank == 0 ? 1 : std::min(from_shape[axis], to_shape[axis]);
  if (axis + 1 >= rank) {
    std::copy_n(from, count, to);
    return;
  }
  const int64_t from_step = product(from_shape, axis + 1, rank);
  const int64_t to_step = product(to_shape, axis + 1, rank);
  for (int64_t i = 0; i < count; ++i)
    copy_corner(from + i * from_step, from_shape, to + i * to_step, to_shape, axis + 1);
}

Dims padded_shape(const Dims& shape, const std::vector<int64_t>& wanted) {
  if (shape.empty()) return shape;
  if (shape.size() != wanted.size()) {
    fail(ErrorKind::Runtime, "the 'pad_shape' has ", wanted.size(), " sizes, but the input's shape is ", shape, ".");
  }
  Dims result = shape;
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    if (wanted[axis] >= 0) result[axis] = wanted[axis];
  }
  return result;
}

Value padded(const Value& value, const std::vector<int64_t>& shape, const std::optional<Value>& fill) {
  if (std::holds_alternative<ForeignPtr>(value)) {
    fail(ErrorKind::Runtime, "the input must be numbers or strings, but got ", describe(value), ".");
  }
  if (fill && fill->index() != value.index()) {
    fail(ErrorKind::Runtime, "one can not pad numeric and string tensors together, but the input is ", describe(value),
         " and the 'pad_value' is ", describe(*fill), ".");
  }
  if (const auto* text = std::get_if<TextPtr>(&value)) {
    Text result{padded_shape((*text)->shape, shape), {}, (*text)->is_bytes};
    result.items.assign(element_count(result.shape), fill ? std::get<TextPtr>(*fill)->items.at(0) : "");
    copy_corner((*text)->items.data(), (*text)->shape, result.items.data(), result.shape);
    return std::make_shared<const Text>(std::move(result));
  }
  const auto& input = std::get<Tensor>(value);
  const Tensor filler = fill ? writable_as(std::get<Tensor>(*fill), input.dtype()) : Tensor::scalar(0, input.dtype());
  Tensor result = Tensor::empty(input.dtype(), padded_shape(input.shape(), shape));
  visit_size(input.dtype(), [&]<class T>() {
    std::fill_n(result.data<T>(), result.numel(), *filler.data<T>());
    copy_corner(input.data<T>(), input.shape(), result.data<T>(), result.shape());
  });
  return result;
}

}  // namespace

TransformPtr one_hot(int64_t classes, double smoothing) {
  return tensor_transform("OneHot", [classes, smoothing](Tensor input) {
    if (!is_integer(input.dtype()))
      fail(ErrorKind::Runtime, "the labels must be integers, but got ", input.dtype(), ".");
    Dims shape;
    for (const int64_t size : joined(input.shape(), {classes})) {
      if (size != 1) shape.push_back(size);
    }
    Tensor result = Tensor::empty(smoothing > 0 ? DType::Float64 : input.dtype(), shape);
    const Tensor labels = writable_as(std::move(input), DType::Int64);
    const double cold = smoothing / static_cast<double>(classes);
    visit_dtype(result.dtype(), [&]<class T>() {
      T* values = result.data<T>();
      std::fill_n(values, result.numel(), convert<T>(cold));
      for (int64_t i = 0; i < labels.numel(); ++i) {
        const int64_t label = labels.data<int64_t>()[i];
        if (label >= classes) {
          fail(ErrorKind::Runtime, "the label ", label, " is out of range for ", classes, " classes.");
        }
        if (label >= 0) values[i * classes + label] = convert<T>(1 - smoothing + cold);
      }
    });
    return result;
  });
}

TransformPtr pad_end(std::vector<int64_t> shape, std::optional<Value> fill) {
  return make_transform([shape = std::move(shape), fill = std::move(fill)](Row& row) {
    blaming("PadEnd", [&] { only_value(row) = padded(only_value(row), shape, fill); });
  });
}

}  // namespace sorus::data
