#include "ops/fourier.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

Specs infer_fourier(const Call& call) {
  const auto& attrs = call.attrs.as<FourierAttrs>();
  const DType parts = real_type(call.inputs[0].dtype());
  const DType whole = parts == DType::Float32 ? DType::Complex64 : DType::Complex128;
  Dims shape = call.inputs[0].shape();
  shape[attrs.axis] = attrs.count;
  return row_major_result(attrs.real_result ? parts : whole, shape);
}

Tensors fourier_derivative(const Backward& b) {
  using enum FourierAttrs::Half;
  FourierAttrs attrs = b.attrs.as<FourierAttrs>();
  attrs.count = b.shape(0)[attrs.axis];
  attrs.inverse = !attrs.inverse;
  attrs.real_result = !is_complex(b.dtype(0));
  if (attrs.half != Neither) attrs.half = attrs.half == Input ? Output : Input;
  return {fourier(b.grad(), attrs)};
}

const Primitive kFourier{.name = "fourier", .infer = infer_fourier, .derivative = fourier_derivative};

}  // namespace

Tensor fourier(const Tensor& x, FourierAttrs attrs) {
  require_rank_at_least(x, 1, "the input");
  attrs.axis = wrap_axis(attrs.axis, x.rank());
  if (attrs.period < 1 || attrs.period > (int64_t{1} << 40) || attrs.count < 0 || attrs.count > attrs.period) {
    fail(ErrorKind::Value, "a transform of length ", attrs.period, " cannot give ", attrs.count, " values.");
  }
  const int64_t used = attrs.half == FourierAttrs::Half::Input ? attrs.period / 2 + 1 : attrs.period;
  const Tensor signal = x.size(attrs.axis) > used ? narrow(x, attrs.axis, 0, used) : x;
  return apply_one(kFourier, {is_inexact(x.dtype()) ? widen(signal) : cast(signal, DType::Float32)}, Attrs(attrs));
}

}  // namespace sorus::ops
