#include <cmath>

#include "backend/cpu/merge.h"
#include "backend/cpu/tiles.h"

namespace sorus::cpu {
namespace {

#define CASE(Name, expression) \
  case ElementOp::Name:        \
    return tile_of<T>([](T x, T y) { return expression; })

template <class T>
bool is_negative(T x) {
  if constexpr (std::is_signed_v<T>) return x < 0;
  return false;
}

/// Division by zero saturates, as in MindSpore, and the one quotient that overflows wraps. Neither traps.
template <class T>
T quotient(T x, T y) {
  if (y == 0) return x == 0 ? x : (is_negative(x) ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max());
  return is_negative(y) && y == static_cast<T>(-1) ? merged<Merge::Mul>(x, y) : static_cast<T>(x / y);
}

/// With the sign of x.
template <class T>
T truncated_remainder(T x, T y) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(x, y);
  } else {
    return y == 0 || (is_negative(y) && y == static_cast<T>(-1)) ? T(0) : static_cast<T>(x % y);
  }
}

/// With the sign of y.
template <class T>
T floored_remainder(T x, T y) {
  const T rest = truncated_remainder(x, y);
  return rest != 0 && is_negative(rest) != is_negative(y) ? static_cast<T>(rest + y) : rest;
}

template <class T>
T floored_quotient(T x, T y) {
  const T rest = truncated_remainder(x, y);
  const bool rounded_up = rest != 0 && is_negative(rest) != is_negative(y);
  if constexpr (std::is_floating_point_v<T>) {
    // Taking off the remainder first keeps 1 // 0.1 at 9, in step with 1 % 0.1.
    return y == 0 ? x / y : std::round((x - rest) / y) - (rounded_up ? 1 : 0);
  } else {
    return static_cast<T>(quotient(x, y) - (rounded_up ? 1 : 0));
  }
}

template <class T>
T integer_power(T base, T exponent) {
  if (is_negative(exponent) && base != 1 && base != static_cast<T>(-1)) return 0;
  T result = 1;
  for (auto bits = static_cast<uint64_t>(static_cast<Wrapping<T>>(exponent)); bits != 0; bits >>= 1) {
    if ((bits & 1U) != 0) result = merged<Merge::Mul>(result, base);
    base = merged<Merge::Mul>(base, base);
  }
  return result;
}

template <class T>
bool shifts_everything_out(T distance) {
  return static_cast<uint64_t>(static_cast<Wrapping<T>>(distance)) >= 8 * sizeof(T);
}

template <class T>
T silu_slope(T x) {
  const T s = 1 / (1 + std::exp(-x));
  return s * (1 + x * (1 - s));
}

template <class T>
T gelu_slope(T x) {
  return T(0.5) * std::erfc(x * T(-kSqrtHalf)) + x * T(kNormalDensityAtZero) * std::exp(T(-0.5) * x * x);
}

template <class T>
T gelu_tanh_slope(T x) {
  const T s = 1 / (1 + std::exp(-x * (T(kGeluLinear) + T(kGeluCubic) * x * x)));
  return s * (1 + x * (1 - s) * (T(kGeluLinear) + T(3 * kGeluCubic) * x * x));
}

template <class T>
TileFunction common_tile(ElementOp op) {
  switch (op) {
    CASE(Add, (merged<Merge::Add>(x, y)));
    CASE(Sub, static_cast<T>(static_cast<Wrapping<T>>(x) - static_cast<Wrapping<T>>(y)));
    CASE(Mul, (merged<Merge::Mul>(x, y)));
    CASE(Equal, x == y);
    CASE(NotEqual, x != y);
    default:
      return nullptr;
  }
}

template <class T>
TileFunction ordered_tile(ElementOp op) {
  switch (op) {
    CASE(FloorDiv, floored_quotient(x, y));
    CASE(Mod, floored_remainder(x, y));
    CASE(Fmod, truncated_remainder(x, y));
    CASE(Maximum, (merged<Merge::Max>(x, y)));
    CASE(Minimum, (merged<Merge::Min>(x, y)));
    CASE(Less, x < y);
    CASE(LessEqual, x <= y);
    CASE(ReluGrad, y > T(0) ? x : T(0));
    default:
      return common_tile<T>(op);
  }
}

template <class T>
TileFunction integer_tile(ElementOp op) {
  switch (op) {
    CASE(TruncDiv, quotient(x, y));
    CASE(Pow, integer_power(x, y));
    CASE(BitwiseAnd, static_cast<T>(x & y));
    CASE(BitwiseOr, static_cast<T>(x | y));
    CASE(BitwiseXor, static_cast<T>(x ^ y));
    CASE(LeftShift, shifts_everything_out(y) ? T(0) : static_cast<T>(static_cast<uint64_t>(x) << y));
    CASE(RightShift, static_cast<T>(shifts_everything_out(y) ? (is_negative(x) ? -1 : 0) : x >> y));
    default:
      return ordered_tile<T>(op);
  }
}

/// Bools are the bytes 0 and 1, so only the ops that could give another byte need loops of their own.
TileFunction bool_tile(ElementOp op) {
  using T = uint8_t;
  switch (op) {
    CASE(Add, static_cast<T>(x | y));
    CASE(Sub, static_cast<T>(x ^ y));
    case ElementOp::FloorDiv:
      CASE(TruncDiv, static_cast<T>(quotient(x, y) != 0));
    default:
      return integer_tile<T>(op);
  }
}

template <class T>
TileFunction inexact_tile(ElementOp op) {
  switch (op) {
    CASE(Div, x / y);
    CASE(Pow, y == T(0) ? T(1) : std::pow(x, y));
    CASE(SigmoidGrad, x * y * (T(1) - y));
    CASE(TanhGrad, x * (T(1) - y * y));
    default:
      return common_tile<T>(op);
  }
}

template <class T>
TileFunction real_tile(ElementOp op) {
  switch (op) {
    CASE(TruncDiv, std::trunc(x / y));
    CASE(Atan2, std::atan2(x, y));
    CASE(MakeComplex, std::complex<T>(x, y));
    CASE(SiluGrad, x * silu_slope(y));
    CASE(GeluGrad, x * gelu_slope(y));
    CASE(GeluTanhGrad, x * gelu_tanh_slope(y));
    default:
      const TileFunction tile = inexact_tile<T>(op);
      return tile != nullptr ? tile : ordered_tile<T>(op);
  }
}

#undef CASE

}  // namespace

TileFunction binary_tile(ElementOp op, DType operands) {
  return visit_dtype(operands, [&]<class T>() -> TileFunction {
    if constexpr (std::is_same_v<T, bool>) {
      return bool_tile(op);
    } else if constexpr (std::is_integral_v<T>) {
      return integer_tile<T>(op);
    } else if constexpr (std::is_floating_point_v<T>) {
      return real_tile<T>(op);
    } else if constexpr (kIsComplex<T>) {
      return inexact_tile<T>(op);
    } else {
      return nullptr;
    }
  });
}

}  // namespace sorus::cpu
