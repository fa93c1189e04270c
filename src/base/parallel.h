#pragma once

#include <cstdint>

namespace sorus {

inline constexpr int kMostThreads = 1024;

/// How many threads a kernel that is started from this thread may use.
int kernel_threads();
/// Sets that number for this thread alone. Threads that load data set it to 1.
void set_kernel_threads(int count);

/// Roughly the number of simple element operations that pay for waking another thread.
inline constexpr int64_t kParallelWork = 1 << 15;

void run_in_parallel(int64_t count, void (*body)(const void*, int64_t, int64_t), const void* context);

/// Calls `body(first, last)` on disjoint ranges that cover [0, count). `cost` is the work in one item.
template <class Body>
void parallel_for(int64_t count, int64_t cost, const Body& body) {
  if (count <= 0) return;
  if (count == 1 || static_cast<double>(count) * static_cast<double>(cost) < kParallelWork) {
    body(int64_t{0}, count);
    return;
  }
  run_in_parallel(
      count,
      [](const void* context, int64_t first, int64_t last) { (*static_cast<const Body*>(context))(first, last); },
      &body);
}

}  // namespace sorus
