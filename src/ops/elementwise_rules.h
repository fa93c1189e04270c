#pragma once

#include "ops/elementwise.h"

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

/// The dtype to which one or more operands promote.
DType result_type(std::span<const Operand> operands);
/// The broadcast shape, laid out like the input that says most about the order of its axes.
Layout common_layout(TensorSpan inputs);
/// A gradient of the broadcast shape, in the shape and dtype of an input.
Tensor to_input(const Backward& b, size_t input, const Tensor& gradient);

}  // namespace sorus::ops
