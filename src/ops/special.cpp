#include "ops/special.h"

#include <numbers>

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise_rules.h"

namespace sorus::ops {
namespace {

using enum Special;

Tensor call_special(Special function, TensorSpan inputs);

/// `value / x`, which tends to `limit` at zero.
Tensor over(const Tensor& value, const Tensor& x, double limit) {
  const Tensor is_zero = equal(x, 0);
  return select(is_zero, limit, value / select(is_zero, 1, x));
}

/// `factor * log(x)`, which is zero where both are.
Tensor times_log(const Tensor& factor, const Tensor& x) {
  return factor * log(select(logical_and(equal(factor, 0), equal(x, 0)), 1, x));
}

/// The derivative by a parameter, which has no closed form: central differences of sixth order, in float64, which
/// give about ten digits. The function is smooth in the parameter down to `pole`.
Tensor by_differences(Special function, TensorSpan inputs, size_t parameter, double pole) {
  Tensors wide;
  for (const Tensor& input : inputs) wide.push_back(cast(input, DType::Float64));
  const Tensor centre = wide[parameter];
  const Tensor room = centre - pole;
  const Tensor step = select(less(room, 1), room, sqrt(room)) * 0.01;
  const auto at = [&](int steps) {
    wide[parameter] = centre + step * steps;
    return call_special(function, wide);
  };
  const auto across = [&](int steps) { return at(steps) - at(-steps); };
  return cast((45 * across(1) - 9 * across(2) + across(3)) / (60 * step), inputs[0].dtype());
}

/// Undefined where it is zero.
Tensor partial(Special function, TensorSpan inputs, const Tensor& out, size_t by) {
  const Tensor& first = inputs.front();
  const Tensor& x = inputs.back();
  const bool by_x = by + 1 == inputs.size();
  const auto of_x = [&](Special other) { return special(other, {x}); };
  const auto lgamma = [](const Tensor& value) { return special(Lgamma, {value}); };
  // clang-format off
  switch (function) {
    case Exp2: return out * std::numbers::ln2;
    case Lgamma: return special(Polygamma, {0, x});
    case Erfinv: return exp(square(out)) / (2 * std::numbers::inv_sqrtpi);
    case BesselI0: return of_x(BesselI1);
    case BesselI0e: return of_x(BesselI1e) - sign(x) * out;
    case BesselI1: return of_x(BesselI0) - over(out, x, 0.5);
    case BesselI1e: return of_x(BesselI0e) - over(out, x, 0.5) - sign(x) * out;
    case BesselJ0: return -of_x(BesselJ1);
    case BesselJ1: return of_x(BesselJ0) - over(out, x, 0.5);
    case BesselY0: return -of_x(BesselY1);
    case BesselY1: return of_x(BesselY0) - out / x;
    case BesselK0: return -of_x(BesselK1);
    case BesselK0e: return out - of_x(BesselK1e);
    case BesselK1: return -of_x(BesselK0) - out / x;
    case BesselK1e: return out - of_x(BesselK0e) - out / x;
    case Polygamma: return by_x ? special(Polygamma, {first + 1, x}) : Tensor();
    case Zeta: return by_x ? -first * special(Zeta, {first + 1, x}) : by_differences(Zeta, inputs, 0, 1);
    case Igamma: return by_x ? exp(times_log(first - 1, x) - x - lgamma(first)) : by_differences(Igamma, inputs, 0, 0);
    case Igammac: return by_x ? -partial(Igamma, inputs, out, by) : by_differences(Igammac, inputs, 0, 0);
    case Betainc:
      if (!by_x) return by_differences(Betainc, inputs, by, 0);
      return exp(times_log(first - 1, x) + times_log(inputs[1] - 1, 1 - x) +
                 lgamma(first + inputs[1]) - lgamma(first) - lgamma(inputs[1]));
    case Hypot: return over(inputs[by], out, 0);
    case Copysign: return by_x ? Tensor() : sign(first) * sign(out);
    case NextAfter: return by_x ? Tensor() : Tensor::scalar(1, out.dtype());
    case Gcd:
    case PopulationCount: break;
  }
  // clang-format on
  return {};
}

constexpr Reads kAll = inputs_from(0) | output_bit(0);

const Primitive kSpecial{
    .name = "special",
    .infer = [](const Call& call) { return one_result(call.inputs[0].dtype(), common_layout(call.inputs)); },
    .derivative =
        [](const Backward& b) {
          Tensors gradients(b.inputs.size());
          for (size_t i = 0; i < gradients.size(); ++i) {
            const Tensor slope = b.wanted[i] ? partial(b.attrs.as<Special>(), b.inputs, b.outputs[0], i) : Tensor();
            if (slope) gradients[i] = to_input(b, i, b.grad() * slope);
          }
          return gradients;
        },
    .reads = {kAll, kAll, kAll},
};

Tensor call_special(Special function, TensorSpan inputs) { return apply(kSpecial, inputs, Attrs(function))[0]; }

}  // namespace

Tensor special(Special function, std::initializer_list<Operand> operands) {
  DType dtype = result_type({operands.begin(), operands.size()});
  if (function == Gcd || function == PopulationCount) {
    require_integer(dtype, "the operands");
  } else if (is_complex(dtype)) {
    fail(ErrorKind::Type, "the operands must be real numbers, but got ", dtype, ".");
  } else if (!is_floating(dtype)) {
    dtype = DType::Float32;
  }
  const DType working = function == NextAfter ? dtype : compute_type(dtype);
  Tensors inputs;
  for (const Operand& operand : operands) inputs.push_back(operand.as(working));
  return cast(call_special(function, inputs), dtype);
}

}  // namespace sorus::ops
