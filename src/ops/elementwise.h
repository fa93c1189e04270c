#pragma once

#include "ir/primitive.h"

namespace sorus::ops {

/// A tensor, or a host number that adapts to the dtype of the tensor that it meets.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Tensor tensor) : tensor_(std::move(tensor)) {}
  Operand(Scalar scalar) : scalar_(scalar) {}
  template <class T>
  Operand(T number)
    requires std::is_arithmetic_v<T>
      : scalar_(number) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_scalar() const { return !tensor_; }
  const Tensor& tensor() const { return tensor_; }
  const Scalar& scalar() const { return scalar_; }
  /// The dtype that it has by itself.
  DType dtype() const;
  Tensor as(DType dtype) const;

 private:
  Tensor tensor_;
  Scalar scalar_{0};
};

DType result_type(const Operand& a, const Operand& b);

Tensor unary(ElementOp op, const Operand& x);
/// Broadcasts and promotes.
Tensor binary(ElementOp op, const Operand& a, const Operand& b);

#define SORUS_UNARY(Name, name) \
  inline Tensor name(const Operand& x) { return unary(ElementOp::Name, x); }
#define SORUS_BINARY(Name, name) \
  inline Tensor name(const Operand& a, const Operand& b) { return binary(ElementOp::Name, a, b); }
SORUS_UNARY_OPS(SORUS_UNARY)
SORUS_BINARY_OPS(SORUS_BINARY)
SORUS_GRADIENT_OPS(SORUS_BINARY)
#undef SORUS_UNARY
#undef SORUS_BINARY

Tensor greater(const Operand& a, const Operand& b);
Tensor greater_equal(const Operand& a, const Operand& b);
Tensor logical_not(const Operand& x);
Tensor logical_and(const Operand& a, const Operand& b);
Tensor logical_or(const Operand& a, const Operand& b);
Tensor logical_xor(const Operand& a, const Operand& b);

Tensor select(const Tensor& condition, const Operand& a, const Operand& b);
Tensor cast(const Tensor& x, DType dtype);
/// Half-precision values as float32; any others as they are.
inline Tensor widen(const Tensor& x) { return cast(x, compute_type(x.dtype())); }
/// The decomposition of a half-precision call that the backend declined: the same call in float32.
Tensors apply_widened(const Call& call);

}  // namespace sorus::ops

namespace sorus {

inline Tensor operator-(const ops::Operand& x) { return ops::neg(x); }
inline Tensor operator+(const ops::Operand& a, const ops::Operand& b) { return ops::add(a, b); }
inline Tensor operator-(const ops::Operand& a, const ops::Operand& b) { return ops::sub(a, b); }
inline Tensor operator*(const ops::Operand& a, const ops::Operand& b) { return ops::mul(a, b); }
inline Tensor operator/(const ops::Operand& a, const ops::Operand& b) { return ops::div(a, b); }

}  // namespace sorus
