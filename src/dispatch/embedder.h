#pragma once

#include <cstdint>

namespace sorus {

/// Names the place in the user's program that caused something. Zero is unknown.
using Origin = uint32_t;

/// What a host language tells the core. All may be null. They are set once, before any op runs.
struct Embedder {
  /// Calls `work(context)`, which takes long and needs nothing of the host's: Python releases its lock around it.
  void (*run_long)(void (*work)(const void*), const void* context) = nullptr;
  Origin (*current_origin)() = nullptr;
};
Embedder& embedder();

Origin current_origin();

/// Runs `work`, as a long one if it touches enough elements.
template <class Work>
void run_work(int64_t elements, const Work& work) {
  constexpr int64_t kLong = 1 << 16;
  if (elements < kLong || embedder().run_long == nullptr) return work();
  embedder().run_long([](const void* context) { (*static_cast<const Work*>(context))(); }, &work);
}

}  // namespace sorus
