// Reflections make the matrix real and bidiagonal, which spares a second instantiation of the iteration.

#include <Eigen/Householder>
#include <algorithm>
#include <vector>

#include "backend/cpu/eigen/maps.h"

namespace sorus::cpu::dense {
namespace {

using Eigen::Index;

/// Acts on the rows from `first` down.
struct Reflector {
  Index first;
  Eigen::VectorXcd tail;
  Complex scale;

  void apply(Dense<Complex>& x, Index first_column, Complex factor) const {
    for (Index j = first_column; j < x.cols(); ++j) {
      auto below = x.col(j).tail(tail.size());
      const Complex share = factor * (x(first, j) + tail.dot(below));
      x(first, j) -= share;
      below -= share * tail;
    }
  }
};

/// Makes the reflector that leaves one real number of `vector`, and gives that number.
double add_reflector(std::vector<Reflector>& reflectors, Index first, const Eigen::VectorXcd& vector) {
  Reflector& made = reflectors.emplace_back(Reflector{first, Eigen::VectorXcd(vector.size() - 1), {}});
  double rest = 0;
  vector.makeHouseholder(made.tail, made.scale, rest);
  return rest;
}

void undo(const std::vector<Reflector>& reflectors, Matrix<double> small, Matrix<Complex> result) {
  Dense<Complex> x = Dense<Complex>::Identity(result.rows, result.columns);
  x.topLeftCorner(small.rows, small.rows) = mapped(small).cast<Complex>();
  for (size_t i = reflectors.size(); i-- > 0;) reflectors[i].apply(x, 0, std::conj(reflectors[i].scale));
  mapped(result) = x;
}

}  // namespace

bool svd(Matrix<Complex> a, double* values, Matrix<Complex> u, Matrix<Complex> v) {
  Dense<Complex> x = loaded(a);
  if (a.rows < a.columns) {
    x = x.adjoint().eval();
    std::swap(u, v);
  }
  const double largest = x.cwiseAbs().maxCoeff();
  const double unit = largest > 0 ? largest : 1;
  x *= 1 / unit;

  const Index n = x.cols();
  std::vector<double> memory(3 * n * n);
  const Matrix<double> bidiagonal{memory.data(), n, n};
  std::vector<Reflector> left;
  std::vector<Reflector> right;
  for (Index k = 0; k < n; ++k) {
    mapped(bidiagonal)(k, k) = unit * add_reflector(left, k, x.col(k).tail(x.rows() - k));
    left.back().apply(x, k + 1, left.back().scale);
    if (k + 1 == n) break;
    mapped(bidiagonal)(k, k + 1) = unit * add_reflector(right, k + 1, x.row(k).tail(n - k - 1).adjoint());
    const Reflector& across = right.back();
    Eigen::VectorXcd shares = x.col(k + 1);
    for (Index j = k + 2; j < n; ++j) shares += across.tail[j - k - 2] * x.col(j);
    shares *= std::conj(across.scale);
    x.col(k + 1) -= shares;
    for (Index j = k + 2; j < n; ++j) x.col(j) -= std::conj(across.tail[j - k - 2]) * shares;
  }
  if (u.data == nullptr) return svd(bidiagonal, values, {}, {});

  const Matrix<double> small_u{memory.data() + n * n, n, n};
  const Matrix<double> small_v{memory.data() + 2 * n * n, n, n};
  if (!svd(bidiagonal, values, small_u, small_v)) return false;
  undo(left, small_u, u);
  undo(right, small_v, v);
  return true;
}

}  // namespace sorus::cpu::dense
