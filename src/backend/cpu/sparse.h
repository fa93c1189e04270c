#pragma once

#include "ir/primitive.h"

namespace sorus::cpu {

void sparse_matmul(const Call& call, TensorSpan outputs);

}  // namespace sorus::cpu
