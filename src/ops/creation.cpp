#include "ops/creation.h"

#include <cmath>

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/gather.h"
#include "ops/movement.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

const Primitive kIota{.name = "iota", .infer = infer_from_attrs, .differentiable_outputs = 0};

bool is_one_value(const Operand& x) { return x.is_scalar() || x.tensor().rank() == 0; }

}  // namespace

Tensor full(const Dims& shape, const Operand& value, std::optional<DType> dtype) {
  element_count(shape);
  return copy(broadcast_to(value.as(dtype.value_or(value.dtype())), shape));
}

Tensor iota(int64_t count) { return apply_one(kIota, {}, Attrs(ResultAttrs{DType::Int64, {count}})); }

Tensor positions_along(const Dims& shape, size_t axis) {
  Dims column(shape.size() - axis, 1);
  column[0] = shape[axis];
  return reshape(iota(shape[axis]), column);
}

Tensor arange(const Scalar& start, const Scalar& stop, const Scalar& step, std::optional<DType> dtype) {
  const Category category = std::max({start.category(), stop.category(), step.category(), Category::Integer});
  if (category == Category::Complex) fail(ErrorKind::Type, "the start, end and step must be real numbers.");
  double count = std::ceil((stop.real() - start.real()) / step.real());
  if (category == Category::Integer && step.integer() != 0) {
    const __int128 span = static_cast<__int128>(stop.integer()) - start.integer();
    const __int128 steps = (span + step.integer() - (step.integer() > 0 ? 1 : -1)) / step.integer();
    count = static_cast<double>(steps);
  }
  if (step.real() == 0 || !(count < 0x1p62)) {
    fail(ErrorKind::Value, "a step of ", step.real(), " does not get from ", start.real(), " to ", stop.real(), ".");
  }
  Tensor values = cast(iota(static_cast<int64_t>(std::max(count, 0.0))),
                       category == Category::Integer ? DType::Int64 : DType::Float64);
  if (step.real() != 1) values = values * step;
  if (start.real() != 0) values = values + start;
  return cast(values, dtype.value_or(default_type(category)));
}

Tensor one_hot(const Tensor& indices, int64_t depth, const Operand& on, const Operand& off, int64_t axis) {
  require_integer(indices.dtype(), "the indices");
  if (depth < 0) fail(ErrorKind::Value, "the depth cannot be negative, but got ", depth, ".");
  const Tensor column = expand_dims(cast(indices, DType::Int64), axis);
  axis = wrap_axis(axis, column.rank());
  Dims shape = column.shape();
  shape[axis] = depth;
  if (depth < 16 || !is_one_value(on) || !is_one_value(off)) {
    return select(equal(column, positions_along(shape, axis)), on, off);
  }
  const Tensor inside = logical_and(greater_equal(column, 0), less(column, depth));
  const Tensor marks = select(inside, on, off);
  return scatter_elements(broadcast_to(off.as(marks.dtype()), shape), select(inside, column, 0), marks, axis,
                          Merge::Set);
}

}  // namespace sorus::ops
