#pragma once

#include "backend/cpu/eigen/matrices.h"

namespace sorus::cpu::dense {

template <class T>
void add_product(Matrix<T> a, Matrix<T> b, Matrix<T> sums);

}  // namespace sorus::cpu::dense
