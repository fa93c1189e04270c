#include "tensor/storage.h"

namespace sorus {

Storage::Storage(Allocator& allocator, size_t bytes) : data_(small_), bytes_(bytes) {
  if (bytes > sizeof(small_) || !allocator.is_host()) {
    data_ = allocator.allocate(bytes);
    allocator_ = &allocator;
  }
}

Storage::Storage(void* memory, size_t bytes, std::shared_ptr<void> owner)
    : data_(memory), bytes_(bytes), owner_(std::move(owner)) {}

Storage::~Storage() {
  if (allocator_ != nullptr) allocator_->release(data_, bytes_);
}

}  // namespace sorus
