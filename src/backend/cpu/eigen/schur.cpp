#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "backend/cpu/eigen/maps.h"

namespace sorus::cpu::dense {
namespace {

using Eigen::Index;

Dense<Complex> times(const Dense<Complex>& a, const Dense<Complex>& b) { return a * b; }

void take_root_of_triangle(Dense<Complex>& t) {
  for (Index j = 0; j < t.cols(); ++j) {
    t(j, j) = std::sqrt(t(j, j));
    for (Index i = j; i-- > 0;) {
      t(i, j) /= t(i, i) + t(j, j);
      t.col(j).head(i) -= t(i, j) * t.col(i).head(i);
    }
  }
}

}  // namespace

template <class T>
bool eig(Matrix<T> a, Complex* values, Matrix<Complex> vectors) {
  using Solver =
      std::conditional_t<std::is_same_v<T, double>, Eigen::EigenSolver<Dense<T>>, Eigen::ComplexEigenSolver<Dense<T>>>;
  const Solver solver(loaded(a), vectors.data != nullptr);
  if (solver.info() != Eigen::Success) return false;
  std::copy_n(solver.eigenvalues().data(), a.rows, values);
  if (vectors.data != nullptr) mapped(vectors) = solver.eigenvectors();
  return true;
}

/// Square roots bring the Schur form near the identity, where the series of log(1 + x) converges fast.
bool logarithm(Matrix<Complex> a, Matrix<Complex> result) {
  constexpr int kTerms = 18;
  constexpr double kNear = 0.125;
  const Eigen::ComplexSchur<Dense<Complex>> schur(loaded(a));
  Dense<Complex> t = schur.matrixT().triangularView<Eigen::Upper>();
  if (schur.info() != Eigen::Success || (t.diagonal().array() == Complex(0)).any()) return false;

  const Dense<Complex> identity = Dense<Complex>::Identity(a.rows, a.rows);
  int roots = 0;
  for (; (t - identity).norm() > kNear; ++roots) {
    if (roots == std::numeric_limits<double>::max_exponent) return false;
    take_root_of_triangle(t);
  }
  t -= identity;
  Dense<Complex> series = Dense<Complex>::Zero(a.rows, a.rows);
  for (int k = kTerms; k > 0; --k) series = times(t, identity * (1.0 / k) - series);
  series *= std::ldexp(1.0, roots);
  for (Index i = 0; i < a.rows; ++i) series(i, i) = std::log(schur.matrixT()(i, i));
  mapped(result) = times(times(schur.matrixU(), series), schur.matrixU().adjoint());
  return true;
}

template bool eig(Matrix<double>, Complex*, Matrix<Complex>);
template bool eig(Matrix<Complex>, Complex*, Matrix<Complex>);

}  // namespace sorus::cpu::dense
