#include "backend/cpu/kernels.h"

namespace sorus::cpu {

void add_detection_kernels(KernelTable& /*table*/) {}

}  // namespace sorus::cpu
