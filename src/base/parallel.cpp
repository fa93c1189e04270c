#include "base/parallel.h"

#include <omp.h>
#include <pthread.h>

#include <exception>

namespace sorus {
namespace {

// A forked child inherits the pool's bookkeeping but not its threads, and would wait for them for ever.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { omp_set_num_threads(1); });

}  // namespace

int kernel_threads() { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

void set_kernel_threads(int count) { omp_set_num_threads(count); }

void run_in_parallel(int64_t count, void (*body)(const void*, int64_t, int64_t), const void* context) {
  if (kernel_threads() == 1) {
    body(context, 0, count);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel
  {
    const int64_t threads = omp_get_num_threads();
    const int64_t thread = omp_get_thread_num();
    const auto boundary = [&](int64_t i) { return count / threads * i + count % threads * i / threads; };
    try {
      if (boundary(thread) < boundary(thread + 1)) body(context, boundary(thread), boundary(thread + 1));
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace sorus
