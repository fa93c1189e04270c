#include "ops/axes.h"

#include "dispatch/apply.h"
#include "ops/carry.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

Specs indices_result(const Tensor& x, int64_t count) {
  require_ordered(x.dtype());
  Dims shape = x.shape();
  shape.back() = count;
  return row_major_result(DType::Int64, shape);
}

const Primitive kArgReduce{
    .name = "arg_reduce",
    .infer = [](const Call& call) { return indices_result(call.inputs[0], 1); },
    .differentiable_outputs = 0,
};

const Primitive kSort{
    .name = "sort",
    .infer = [](const Call& call) { return indices_result(call.inputs[0], call.attrs.as<SortAttrs>().count); },
    .differentiable_outputs = 0,
};

const Primitive kCumsum{
    .name = "scan",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors { return {flip(cumsum(flip(b.grad(), {-1}), -1), {-1})}; },
};

const Primitive kCumprod{
    .name = "scan",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors {
      // This never divides, so zeros in x do no harm.
      const Tensor x = conj(b.inputs[0]);
      return {carry_back(b.grad(), shift(x, -1, 0)) * product_before(x)};
    },
    .reads = {input_bit(0)},
};

Tensor arg_reduce(Merge merge, const Tensor& x, std::optional<int64_t> axis, bool keep_dims) {
  const auto find = [&](const Tensor& rows) {
    if (rows.size(-1) == 0)
      fail(ErrorKind::Value, "there are no elements to choose from in the shape ", x.shape(), ".");
    return apply_one(kArgReduce, {widen(rows)}, Attrs(MergeAttrs{merge}));
  };
  if (!axis) return reshape(find(reshape(x, {x.numel()})), Dims(keep_dims ? x.rank() : 0, 1));
  const Tensor found = along_axis(x, *axis, find);
  return keep_dims ? found : squeeze_step(found.shape(), Dims{*axis})(found);
}

Tensor scan(const Primitive& primitive, Merge merge, const Tensor& x, int64_t axis) {
  return along_axis(x, axis, [&](const Tensor& rows) {
    return cast(apply_one(primitive, {widen(rows)}, Attrs(MergeAttrs{merge})), x.dtype());
  });
}

int64_t length_along(const Tensor& x, int64_t axis) {
  axis = wrap_axis(axis, x.rank());
  return x.rank() == 0 ? 1 : x.size(axis);
}

}  // namespace

Tensor argmax(const Tensor& x, std::optional<int64_t> axis, bool keep_dims) {
  return arg_reduce(Merge::Max, x, axis, keep_dims);
}

Tensor argmin(const Tensor& x, std::optional<int64_t> axis, bool keep_dims) {
  return arg_reduce(Merge::Min, x, axis, keep_dims);
}

Tensor cumsum(const Tensor& x, int64_t axis) { return scan(kCumsum, Merge::Add, x, axis); }

Tensor cumprod(const Tensor& x, int64_t axis) { return scan(kCumprod, Merge::Mul, x, axis); }

Tensor product_before(const Tensor& x) { return cumprod(shift(x, 1, 1), -1); }

std::pair<Tensor, Tensor> sort(const Tensor& x, int64_t axis, bool descending) {
  return top_k(x, length_along(x, axis), axis, descending);
}

std::pair<Tensor, Tensor> top_k(const Tensor& x, int64_t k, int64_t axis, bool largest) {
  if (k < 0 || k > length_along(x, axis) || (k == 0 && x.rank() == 0)) {
    fail(ErrorKind::Value, "k must be in the range [0, ", length_along(x, axis), "] for axis ", axis, " of the shape ",
         x.shape(), ", but got ", k, ".");
  }
  Tensor indices = along_axis(
      x, axis, [&](const Tensor& rows) { return apply_one(kSort, {widen(rows)}, Attrs(SortAttrs{k, largest})); });
  return {gather_elements(x, indices, axis), indices};
}

}  // namespace sorus::ops
