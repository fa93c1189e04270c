#include "base/cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>

namespace sorus {
namespace {

int tighter(int a, int b) { return a == 0 || b == 0 ? a + b : std::min(a, b); }

int allowed_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

int count_cores() {
  const char* setting = std::getenv("OMP_NUM_THREADS");
  if (const int64_t asked = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0; asked > 0) {
    return static_cast<int>(std::min<int64_t>(asked, INT32_MAX));
  }
  int cores = allowed_cores();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string path = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) cores = tighter(cores, quota_in_cores("/sys/fs/cgroup", path));
    if (line.find(":cpu,") != std::string::npos || line.find(":cpu:") != std::string::npos) {
      cores = tighter(cores, quota_in_cores("/sys/fs/cgroup/cpu", path));
    }
  }
  return std::max(cores, 1);
}

}  // namespace

int quota_in_cores(const std::string& root, std::string path) {
  int cores = 0;
  while (true) {
    // Version 2 has one file, and says "max" for none. Version 1 has two, and says -1.
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(root + path + "/cpu.max") >> quota >> period)) {
      std::ifstream(root + path + "/cpu.cfs_quota_us") >> quota;
      std::ifstream(root + path + "/cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) cores = tighter(cores, static_cast<int>(std::ceil(quota / period)));
    const size_t slash = path.rfind('/');
    if (slash == std::string::npos) return cores;
    path.resize(slash);
  }
}

int available_cores() {
  static const int cores = count_cores();
  return cores;
}

}  // namespace sorus
