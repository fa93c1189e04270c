#pragma once

// Small blocks of memory. Each thread keeps a bounded number of those that it frees, whoever took them, and gives them
// back to the system when it ends. A bounded number more wait for any thread that runs out.

#include <cstddef>

namespace sorus {

/// Larger blocks are never kept.
inline constexpr size_t kLargestRecycled = size_t{4} << 10;

/// Aligned like `malloc`'s memory, and to 64 if `bytes` is a multiple of that. Null if memory has run out.
void* take_block(size_t bytes) noexcept;
/// On any thread, with the `bytes` that it was taken for.
void return_block(void* block, size_t bytes) noexcept;

/// The most bytes that a thread keeps in blocks of one size. Zero under AddressSanitizer, which must see every free.
size_t recycling_limit();
/// The bytes that this thread keeps now.
size_t recycled_bytes();

/// Base of the objects that every op makes.
struct Recycled {
  static void* operator new(size_t bytes);
  static void operator delete(void* object, size_t bytes) noexcept { return_block(object, bytes); }
};

}  // namespace sorus
