#pragma once

#include <cstdint>

// The ops that map elements to elements, as X(Enumerator, function_name).
// clang-format off
#define SORUS_UNARY_OPS(X) \
  X(Neg, neg) X(Abs, abs) X(Sign, sign) X(Square, square) X(Reciprocal, reciprocal) X(Sqrt, sqrt) X(Rsqrt, rsqrt) \
  X(Exp, exp) X(Expm1, expm1) X(Log, log) X(Log1p, log1p) X(Log2, log2) X(Log10, log10) \
  X(Sin, sin) X(Cos, cos) X(Tan, tan) X(Asin, asin) X(Acos, acos) X(Atan, atan) \
  X(Sinh, sinh) X(Cosh, cosh) X(Tanh, tanh) X(Asinh, asinh) X(Acosh, acosh) X(Atanh, atanh) X(Erf, erf) X(Erfc, erfc) \
  X(Floor, floor) X(Ceil, ceil) X(Round, round) X(Trunc, trunc) \
  X(Sigmoid, sigmoid) X(Relu, relu) X(Silu, silu) X(Gelu, gelu) X(GeluTanh, gelu_tanh) X(Softplus, softplus) \
  X(IsNan, isnan) X(IsInf, isinf) X(IsFinite, isfinite) X(BitwiseNot, bitwise_not) \
  X(Conj, conj) X(Real, real) X(Imag, imag)

#define SORUS_BINARY_OPS(X) \
  X(Add, add) X(Sub, sub) X(Mul, mul) X(Div, div) X(TruncDiv, trunc_div) X(FloorDiv, floor_div) X(Mod, mod) \
  X(Fmod, fmod) X(Pow, pow) X(Maximum, maximum) X(Minimum, minimum) X(Atan2, atan2) \
  X(Equal, equal) X(NotEqual, not_equal) X(Less, less) X(LessEqual, less_equal) \
  X(BitwiseAnd, bitwise_and) X(BitwiseOr, bitwise_or) X(BitwiseXor, bitwise_xor) \
  X(LeftShift, left_shift) X(RightShift, right_shift) X(MakeComplex, make_complex)

// An activation's backward pass in one sweep. The second operand is its output, but for silu and gelu its input.
#define SORUS_GRADIENT_OPS(X) \
  X(ReluGrad, relu_grad) X(SigmoidGrad, sigmoid_grad) X(TanhGrad, tanh_grad) \
  X(SiluGrad, silu_grad) X(GeluGrad, gelu_grad) X(GeluTanhGrad, gelu_tanh_grad)

#define SORUS_ELEMENT_OPS(X) \
  SORUS_UNARY_OPS(X) SORUS_BINARY_OPS(X) SORUS_GRADIENT_OPS(X) X(Select, select) X(Cast, cast)
// clang-format on

namespace sorus {

enum class ElementOp : uint8_t {
#define SORUS_ENUMERATOR(Name, name) Name,
  SORUS_ELEMENT_OPS(SORUS_ENUMERATOR)
#undef SORUS_ENUMERATOR
      None
};
inline constexpr int kElementOpCount = static_cast<int>(ElementOp::None);

inline constexpr double kSqrtHalf = 0.70710678118654752440;
inline constexpr double kNormalDensityAtZero = 0.39894228040143267794;
/// The tanh form of gelu is x * sigmoid(kGeluLinear * x + kGeluCubic * x^3).
inline constexpr double kGeluLinear = 4 * kNormalDensityAtZero;
inline constexpr double kGeluCubic = 0.044715 * kGeluLinear;

}  // namespace sorus
