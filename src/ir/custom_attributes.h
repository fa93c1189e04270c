#pragma once

#include <memory>

#include "ir/attributes.h"

namespace sorus {

/// A user's kernel once it is loaded, with its attributes and all that it keeps between calls. The backend defines it.
class CustomKernel;

struct CustomKernelAttrs : CustomCallAttrs {
  std::shared_ptr<CustomKernel> kernel;
  bool operator==(const CustomKernelAttrs&) const = default;
};

}  // namespace sorus
