#include "bindings/arguments.h"
#include "bindings/module.h"
#include "ops/ops.h"
#include "ops/sparse.h"

namespace sorus::bindings {

using ops::Operand;

template <>
Merge Argument<Merge>::from(nb::handle object, const char* name) {
  return choose<Merge>(
      Argument<std::string>::from(object, name), name,
      {{"set", Merge::Set}, {"add", Merge::Add}, {"mul", Merge::Mul}, {"max", Merge::Max}, {"min", Merge::Min}});
}

namespace {

using Var = const Ref<Variable>&;

/// The native of a view, given the function that makes its step from the base's shape.
template <auto Step, class... Arguments>
Ref<Variable> view(Var x, const Arguments&... arguments) {
  return x->view(Step(x->value().shape(), arguments...));
}

void scatter_into(Var x, const Tensors& indices, const Tensor& updates, int64_t axis, Merge merge) {
  const Tensor values = updates.storage() == x->value().storage() ? ops::copy(updates) : updates;
  const Variable::Lease old = x->lease();
  x->assign(ops::scatter(old.value, indices, values, axis, merge, old.may_overwrite));
}

void bind_elementwise(nb::module_& m) {
#define UNARY(Name, name) define(m, #name, ops::name, "input");
#define BINARY(Name, name) define(m, #name, ops::name, "input", "other");
  SORUS_UNARY_OPS(UNARY)
  SORUS_BINARY_OPS(BINARY)
  UNARY(, logical_not)
  BINARY(, logical_and)
  BINARY(, logical_or)
  BINARY(, logical_xor)
  BINARY(, greater)
  BINARY(, greater_equal)
  BINARY(, result_type)
#undef UNARY
#undef BINARY
  define(m, "select", ops::select, "condition", "input", "other");
  define(m, "bitcast", ops::bitcast, "input", "dtype");
  define(
      m, "cast",
      [](Var x, DType dtype) { return x->value().dtype() == dtype ? x : Variable::make(ops::cast(x->value(), dtype)); },
      "input", "dtype");
}

void bind_views(nb::module_& m) {
  define(m, "reshape", view<ops::reshape_step, Dims>, "input", "shape");
  define(m, "permute", view<ops::permute_step, Dims>, "input", "axes");
  define(m, "swap_axes", view<ops::swap_axes_step, int64_t, int64_t>, "input", "axis", "axis");
  define(m, "expand_dims", view<ops::expand_dims_step, int64_t>, "input", "axis");
  define(m, "squeeze", view<ops::squeeze_step, ops::Axes>, "input", "axis");
  define(m, "flatten", view<ops::flatten_step, int64_t, int64_t>, "input", "start_dim", "end_dim");
  define(m, "narrow", view<ops::narrow_step, int64_t, int64_t, int64_t>, "input", "axis", "start", "length");
  define(m, "broadcast_to", view<ops::broadcast_step, Dims>, "input", "shape");
  define(m, "stop_gradient", [](Var x) { return x->view(ops::stop_gradient_step()); }, "value");
  define(
      m, "as_strided",
      [](Var x, const Dims& shape, const Dims& strides, int64_t offset) {
        return view<ops::as_strided_step>(x, Layout{shape, strides, offset});
      },
      "input", "shape", "strides", "offset");
  define(
      m, "assign",
      [](Var target, Operand value) {
        Tensor values = std::exchange(value, 0).as(target->value().dtype());
        target->assign(std::move(values));
      },
      "variable", "value");
}

void bind_movement(nb::module_& m) {
  define(m, "full", ops::full, "shape", "value", "dtype");
  define(m, "arange", ops::arange, "start", "end", "step", "dtype");
  define(m, "one_hot", ops::one_hot, "indices", "depth", "on_value", "off_value", "axis");
  define(m, "copy", ops::copy, "input");
  define(m, "tile", ops::tile, "input", "repeats");
  define(m, "flip", ops::flip, "input", "dims");
  define(m, "pad", ops::pad, "input", "padding", "padding", "value");
  define(m, "nonzero", ops::nonzero, "input");
  define(m, "sparse_matmul", ops::sparse_matmul, "values", "dense", "rows", "columns", "height");
  define(m, "gather_elements", ops::gather_elements, "input", "index", "axis");
  define(m, "scatter_elements", ops::scatter_elements, "input", "index", "updates", "axis", "mode");
  define(m, "concat", [](const Tensors& parts, int64_t axis) { return ops::concat(parts, axis); }, "tensors", "axis");
  define(m, "stack", [](const Tensors& parts, int64_t axis) { return ops::stack(parts, axis); }, "tensors", "axis");
  define(
      m, "gather", [](const Tensor& x, const Tensors& indices, int64_t axis) { return ops::gather(x, indices, axis); },
      "input", "indices", "axis");
  define(
      m, "scatter",
      [](const Tensor& x, const Tensors& indices, const Tensor& updates, int64_t axis, Merge merge) {
        return ops::scatter(x, indices, updates, axis, merge);
      },
      "input", "indices", "updates", "axis", "mode");
  define(m, "scatter_into", scatter_into, "input", "indices", "updates", "axis", "mode");
}

void bind_axes(nb::module_& m) {
  define(m, "sum", ops::sum, "input", "axis", "keep_dims");
  define(m, "prod", ops::prod, "input", "axis", "keep_dims");
  define(m, "mean", ops::mean, "input", "axis", "keep_dims");
  define(m, "amax", ops::amax, "input", "axis", "keep_dims");
  define(m, "amin", ops::amin, "input", "axis", "keep_dims");
  define(m, "all", ops::all, "input", "axis", "keep_dims");
  define(m, "any", ops::any, "input", "axis", "keep_dims");
  define(m, "logsumexp", ops::logsumexp, "input", "axis", "keep_dims");
  define(m, "variance", ops::variance, "input", "axis", "keep_dims", "correction");
  define(m, "argmax", ops::argmax, "input", "axis", "keep_dims");
  define(m, "argmin", ops::argmin, "input", "axis", "keep_dims");
  define(m, "cumsum", ops::cumsum, "input", "axis");
  define(m, "cumprod", ops::cumprod, "input", "axis");
  define(m, "sort", ops::sort, "input", "axis", "descending");
  define(m, "top_k", ops::top_k, "input", "k", "axis", "largest");
}

}  // namespace

void bind_array_ops(nb::module_& module) {
  bind_elementwise(module);
  bind_views(module);
  bind_movement(module);
  bind_axes(module);
}

}  // namespace sorus::bindings
