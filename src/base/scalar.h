#pragma once

#include <cstdint>
#include <type_traits>

#include "base/dtype.h"

namespace sorus {

/// One host number, held without loss.
class Scalar {
 public:
  template <class T>
  // NOLINTNEXTLINE(google-explicit-constructor)
  Scalar(T value)
    requires std::is_arithmetic_v<T>
  {
    real_ = static_cast<double>(value);
    if constexpr (std::is_integral_v<T>) {
      category_ = std::is_same_v<T, bool> ? Category::Bool : Category::Integer;
      integer_ = static_cast<int64_t>(+value);
    }
  }
  static Scalar complex(double real, double imag);
  static Scalar load(DType dtype, const void* element);

  Category category() const { return category_; }
  double real() const { return real_; }
  double imag() const { return imag_; }
  /// For bools and integers. Values past the range of int64 keep their bits.
  int64_t integer() const { return integer_; }
  bool exceeds_int64() const { return integer_ < 0 && real_ > 0; }
  /// False for an integer outside the range of an integer dtype.
  bool fits(DType dtype) const;
  void store(DType dtype, void* element) const;

 private:
  Category category_ = Category::Floating;
  int64_t integer_ = 0;
  double real_ = 0;
  double imag_ = 0;
};

}  // namespace sorus
