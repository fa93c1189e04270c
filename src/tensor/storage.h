#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "base/allocator.h"
#include "base/ref.h"

namespace sorus {

/// A block of memory that tensors view.
class Storage final : public RefCounted {
 public:
  Storage(Allocator& allocator, size_t bytes);
  /// Host memory that belongs to `owner`, who may read and write it at any time.
  Storage(void* memory, size_t bytes, std::shared_ptr<void> owner);
  ~Storage();

  void* data() const { return data_; }
  size_t bytes() const { return bytes_; }

  /// Whether code outside Sorus holds the address. Such memory may change unseen, and must never move.
  bool exposed() const { return owner_ != nullptr || exposures_.load(std::memory_order_relaxed) > 0; }

 private:
  friend class Exposure;

  void* data_;
  size_t bytes_;
  Allocator* allocator_ = nullptr;
  std::shared_ptr<void> owner_;
  std::atomic<int> exposures_{0};
  alignas(16) std::byte small_[64];  // spares scalars and short vectors an allocation
};

/// Keeps a storage alive and exposed.
class Exposure {
 public:
  explicit Exposure(Ref<Storage> storage) : storage_(std::move(storage)) { ++storage_->exposures_; }
  Exposure(const Exposure&) = delete;
  Exposure& operator=(const Exposure&) = delete;
  ~Exposure() { --storage_->exposures_; }

 private:
  Ref<Storage> storage_;
};

}  // namespace sorus
