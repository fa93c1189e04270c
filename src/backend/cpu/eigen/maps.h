#pragma once

#include <Eigen/Core>

#include "backend/cpu/eigen/matrices.h"

namespace sorus::cpu::dense {

/// The one type on which algorithms are instantiated.
template <class T>
using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

template <class T>
Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>> mapped(Matrix<T> matrix) {
  return {matrix.data, matrix.rows, matrix.columns};
}

template <class T>
Dense<T> loaded(Matrix<T> matrix) {
  return mapped(matrix);
}

}  // namespace sorus::cpu::dense
