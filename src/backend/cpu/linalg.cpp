#include "backend/cpu/kernels.h"

namespace sorus::cpu {

void add_linalg_kernels(KernelTable& /*table*/) {}

}  // namespace sorus::cpu
