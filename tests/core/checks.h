#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "base/error.h"
#include "dispatch/apply.h"
#include "ops/ops.h"

namespace sorus::testing {

using Values = std::vector<double>;

inline Values values(const Tensor& x) {
  const Tensor host = host_values(ops::cast(x, DType::Float64));
  return {host.data<double>(), host.data<double>() + host.numel()};
}

/// 0, 1, 2, ... as float32.
inline Tensor counting(const Dims& shape) {
  return ops::reshape(ops::cast(ops::iota(element_count(shape)), DType::Float32), shape);
}

inline Tensor noise(const Dims& shape, uint64_t stream = 0) { return ops::normal(shape, DType::Float32, {7, stream}); }

inline void expect_close(const Tensor& got, const Tensor& wanted, double tolerance = 1e-4) {
  ASSERT_EQ(to_text(got.shape()), to_text(wanted.shape()));
  EXPECT_LE(values(ops::amax(ops::abs(got - wanted)))[0], tolerance * values(ops::amax(ops::abs(wanted)))[0]);
}

template <class Body>
void expect_error(ErrorKind kind, const std::string& text, const Body& body) {
  try {
    body();
    ADD_FAILURE() << "no error about " << text;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_NE(std::string(error.what()).find(text), std::string::npos) << error.what();
  }
}

}  // namespace sorus::testing
