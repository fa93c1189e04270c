#include "ops/elementwise_rules.h"

#include <numbers>

#include "ops/elementwise.h"

namespace sorus::ops {
namespace {

using enum ElementOp;
using Domain = ElementRule::Domain;
using Result = ElementRule::Result;

constexpr Reads kX = input_bit(0);
constexpr Reads kY = input_bit(1);
constexpr Reads kOut = output_bit(0);

Tensor normal_density(const Tensor& x) { return exp(square(x) * -0.5) * kNormalDensityAtZero; }

Tensor silu_curvature(const Tensor& x) {
  const Tensor s = sigmoid(x);
  return s * (1 - s) * (2 + x * (1 - 2 * s));
}

Tensor gelu_tanh_curvature(const Tensor& x) {
  const Tensor s = sigmoid(x * (kGeluLinear + kGeluCubic * square(x)));
  const Tensor slope = kGeluLinear + 3 * kGeluCubic * square(x);
  return s * (1 - s) * (2 * slope + x * ((1 - 2 * s) * square(slope) + 6 * kGeluCubic * x));
}

/// The sign of a complex number moves only across its own direction.
Tensor turning_part(const Tensor& g, const Tensor& x) {
  const Tensor direction = sign(x);
  return make_complex(0, imag(direction * g) / select(equal(x, 0), 1, abs(x))) * conj(direction);
}

/// Ties share the gradient.
Tensor where_greater(const Tensor& g, const Tensor& a, const Tensor& b) {
  return select(equal(a, b), is_integer(g.dtype()) ? trunc_div(g, 2) : g * 0.5, select(less(a, b), 0, g));
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define PARTIAL(reads, expression)                                                               \
  ElementRule::Derivative {                                                                      \
    reads, [](const Tensor& g, [[maybe_unused]] const Point& p) -> Tensor { return expression; } \
  }

// For complex values, the caller conjugates before and after; so the ops that are not analytic conjugate back.
// clang-format off
constexpr auto kRules = std::to_array<ElementRule>({
    {Neg, Domain::Number, {PARTIAL(0, -g)}},
    {Abs, Domain::Any, {PARTIAL(kX, g * conj(sign(p.x)))}, Result::RealPart},
    {Sign, Domain::Any, {PARTIAL(kX, is_complex(p.x.dtype()) ? turning_part(g, p.x) : Tensor())}},
    {Square, Domain::Any, {PARTIAL(kX, g * p.x * 2)}},
    {Reciprocal, Domain::Analytic, {PARTIAL(kOut, -g * square(p.out))}},
    {Sqrt, Domain::Analytic, {PARTIAL(kOut, g / (p.out * 2))}},
    {Rsqrt, Domain::Analytic, {PARTIAL(kOut, g * square(p.out) * p.out * -0.5)}},
    {Exp, Domain::Analytic, {PARTIAL(kOut, g * p.out)}},
    {Expm1, Domain::Analytic, {PARTIAL(kX, g * exp(p.x))}},
    {Log, Domain::Analytic, {PARTIAL(kX, g / p.x)}},
    {Log1p, Domain::Analytic, {PARTIAL(kX, g / (p.x + 1))}},
    {Log2, Domain::Analytic, {PARTIAL(kX, g / (p.x * std::numbers::ln2))}},
    {Log10, Domain::Analytic, {PARTIAL(kX, g / (p.x * std::numbers::ln10))}},
    {Sin, Domain::Analytic, {PARTIAL(kX, g * cos(p.x))}},
    {Cos, Domain::Analytic, {PARTIAL(kX, -g * sin(p.x))}},
    {Tan, Domain::Analytic, {PARTIAL(kOut, g * (1 + square(p.out)))}},
    {Asin, Domain::Analytic, {PARTIAL(kX, g * rsqrt(1 - square(p.x)))}},
    {Acos, Domain::Analytic, {PARTIAL(kX, -g * rsqrt(1 - square(p.x)))}},
    {Atan, Domain::Analytic, {PARTIAL(kX, g / (1 + square(p.x)))}},
    {Sinh, Domain::Analytic, {PARTIAL(kX, g * cosh(p.x))}},
    {Cosh, Domain::Analytic, {PARTIAL(kX, g * sinh(p.x))}},
    {Tanh, Domain::Analytic, {PARTIAL(kOut, tanh_grad(g, p.out))}},
    {Asinh, Domain::Analytic, {PARTIAL(kOut, g / cosh(p.out))}},
    {Acosh, Domain::Analytic, {PARTIAL(kOut, g / sinh(p.out))}},
    {Atanh, Domain::Analytic, {PARTIAL(kX, g / (1 - square(p.x)))}},
    {Erf, Domain::Real, {PARTIAL(kX, g * exp(-square(p.x)) * (2 * std::numbers::inv_sqrtpi))}},
    {Erfc, Domain::Real, {PARTIAL(kX, g * exp(-square(p.x)) * (-2 * std::numbers::inv_sqrtpi))}},
    {Floor, Domain::Ordered},
    {Ceil, Domain::Ordered},
    {Round, Domain::Ordered},
    {Trunc, Domain::Ordered},
    {Sigmoid, Domain::Analytic, {PARTIAL(kOut, sigmoid_grad(g, p.out))}},
    {Relu, Domain::Ordered, {PARTIAL(kOut, relu_grad(g, p.out))}},
    {Silu, Domain::Real, {PARTIAL(kX, silu_grad(g, p.x))}},
    {Gelu, Domain::Real, {PARTIAL(kX, gelu_grad(g, p.x))}},
    {GeluTanh, Domain::Real, {PARTIAL(kX, gelu_tanh_grad(g, p.x))}},
    {Softplus, Domain::Real, {PARTIAL(kX, g * sigmoid(p.x))}},
    {IsNan, Domain::Any, {}, Result::Bool},
    {IsInf, Domain::Any, {}, Result::Bool},
    {IsFinite, Domain::Any, {}, Result::Bool},
    {BitwiseNot, Domain::Bits},
    {Conj, Domain::Any, {PARTIAL(0, conj(g))}},
    {Real, Domain::Any, {PARTIAL(0, g)}, Result::RealPart},
    {Imag, Domain::Any, {PARTIAL(kX, is_complex(p.x.dtype()) ? make_complex(0, -g) : Tensor())}, Result::RealPart},

    {Add, Domain::Any, {PARTIAL(0, g), PARTIAL(0, g)}},
    {Sub, Domain::Any, {PARTIAL(0, g), PARTIAL(0, -g)}},
    {Mul, Domain::Any, {PARTIAL(kY, g * p.y), PARTIAL(kX, g * p.x)}},
    {Div, Domain::Analytic, {PARTIAL(kY, g / p.y), PARTIAL(kY | kOut, -g * p.out / p.y)}},
    {TruncDiv, Domain::Ordered},
    {FloorDiv, Domain::Ordered},
    {Mod, Domain::Ordered, {PARTIAL(0, g), PARTIAL(kX | kY, -g * floor_div(p.x, p.y))}},
    {Fmod, Domain::Ordered, {PARTIAL(0, g), PARTIAL(kX | kY, -g * trunc_div(p.x, p.y))}},
    {Pow, Domain::Any, {PARTIAL(kX | kY, g * p.y * pow(p.x, select(equal(p.y, 0), 1, p.y - 1))),
                        PARTIAL(kX | kOut, g * p.out * log(select(equal(p.x, 0), 1, p.x)))}},
    {Maximum, Domain::Ordered, {PARTIAL(kX | kY, where_greater(g, p.x, p.y)),
                                PARTIAL(kX | kY, where_greater(g, p.y, p.x))}},
    {Minimum, Domain::Ordered, {PARTIAL(kX | kY, where_greater(g, p.y, p.x)),
                                PARTIAL(kX | kY, where_greater(g, p.x, p.y))}},
    {Atan2, Domain::Real, {PARTIAL(kX | kY, g * p.y / (square(p.x) + square(p.y))),
                           PARTIAL(kX | kY, -g * p.x / (square(p.x) + square(p.y)))}},
    {Equal, Domain::Any, {}, Result::Bool},
    {NotEqual, Domain::Any, {}, Result::Bool},
    {Less, Domain::Ordered, {}, Result::Bool},
    {LessEqual, Domain::Ordered, {}, Result::Bool},
    {BitwiseAnd, Domain::Bits},
    {BitwiseOr, Domain::Bits},
    {BitwiseXor, Domain::Bits},
    {LeftShift, Domain::Integer},
    {RightShift, Domain::Integer},
    {MakeComplex, Domain::Real, {PARTIAL(0, real(g)), PARTIAL(0, -imag(g))}, Result::Complex},

    {ReluGrad, Domain::Ordered, {PARTIAL(kY, relu_grad(g, p.y))}},
    {SigmoidGrad, Domain::Analytic, {PARTIAL(kY, sigmoid_grad(g, p.y)), PARTIAL(kX | kY, g * p.x * (1 - 2 * p.y))}},
    {TanhGrad, Domain::Analytic, {PARTIAL(kY, tanh_grad(g, p.y)), PARTIAL(kX | kY, g * p.x * p.y * -2)}},
    {SiluGrad, Domain::Real, {PARTIAL(kY, silu_grad(g, p.y)), PARTIAL(kX | kY, g * p.x * silu_curvature(p.y))}},
    {GeluGrad, Domain::Real, {PARTIAL(kY, gelu_grad(g, p.y)),
                              PARTIAL(kX | kY, g * p.x * normal_density(p.y) * (2 - square(p.y)))}},
    {GeluTanhGrad, Domain::Real, {PARTIAL(kY, gelu_tanh_grad(g, p.y)),
                                  PARTIAL(kX | kY, g * p.x * gelu_tanh_curvature(p.y))}},
});
// clang-format on
#undef PARTIAL

constexpr bool rules_are_in_order() {
  for (size_t i = 0; i < kRules.size(); ++i) {
    if (kRules[i].op != static_cast<ElementOp>(i)) return false;
  }
  return kRules.size() == static_cast<size_t>(Select);
}
static_assert(rules_are_in_order(), "every op of ir/element_op.h needs a rule, in the same order");

}  // namespace

const ElementRule& rule_of(ElementOp op) { return kRules[static_cast<size_t>(op)]; }

}  // namespace sorus::ops
