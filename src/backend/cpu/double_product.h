#pragma once

#include <complex>

#include "backend/cpu/strided_product.h"

namespace sorus::cpu {

void add_product(const StridedProduct<double>& p);
void add_product(const StridedProduct<std::complex<double>>& p);

}  // namespace sorus::cpu
