#include "base/scalar.h"

#include "base/visit.h"

namespace sorus {

Scalar Scalar::complex(double real, double imag) {
  Scalar result(real);
  result.category_ = Category::Complex;
  result.imag_ = imag;
  return result;
}

Scalar Scalar::load(DType dtype, const void* element) {
  return visit_dtype(dtype, [&]<class T>() {
    const auto value = convert<Computed<T>>(*static_cast<const T*>(element));
    if constexpr (kIsComplex<T>) {
      return complex(value.real(), value.imag());
    } else {
      return Scalar(value);
    }
  });
}

bool Scalar::fits(DType dtype) const {
  if (category_ != Category::Integer || !is_integer(dtype)) return true;
  if (exceeds_int64()) return dtype == DType::UInt64;
  const size_t bits = 8 * size_of(dtype);
  if (is_unsigned(dtype)) return integer_ >= 0 && (bits == 64 || (integer_ >> bits) == 0);
  const int64_t high_bits = integer_ >> (bits - 1);
  return high_bits == 0 || high_bits == -1;
}

void Scalar::store(DType dtype, void* element) const {
  visit_dtype(dtype, [&]<class T>() {
    const bool exact = std::is_integral_v<T> && category_ <= Category::Integer;
    *static_cast<T*>(element) = exact ? convert<T>(integer_) : convert<T>(std::complex<double>(real_, imag_));
  });
}

}  // namespace sorus
