#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace sorus {

// clang-format off
enum class DType : uint8_t {
  Bool, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64,
  Float16, BFloat16, Float32, Float64, Complex64, Complex128,
};
// clang-format on
inline constexpr int kDTypeCount = 15;

/// Ordered so that a scalar of a higher category changes a tensor's dtype, and one of the same or a lower does not.
enum class Category : uint8_t { Bool, Integer, Floating, Complex };

constexpr Category category_of(DType dtype) {
  if (dtype == DType::Bool) return Category::Bool;
  if (dtype <= DType::UInt64) return Category::Integer;
  return dtype <= DType::Float64 ? Category::Floating : Category::Complex;
}
constexpr size_t size_of(DType dtype) {
  constexpr std::array<uint8_t, kDTypeCount> sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return sizes[static_cast<size_t>(dtype)];
}
constexpr bool is_integer(DType dtype) { return category_of(dtype) == Category::Integer; }
constexpr bool is_unsigned(DType dtype) { return dtype >= DType::UInt8 && dtype <= DType::UInt64; }
constexpr bool is_floating(DType dtype) { return category_of(dtype) == Category::Floating; }
constexpr bool is_complex(DType dtype) { return category_of(dtype) == Category::Complex; }
constexpr bool is_inexact(DType dtype) { return category_of(dtype) >= Category::Floating; }
constexpr bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

/// The dtype in which arithmetic on `dtype` is carried out.
constexpr DType compute_type(DType dtype) { return is_half(dtype) ? DType::Float32 : dtype; }
/// The dtype of a complex number's parts; any other dtype itself.
constexpr DType real_type(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}

/// "Float32", as MindSpore prints it and checkpoints store it.
std::string_view name_of(DType dtype);
inline std::string to_text(DType dtype) { return std::string(name_of(dtype)); }

/// The dtype of an op on two tensors, by MindSpore's rules. Throws where they give none.
DType promote(DType a, DType b);
/// The dtype of an op on a tensor and a host scalar.
DType promote(DType tensor, Category scalar);
/// The dtype that a host scalar has by itself.
DType default_type(Category scalar);

}  // namespace sorus
