#include <Eigen/SVD>
#include <algorithm>

#include "backend/cpu/eigen/maps.h"

namespace sorus::cpu::dense {

bool svd(Matrix<double> a, double* values, Matrix<double> u, Matrix<double> v) {
  unsigned wanted = 0;
  if (u.data != nullptr) {
    wanted = (u.columns == u.rows ? Eigen::ComputeFullU : Eigen::ComputeThinU) |
             (v.columns == v.rows ? Eigen::ComputeFullV : Eigen::ComputeThinV);
  }
  const Eigen::BDCSVD<Dense<double>> factors(loaded(a), wanted);
  if (factors.info() != Eigen::Success) return false;
  std::copy_n(factors.singularValues().data(), std::min(a.rows, a.columns), values);
  if (wanted != 0) {
    mapped(u) = factors.matrixU();
    mapped(v) = factors.matrixV();
  }
  return true;
}

}  // namespace sorus::cpu::dense
