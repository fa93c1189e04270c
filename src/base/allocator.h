#pragma once

#include <cstddef>

namespace sorus {

/// The memory of one device.
class Allocator {
 public:
  virtual ~Allocator() = default;
  /// Returns memory aligned for any vector load, or throws an `Error` of kind Memory.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory, size_t bytes) = 0;
  /// Whether the CPU can read and write this memory directly.
  virtual bool is_host() const = 0;
};

/// Main memory. Freed blocks are kept for reuse, in huge pages where the system has them.
Allocator& host_allocator();

struct HostMemory {
  size_t in_use;
  size_t reserved;
};
/// Counts the large blocks, which are all that the cache manages.
HostMemory host_memory();

}  // namespace sorus
