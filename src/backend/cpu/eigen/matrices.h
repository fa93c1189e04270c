#pragma once

// Factorisations of one matrix, for double and complex<double>. Eigen compiles slowly, so the files of this folder
// include next to nothing else of ours.

#include <complex>
#include <cstdint>

namespace sorus::cpu::dense {

using Complex = std::complex<double>;

/// Row-major memory. A result without `data` is not wanted.
template <class T>
struct Matrix {
  T* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
};

/// Reads the lower triangle. False unless the matrix is positive definite.
template <class T>
bool cholesky(Matrix<T> a, Matrix<T> lower);
/// Row i was swapped with row `pivots[i]`, counted from zero.
template <class T>
void lu(Matrix<T> a, Matrix<T> packed, int32_t* pivots);
/// False if `a` is singular.
template <class T>
bool solve(Matrix<T> a, Matrix<T> b, Matrix<T> x);
template <class T>
void solve_triangular(Matrix<T> a, Matrix<T> b, Matrix<T> x, bool lower, bool unit_diagonal);
template <class T>
void exponential(Matrix<T> a, Matrix<T> result);

/// R, with the reflectors below it, and their scales, as LAPACK packs them.
template <class T>
void reflectors(Matrix<T> a, Matrix<T> packed, T* scales);
template <class T>
void qr(Matrix<T> a, Matrix<T> q, Matrix<T> r);

// These iterate. They need finite values, and give false if they do not converge.
bool svd(Matrix<double> a, double* values, Matrix<double> u, Matrix<double> v);
bool svd(Matrix<Complex> a, double* values, Matrix<Complex> u, Matrix<Complex> v);
/// Reads the lower triangle.
template <class T>
bool eigh(Matrix<T> a, double* values, Matrix<T> vectors);
template <class T>
bool eig(Matrix<T> a, Complex* values, Matrix<Complex> vectors);
/// Also false if `a` is singular.
bool logarithm(Matrix<Complex> a, Matrix<Complex> result);

}  // namespace sorus::cpu::dense
