#include "backend/cpu/kernels.h"

namespace sorus::cpu {

void add_sampling_kernels(KernelTable& /*table*/) {}

}  // namespace sorus::cpu
