#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/dtype.h"
#include "base/half.h"

namespace sorus {

template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
template <class T>
inline constexpr bool kIsComplex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;
/// The C++ counterpart of `compute_type`.
template <class T>
using Computed = std::conditional_t<kIsHalf<T>, float, T>;

/// Calls `visitor.template operator()<T>()` with the C++ type of `dtype`.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  // clang-format off
  switch (dtype) {
    case DType::Bool: return visitor.template operator()<bool>();
    case DType::Int8: return visitor.template operator()<int8_t>();
    case DType::Int16: return visitor.template operator()<int16_t>();
    case DType::Int32: return visitor.template operator()<int32_t>();
    case DType::Int64: return visitor.template operator()<int64_t>();
    case DType::UInt8: return visitor.template operator()<uint8_t>();
    case DType::UInt16: return visitor.template operator()<uint16_t>();
    case DType::UInt32: return visitor.template operator()<uint32_t>();
    case DType::UInt64: return visitor.template operator()<uint64_t>();
    case DType::Float16: return visitor.template operator()<Float16>();
    case DType::BFloat16: return visitor.template operator()<BFloat16>();
    case DType::Float32: return visitor.template operator()<float>();
    case DType::Float64: return visitor.template operator()<double>();
    case DType::Complex64: return visitor.template operator()<std::complex<float>>();
    case DType::Complex128: break;
  }
  // clang-format on
  return visitor.template operator()<std::complex<double>>();
}

/// Like `visit_dtype`, for code that only moves elements: one type stands for all dtypes of a size.
template <class Visitor>
decltype(auto) visit_size(DType dtype, Visitor&& visitor) {
  // clang-format off
  switch (size_of(dtype)) {
    case 1: return visitor.template operator()<uint8_t>();
    case 2: return visitor.template operator()<uint16_t>();
    case 4: return visitor.template operator()<uint32_t>();
    case 8: return visitor.template operator()<uint64_t>();
    default: return visitor.template operator()<std::complex<double>>();
  }
  // clang-format on
}

/// The meaning of a cast. NaN and overflow give the lowest int32 or int64, as on x86; narrower integers then wrap.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (kIsHalf<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (kIsComplex<From> && kIsComplex<To>) {
    return To(value);
  } else if constexpr (kIsComplex<From>) {
    return convert<To>(value.real());
  } else if constexpr (kIsComplex<To>) {
    return To(static_cast<typename To::value_type>(value));
  } else if constexpr (kIsHalf<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    if (std::is_same_v<To, uint64_t> && value >= From{0x1p63} && value < From{0x1p64}) return static_cast<To>(value);
    using Wide = std::conditional_t<sizeof(To) < 4 || std::is_same_v<To, int32_t>, int32_t, int64_t>;
    constexpr Wide kLowest = std::numeric_limits<Wide>::min();
    const bool fits = value >= static_cast<From>(kLowest) && value < -static_cast<From>(kLowest);
    return static_cast<To>(fits ? static_cast<Wide>(value) : kLowest);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace sorus
