#pragma once

// Shared by the shape rules.

#include "base/error.h"
#include "ir/primitive.h"

namespace sorus::ops {

inline void require_same_dtype(const Tensor& a, std::string_view a_name, const Tensor& b, std::string_view b_name) {
  if (a.dtype() != b.dtype()) {
    fail(ErrorKind::DTypeMismatch, a_name, " is ", a.dtype(), " but ", b_name, " is ", b.dtype(),
         ". Give them one dtype with astype().");
  }
}

inline void require_floating(DType dtype, std::string_view name) {
  if (!is_floating(dtype)) fail(ErrorKind::Type, name, " must have a floating-point dtype, but got ", dtype, ".");
}

inline void require_integer(DType dtype, std::string_view name) {
  if (!is_integer(dtype)) fail(ErrorKind::Type, name, " must have an integer dtype, but got ", dtype, ".");
}

inline void require_ordered(DType dtype) {
  if (is_complex(dtype)) fail(ErrorKind::Type, "complex numbers have no order, but got ", dtype, ".");
}

inline void require_rank_at_least(const Tensor& x, int64_t rank, std::string_view name) {
  if (x.rank() < rank) {
    fail(ErrorKind::Value, name, " must have at least ", rank, rank == 1 ? " dimension" : " dimensions",
         ", but got the shape ", x.shape(), ".");
  }
}

inline void require_shape(const Tensor& x, const Dims& shape, std::string_view name) {
  if (x.shape() != shape) {
    fail(ErrorKind::ShapeMismatch, name, " must have the shape ", shape, ", but got ", x.shape(), ".");
  }
}

inline Specs one_result(DType dtype, Layout layout) {
  Specs specs;
  specs.push_back({dtype, std::move(layout)});
  return specs;
}

inline Specs row_major_result(DType dtype, const Dims& shape) { return one_result(dtype, Layout::row_major(shape)); }

/// The shape rule of a primitive whose result is like its first input, but row-major.
inline Specs infer_like_first(const Call& call) {
  return row_major_result(call.inputs[0].dtype(), call.inputs[0].shape());
}

/// The shape rule of a primitive whose attributes are `ResultAttrs`.
inline Specs infer_from_attrs(const Call& call) {
  const auto& result = call.attrs.as<ResultAttrs>();
  return row_major_result(result.dtype, result.shape);
}

}  // namespace sorus::ops
