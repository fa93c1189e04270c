#include <Eigen/Eigenvalues>
#include <algorithm>

#include "backend/cpu/eigen/maps.h"

namespace sorus::cpu::dense {

template <class T>
bool eigh(Matrix<T> a, double* values, Matrix<T> vectors) {
  const bool wanted = vectors.data != nullptr;
  const Eigen::SelfAdjointEigenSolver<Dense<T>> solver(loaded(a),
                                                       wanted ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  std::copy_n(solver.eigenvalues().data(), a.rows, values);
  if (wanted) mapped(vectors) = solver.eigenvectors();
  return solver.info() == Eigen::Success;
}

template bool eigh(Matrix<double>, double*, Matrix<double>);
template bool eigh(Matrix<Complex>, double*, Matrix<Complex>);

}  // namespace sorus::cpu::dense
