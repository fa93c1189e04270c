#include "backend/cpu/kernels.h"

namespace sorus::cpu {

void add_special_kernels(KernelTable& /*table*/) {}

}  // namespace sorus::cpu
