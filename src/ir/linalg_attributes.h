#pragma once

#include <cstdint>

namespace sorus {

/// Which part of a square matrix is read.
struct TriangleAttrs {
  bool lower;
  bool unit_diagonal;
  bool operator==(const TriangleAttrs&) const = default;
};

/// How many vectors a factorisation of an (m, n) matrix gives: none, min(m, n), or square matrices of them.
enum class Vectors : uint8_t { None, Thin, Full };

struct VectorsAttrs {
  Vectors vectors;
  bool operator==(const VectorsAttrs&) const = default;
};

/// The p of a p-norm.
struct DistanceAttrs {
  double order;
  bool operator==(const DistanceAttrs&) const = default;
};

/// result[k] = scale * sum over j of x[j] * exp(-2 pi i j k / period), for k < count. The input has at most `period`
/// elements along `axis`. The adjoint of such a transform is another.
struct FourierAttrs {
  /// The side that holds half of a Hermitian spectrum, so that elements with a mirror image count twice.
  enum class Half : uint8_t { Neither, Input, Output };

  int64_t axis;
  int64_t period;
  int64_t count;
  double scale = 1;
  bool inverse = false;  // the exponent is positive
  bool real_result = false;
  Half half = Half::Neither;
  bool operator==(const FourierAttrs&) const = default;
};

}  // namespace sorus
