#pragma once

#include "ir/primitive.h"

namespace sorus::ops {

/// The operands of an elementwise op, for its partial derivatives. Those that `reads` leaves out are undefined.
struct Point {
  const Tensor& x;
  const Tensor& y;
  const Tensor& out;
};

struct ElementRule {
  /// `g` times the partial derivative, or undefined for zero.
  using Partial = Tensor (*)(const Tensor& g, const Point& at);
  struct Derivative {
    Reads reads = 0;
    Partial partial = nullptr;
  };
  /// The dtypes that an op takes. `Real` and `Analytic` take bools and integers to float32.
  enum class Domain : uint8_t { Any, Number, Ordered, Bits, Integer, Real, Analytic };
  enum class Result : uint8_t { Same, Bool, RealPart, Complex };

  ElementOp op;
  Domain domain;
  std::array<Derivative, 2> by{};
  Result result = Result::Same;
};

/// For the unary, binary and gradient ops.
const ElementRule& rule_of(ElementOp op);

}  // namespace sorus::ops
