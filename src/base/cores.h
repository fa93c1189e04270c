#pragma once

#include <string>

namespace sorus {

/// OMP_NUM_THREADS if it is set; otherwise the cores that this process may run on, within its container's quota.
int available_cores();

/// The tightest CPU quota, in cores, of the control group at `path` under `root` and of those above it. Zero if none.
int quota_in_cores(const std::string& root, std::string path);

}  // namespace sorus
