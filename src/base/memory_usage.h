#pragma once

#include "base/allocator.h"

namespace sorus {

/// The highest that each count of `host_memory` has been since its peak was reset.
HostMemory peak_host_memory();
void reset_host_memory_peaks(bool in_use, bool reserved);
/// Gives the system back the pages that the cache holds free.
void trim_host_memory();

}  // namespace sorus
