#include "backend/cpu/kernels.h"

namespace sorus::cpu {

void add_search_kernels(KernelTable& /*table*/) {}

}  // namespace sorus::cpu
