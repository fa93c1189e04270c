#include "backend/cpu/kernels.h"

namespace sorus::cpu {

void add_fourier_kernels(KernelTable& /*table*/) {}

}  // namespace sorus::cpu
