#include "backend/cpu/eigen/product.h"

#include "backend/cpu/eigen/maps.h"

namespace sorus::cpu::dense {

template <class T>
void add_product(Matrix<T> a, Matrix<T> b, Matrix<T> sums) {
  mapped(sums).noalias() += mapped(a) * mapped(b);
}

template void add_product(Matrix<double>, Matrix<double>, Matrix<double>);
template void add_product(Matrix<Complex>, Matrix<Complex>, Matrix<Complex>);

}  // namespace sorus::cpu::dense
