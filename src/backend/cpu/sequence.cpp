#include "backend/cpu/kernels.h"

namespace sorus::cpu {

void add_sequence_kernels(KernelTable& /*table*/) {}

}  // namespace sorus::cpu
