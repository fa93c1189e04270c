#include "backend/cpu/kernels.h"

namespace sorus::cpu {

void add_distribution_kernels(KernelTable& /*table*/) {}

}  // namespace sorus::cpu
