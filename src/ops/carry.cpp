#include "ops/carry.h"

#include <limits>

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

const Primitive kCarryBack{
    .name = "carry_back",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors {
      const Tensor earlier = shift(conj(b.inputs[1]), 1, 0);
      const Tensor carried = flip(carry_back(flip(b.grad(), {-1}), flip(earlier, {-1})), {-1});
      return {carried, b.wanted[1] ? carried * conj(shift(b.outputs[0], -1, 0)) : Tensor()};
    },
    .reads = {input_bit(1), input_bit(1) | output_bit(0)},
};

/// exp(part) / exp(whole), or zero where both vanish.
Tensor share_of(const Tensor& part, const Tensor& whole) {
  return exp(part - select(equal(whole, -std::numeric_limits<double>::infinity()), 0, whole));
}

const Primitive kLogCumSumExp{
    .name = "logcumsumexp",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors {
      const Tensor& totals = b.outputs[0];
      const Tensor next = shift(totals, -1, std::numeric_limits<double>::infinity());
      return {share_of(b.inputs[0], totals) * carry_back(b.grad(), share_of(totals, next))};
    },
    .reads = {input_bit(0) | output_bit(0)},
};

}  // namespace

Tensor shift(const Tensor& x, int64_t distance, const Scalar& fill) {
  distance = std::clamp(distance, -x.size(-1), x.size(-1));
  Dims before(x.rank(), 0);
  Dims after(x.rank(), 0);
  before.back() = distance;
  after.back() = -distance;
  return pad(x, before, after, fill);
}

Tensor carry_back(const Tensor& terms, const Tensor& factors) {
  require_shape(factors, terms.shape(), "the factors");
  const DType wide = is_inexact(terms.dtype()) ? compute_type(terms.dtype()) : DType::Float64;
  return cast(apply_one(kCarryBack, {cast(terms, wide), cast(factors, wide)}), terms.dtype());
}

Tensor logcumsumexp(const Tensor& x, int64_t axis) {
  require_ordered(x.dtype());
  const Tensor real = is_floating(x.dtype()) ? x : cast(x, DType::Float32);
  return along_axis(real, axis,
                    [&](const Tensor& rows) { return cast(apply_one(kLogCumSumExp, {widen(rows)}), real.dtype()); });
}

}  // namespace sorus::ops
