#pragma once

#include <vector>

#include "base/scalar.h"
#include "ir/region.h"

// The elementwise functions that are too rare or too costly to gain from fusion, as X(Enumerator, name, operands).
// clang-format off
#define SORUS_SPECIAL_FUNCTIONS(X) \
  X(Exp2, exp2, 1) X(Lgamma, lgamma, 1) X(Erfinv, erfinv, 1) \
  X(BesselI0, bessel_i0, 1) X(BesselI0e, bessel_i0e, 1) X(BesselI1, bessel_i1, 1) X(BesselI1e, bessel_i1e, 1) \
  X(BesselJ0, bessel_j0, 1) X(BesselJ1, bessel_j1, 1) X(BesselY0, bessel_y0, 1) X(BesselY1, bessel_y1, 1) \
  X(BesselK0, bessel_k0, 1) X(BesselK0e, bessel_k0e, 1) X(BesselK1, bessel_k1, 1) X(BesselK1e, bessel_k1e, 1) \
  X(Polygamma, polygamma, 2) X(Zeta, zeta, 2) X(Igamma, igamma, 2) X(Igammac, igammac, 2) X(Betainc, betainc, 3) \
  X(Hypot, hypot, 2) X(Copysign, copysign, 2) X(NextAfter, nextafter, 2) \
  X(Gcd, gcd, 2) X(PopulationCount, population_count, 1)
// clang-format on

namespace sorus {

enum class Special : uint8_t {
#define SORUS_ENUMERATOR(Name, name, count) Name,
  SORUS_SPECIAL_FUNCTIONS(SORUS_ENUMERATOR)
#undef SORUS_ENUMERATOR
};

/// A composite of elementwise ops, for any dtype. Values are numbered: the operands, the constants, then each step's
/// result. The last is the formula's.
struct Formula {
  struct Step {
    ElementOp op;
    SmallVector<int, 3> operands;
  };

  size_t operand_count = 0;
  std::vector<Scalar> constants;
  std::vector<Step> steps;
  /// The gradients of the leading operands, from the cotangent and then all the operands.
  std::vector<const Formula*> slopes;
  /// Whether bools and integers stay as they are, instead of becoming float32.
  bool keeps_integers = false;
};

/// The inputs are the operands and then the constants, and `region` is the formula for their dtypes.
struct FormulaAttrs {
  const Formula* formula;
  Region region;
  bool operator==(const FormulaAttrs&) const = default;
};

}  // namespace sorus
