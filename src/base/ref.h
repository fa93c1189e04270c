#pragma once

#include <atomic>
#include <utility>

#include "base/recycling.h"

namespace sorus {

/// Base of objects that carry their own reference count, so that sole ownership can be tested cheaply.
class RefCounted : public Recycled {
 public:
  RefCounted() = default;
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;

  int ref_count() const { return count_.load(std::memory_order_acquire); }

 protected:
  ~RefCounted() = default;

 private:
  template <class T>
  friend class Ref;
  mutable std::atomic<int> count_{0};
};

template <class T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T* object) : object_(object) {
    if (object_ != nullptr) object_->count_.fetch_add(1, std::memory_order_relaxed);
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    // A sole owner cannot race with anyone, which saves the locked instruction.
    if (object_ != nullptr &&
        (object_->ref_count() == 1 || object_->count_.fetch_sub(1, std::memory_order_acq_rel) == 1)) {
      delete object_;
    }
  }

  template <class... Args>
  static Ref make(Args&&... args) {
    Ref result;
    result.object_ = new T(std::forward<Args>(args)...);
    result.object_->count_.store(1, std::memory_order_relaxed);
    return result;
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref&) const = default;

 private:
  T* object_ = nullptr;
};

}  // namespace sorus
