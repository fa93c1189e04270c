#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <vector>

#include "backend/cpu/double_product.h"
#include "backend/cpu/eigen/maps.h"

namespace sorus::cpu::dense {
namespace {

using Eigen::Index;

template <class T>
using Block = Eigen::Ref<Dense<T>>;
template <class T>
using ConstBlock = const Eigen::Ref<const Dense<T>>&;

/// Eigen is built for the baseline alone, so all but this many rows at a time are left to our own product.
constexpr Index kSmall = 16;

/// c += scale a b, as the row-major product of their transposes.
template <class T>
void add_to(Block<T> c, double scale, ConstBlock<T> a, ConstBlock<T> b) {
  add_product(StridedProduct<T>{c.cols(), c.rows(), a.cols(), b.data(), b.outerStride(), 1, a.data(), a.outerStride(),
                                c.data(), c.outerStride(), scale});
}

template <class T, int Mode>
void substitute(ConstBlock<T> a, Block<T> b) {
  if (a.rows() <= kSmall) return a.template triangularView<Mode>().solveInPlace(b);
  const Index half = a.rows() / 2;
  const Index rest = a.rows() - half;
  const Index first = Mode == Eigen::Upper ? rest : 0;
  const Index second = Mode == Eigen::Upper ? 0 : half;
  substitute<T, Mode>(a.block(first, first, half, half), b.middleRows(first, half));
  add_to<T>(b.middleRows(second, rest), -1, a.block(second, first, rest, half), b.middleRows(first, half));
  substitute<T, Mode>(a.block(second, second, rest, rest), b.middleRows(second, rest));
}

/// Replaces the lower triangle with its factor.
template <class T>
bool factorise_definite(Block<T> a) {
  if (a.rows() <= kSmall) return Eigen::LLT<Block<T>>(a).info() == Eigen::Success;
  const Index half = a.rows() / 2;
  const Index rest = a.rows() - half;
  if (!factorise_definite<T>(a.topLeftCorner(half, half))) return false;
  Dense<T> upper = a.bottomLeftCorner(rest, half).adjoint();
  substitute<T, Eigen::Lower>(a.topLeftCorner(half, half), upper);
  a.bottomLeftCorner(rest, half) = upper.adjoint();
  add_to<T>(a.bottomRightCorner(rest, rest), -1, a.bottomLeftCorner(rest, half), upper);
  return factorise_definite<T>(a.bottomRightCorner(rest, rest));
}

/// Factorises the columns [first, last) of `a`, from row `first` down. Halving leaves most of the work to products.
template <class T>
void eliminate(Dense<T>& a, Index first, Index last, int32_t* pivots) {
  const Index rows = a.rows();
  if (last - first > 8) {
    const Index middle = (first + last) / 2;
    eliminate(a, first, middle, pivots);
    const auto swap_rows = [&](Index from_column, Index to_column, Index from_row, Index to_row) {
      for (Index j = from_column; j < to_column; ++j) {
        for (Index i = from_row; i < to_row; ++i) std::swap(a(i, j), a(pivots[i], j));
      }
    };
    swap_rows(middle, last, first, middle);
    auto right = a.block(first, middle, middle - first, last - middle);
    substitute<T, Eigen::UnitLower>(a.block(first, first, middle - first, middle - first), right);
    add_to<T>(a.block(middle, middle, rows - middle, last - middle), -1,
              a.block(middle, first, rows - middle, middle - first), right);
    eliminate(a, middle, last, pivots);
    swap_rows(first, middle, middle, last);
    return;
  }
  const auto size_at = [&](Index i, Index j) { return std::abs(std::real(a(i, j))) + std::abs(std::imag(a(i, j))); };
  for (Index k = first; k < last; ++k) {
    Index best = k;
    for (Index i = k + 1; i < rows; ++i) best = size_at(i, k) > size_at(best, k) ? i : best;
    pivots[k] = static_cast<int32_t>(best);
    for (Index j = first; j < last; ++j) std::swap(a(k, j), a(best, j));
    auto below = a.col(k).tail(rows - k - 1);
    if (const T pivot = a(k, k); pivot != T(0)) {
      for (T& value : below) value /= pivot;
    }
    for (Index j = k + 1; j < last; ++j) a.col(j).tail(rows - k - 1) -= a(k, j) * below;
  }
}

/// Applies the swaps, and then the inverse of the lower factor, to `b`.
template <class T>
void forward(const Dense<T>& packed, const int32_t* pivots, Dense<T>& b) {
  for (Index j = 0; j < b.cols(); ++j) {
    for (Index i = 0; i < b.rows(); ++i) std::swap(b(i, j), b(pivots[i], j));
  }
  substitute<T, Eigen::UnitLower>(packed.topLeftCorner(b.rows(), b.rows()), b);
}

template <class T>
bool solve_in_place(Dense<T>& a, Dense<T>& b) {
  std::vector<int32_t> pivots(a.rows());
  eliminate(a, 0, a.rows(), pivots.data());
  forward(a, pivots.data(), b);
  substitute<T, Eigen::Upper>(a, b);
  return (a.diagonal().array() != T(0)).all();
}

template <class T>
Dense<T> times(const Dense<T>& a, const Dense<T>& b) {
  Dense<T> c = Dense<T>::Zero(a.rows(), b.cols());
  add_to<T>(c, 1, a, b);
  return c;
}

}  // namespace

template <class T>
bool cholesky(Matrix<T> a, Matrix<T> lower) {
  Dense<T> work = loaded(a);
  const bool is_definite = factorise_definite<T>(work);
  mapped(lower) = work.template triangularView<Eigen::Lower>();
  return is_definite;
}

template <class T>
void lu(Matrix<T> a, Matrix<T> packed, int32_t* pivots) {
  Dense<T> work = loaded(a);
  eliminate(work, 0, std::min(a.rows, a.columns), pivots);
  if (a.columns > a.rows) {
    Dense<T> rest = work.rightCols(a.columns - a.rows);
    forward(work, pivots, rest);
    work.rightCols(rest.cols()) = rest;
  }
  mapped(packed) = work;
}

template <class T>
bool solve(Matrix<T> a, Matrix<T> b, Matrix<T> x) {
  Dense<T> left = loaded(a);
  Dense<T> right = loaded(b);
  const bool is_regular = solve_in_place(left, right);
  mapped(x) = right;
  return is_regular;
}

template <class T>
void solve_triangular(Matrix<T> a, Matrix<T> b, Matrix<T> x, bool lower, bool unit_diagonal) {
  Dense<T> left = loaded(a);
  Dense<T> right = loaded(b);
  if (unit_diagonal) left.diagonal().setOnes();
  (lower ? substitute<T, Eigen::Lower> : substitute<T, Eigen::Upper>)(left, right);
  mapped(x) = right;
}

/// Scaling and squaring, around the Pade approximant of degree 9, which is exact in doubles up to a norm of 2.09.
template <class T>
void exponential(Matrix<T> a, Matrix<T> result) {
  constexpr int kDegree = 9;
  Dense<T> x = loaded(a);
  int halvings = 0;
  std::frexp(x.cwiseAbs().colwise().sum().maxCoeff() / 2, &halvings);
  halvings = std::max(halvings, 0);
  x *= std::ldexp(1.0, -halvings);

  const Dense<T> square = times(x, x);
  Dense<T> power = Dense<T>::Identity(a.rows, a.rows);
  Dense<T> even = Dense<T>::Zero(a.rows, a.rows);
  Dense<T> odd = even;
  double coefficient = 1;
  for (int k = 0; k <= kDegree; ++k) {
    if (k > 0 && k % 2 == 0) power = k == 2 ? square : times(power, square);
    (k % 2 == 0 ? even : odd) += coefficient * power;
    coefficient *= static_cast<double>(kDegree - k) / ((2 * kDegree - k) * (k + 1));
  }
  odd = times(x, odd);
  x = even + odd;
  even -= odd;
  solve_in_place(even, x);
  for (int i = 0; i < halvings; ++i) x = times(x, x);
  mapped(result) = x;
}

template bool cholesky(Matrix<double>, Matrix<double>);
template bool cholesky(Matrix<Complex>, Matrix<Complex>);
template void lu(Matrix<double>, Matrix<double>, int32_t*);
template void lu(Matrix<Complex>, Matrix<Complex>, int32_t*);
template bool solve(Matrix<double>, Matrix<double>, Matrix<double>);
template bool solve(Matrix<Complex>, Matrix<Complex>, Matrix<Complex>);
template void solve_triangular(Matrix<double>, Matrix<double>, Matrix<double>, bool, bool);
template void solve_triangular(Matrix<Complex>, Matrix<Complex>, Matrix<Complex>, bool, bool);
template void exponential(Matrix<double>, Matrix<double>);
template void exponential(Matrix<Complex>, Matrix<Complex>);

}  // namespace sorus::cpu::dense
