#include "ops/distributions.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"

namespace sorus::ops {
namespace {

// The key is each primitive's last input, so that a compiled step draws fresh numbers on each call.
const Primitive kGamma{
    .name = "random_gamma", .infer = infer_like_first, .differentiable_outputs = 0, .can_fail = true};
const Primitive kPoisson{
    .name = "random_poisson", .infer = infer_like_first, .differentiable_outputs = 0, .can_fail = true};
const Primitive kTruncatedNormal{
    .name = "truncated_normal", .infer = infer_like_first, .differentiable_outputs = 0, .can_fail = true};
const Primitive kPermutation{.name = "permutation", .infer = infer_from_attrs, .differentiable_outputs = 0};

Specs infer_categorical(const Call& call) {
  Dims shape = call.inputs[0].shape();
  shape.back() = call.attrs.as<DrawCountAttrs>().count;
  element_count(shape);
  return row_major_result(DType::Int64, shape);
}
const Primitive kCategorical{
    .name = "categorical", .infer = infer_categorical, .differentiable_outputs = 0, .can_fail = true};

Specs infer_candidates(const Call& call) {
  Specs specs = row_major_result(DType::Int64, {call.attrs.as<CandidateAttrs>().count});
  specs.push_back({DType::Int64, Layout::row_major({})});
  return specs;
}
const Primitive kCandidates{.name = "candidates", .infer = infer_candidates, .differentiable_outputs = 0};

/// The key is itself drawn, so that under vmap each example has one of its own.
Tensor as_input(RandomKey key) { return bitcast(random_bits({4}, key), DType::UInt64); }

Tensor as_parameter(const Tensor& x) {
  require_ordered(x.dtype());
  return cast(x, DType::Float64);
}

}  // namespace

Tensor random_gamma(const Tensor& alpha, RandomKey key) {
  return apply_one(kGamma, {as_parameter(alpha), as_input(key)});
}

Tensor random_poisson(const Tensor& rate, RandomKey key) {
  return apply_one(kPoisson, {as_parameter(rate), as_input(key)});
}

Tensor truncated_normal(const Tensor& low, const Tensor& high, RandomKey key) {
  require_shape(high, low.shape(), "the upper bounds");
  return apply_one(kTruncatedNormal, {as_parameter(low), as_parameter(high), as_input(key)});
}

Tensor categorical(const Tensor& weights, int64_t count, RandomKey key) {
  require_rank_at_least(weights, 1, "the weights");
  const Tensor reals = weights.dtype() == DType::Float32 ? weights : as_parameter(weights);
  return apply_one(kCategorical, {reals, as_input(key)}, Attrs(DrawCountAttrs{count}));
}

Tensor permutation(int64_t count, RandomKey key) {
  element_count({count});
  return apply_one(kPermutation, {as_input(key)}, Attrs(ResultAttrs{DType::Int64, {count}}));
}

std::pair<Tensor, Tensor> candidates(const CandidateAttrs& wanted, RandomKey key) {
  if (wanted.count < 1 || wanted.range < 1) {
    fail(ErrorKind::Value, "'num_sampled' and 'range_max' must be positive, but got ", wanted.count, " and ",
         wanted.range, ".");
  }
  if (wanted.unique && wanted.count > wanted.range) {
    fail(ErrorKind::Value, "with 'unique', the 'num_sampled' must not exceed 'range_max', but got ", wanted.count,
         " and ", wanted.range, ".");
  }
  element_count({wanted.count});
  const Tensors outputs = apply(kCandidates, Tensors{as_input(key)}, Attrs(wanted));
  return {outputs[0], outputs[1]};
}

}  // namespace sorus::ops
