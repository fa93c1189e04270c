#include <Eigen/QR>
#include <algorithm>

#include "backend/cpu/eigen/maps.h"

namespace sorus::cpu::dense {

template <class T>
void reflectors(Matrix<T> a, Matrix<T> packed, T* scales) {
  const Eigen::HouseholderQR<Dense<T>> factors(loaded(a));
  mapped(packed) = factors.matrixQR();
  for (const T& scale : factors.hCoeffs()) *scales++ = Eigen::numext::conj(scale);
}

template <class T>
void qr(Matrix<T> a, Matrix<T> q, Matrix<T> r) {
  const Eigen::HouseholderQR<Dense<T>> factors(loaded(a));
  Dense<T> basis = Dense<T>::Identity(q.rows, q.columns);
  factors.householderQ().applyThisOnTheLeft(basis);
  mapped(q) = basis;
  mapped(r) = factors.matrixQR().topRows(r.rows).template triangularView<Eigen::Upper>();
}

template void reflectors(Matrix<double>, Matrix<double>, double*);
template void reflectors(Matrix<Complex>, Matrix<Complex>, Complex*);
template void qr(Matrix<double>, Matrix<double>, Matrix<double>);
template void qr(Matrix<Complex>, Matrix<Complex>, Matrix<Complex>);

}  // namespace sorus::cpu::dense
