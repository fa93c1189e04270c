#include "base/recycling.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

namespace sorus {
namespace {

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
constexpr size_t kLimit = 0;
#else
constexpr size_t kLimit = size_t{32} << 10;
#endif
constexpr size_t kGrain = 16;
constexpr size_t kCacheLine = 64;

struct FreeBlock {
  FreeBlock* next;
  size_t list_bytes;  // of this block and all after it
};
static_assert(sizeof(FreeBlock) <= kGrain);

/// It has no destructor, because other thread-local and static objects free blocks after that would have run.
struct FreeLists {
  enum class State : uint8_t { Unused, Open, Closed };

  FreeBlock*& first(size_t size) { return by_size[size / kGrain - 1]; }

  std::array<FreeBlock*, kLargestRecycled / kGrain> by_size;
  State state;
};
constinit thread_local FreeLists lists{};

struct Closer {
  ~Closer() {
    lists.state = FreeLists::State::Closed;
    for (FreeBlock*& first : lists.by_size) {
      while (first != nullptr) std::free(std::exchange(first, first->next));
    }
  }
};

[[gnu::noinline]] bool open_lists() {
  if (lists.state == FreeLists::State::Closed) return false;
  thread_local const Closer at_thread_exit;
  lists.state = FreeLists::State::Open;
  return true;
}

/// Full lists on their way from a thread that only frees, such as a pipeline's last, to one that only takes. Without
/// them the two would contend for a lock in malloc. There is no lock here either, so none can be held after a fork.
constexpr size_t kLargestPassedOn = 1024;
constinit std::array<std::array<std::atomic<FreeBlock*>, 8>, kLargestPassedOn / kGrain> passed_on{};

[[gnu::noinline]] bool pass_on(FreeBlock*& list, size_t size) {
  if (size > kLargestPassedOn || list == nullptr) return false;
  for (auto& slot : passed_on[size / kGrain - 1]) {
    FreeBlock* empty = nullptr;
    if (slot.load(std::memory_order_relaxed) != nullptr || !slot.compare_exchange_strong(empty, list)) continue;
    list = nullptr;
    return true;
  }
  return false;
}

[[gnu::noinline]] bool take_over(FreeBlock*& list, size_t size) {
  if (size > kLargestPassedOn) return false;
  for (auto& slot : passed_on[size / kGrain - 1]) {
    if (slot.load(std::memory_order_relaxed) != nullptr && open_lists()) list = slot.exchange(nullptr);
    if (list != nullptr) return true;
  }
  return false;
}

size_t block_size(size_t bytes) { return (std::max(bytes, kGrain) + kGrain - 1) / kGrain * kGrain; }
size_t bytes_from(const FreeBlock* first) { return first != nullptr ? first->list_bytes : 0; }

}  // namespace

void* take_block(size_t bytes) noexcept {
  const size_t size = block_size(bytes);
  if (size <= kLargestRecycled) {
    FreeBlock*& first = lists.first(size);
    if (first != nullptr || take_over(first, size)) return std::exchange(first, first->next);
  }
  return size % kCacheLine == 0 ? std::aligned_alloc(kCacheLine, size) : std::malloc(size);
}

void return_block(void* block, size_t bytes) noexcept {
  const size_t size = block_size(bytes);
  if (block != nullptr && size <= kLargestRecycled) {
    FreeBlock*& first = lists.first(size);
    size_t list_bytes = bytes_from(first) + size;
    if (list_bytes > kLimit && pass_on(first, size)) list_bytes = size;
    if (list_bytes <= kLimit && (first != nullptr || lists.state == FreeLists::State::Open || open_lists())) {
      first = new (block) FreeBlock{first, list_bytes};
      return;
    }
  }
  std::free(block);
}

size_t recycling_limit() { return kLimit; }

size_t recycled_bytes() {
  size_t total = 0;
  for (const FreeBlock* first : lists.by_size) total += bytes_from(first);
  return total;
}

void* Recycled::operator new(size_t bytes) {
  void* object = take_block(bytes);
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

}  // namespace sorus
