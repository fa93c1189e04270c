#include "base/dtype.h"

#include <utility>

#include "base/error.h"

namespace sorus {

std::string_view name_of(DType dtype) {
  constexpr std::array<std::string_view, kDTypeCount> names{
      "Bool",   "Int8",    "Int16",    "Int32",   "Int64",   "UInt8",     "UInt16",    "UInt32",
      "UInt64", "Float16", "BFloat16", "Float32", "Float64", "Complex64", "Complex128"};
  return names[static_cast<size_t>(dtype)];
}

DType promote(DType a, DType b) {
  if (a > b) std::swap(a, b);
  if (a == b || a == DType::Bool) return b;
  const auto is_wide_unsigned = [](DType dtype) { return is_unsigned(dtype) && dtype != DType::UInt8; };
  if (is_wide_unsigned(a) || is_wide_unsigned(b)) {
    fail(ErrorKind::Type, a, " and ", b, " have no common dtype. Cast one of them with astype().");
  }
  if (b == DType::UInt8) return a == DType::Int8 ? DType::Int16 : a;
  if (is_half(a) && is_half(b)) return DType::Float32;
  if (a == DType::Float64 && b == DType::Complex64) return DType::Complex128;
  return b;
}

DType promote(DType tensor, Category scalar) {
  if (scalar <= category_of(tensor)) return tensor;
  if (scalar == Category::Complex) return tensor == DType::Float64 ? DType::Complex128 : DType::Complex64;
  return default_type(scalar);
}

DType default_type(Category scalar) {
  constexpr std::array types{DType::Bool, DType::Int64, DType::Float32, DType::Complex128};
  return types[static_cast<size_t>(scalar)];
}

}  // namespace sorus
