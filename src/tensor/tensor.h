#pragma once

#include <span>

#include "base/dtype.h"
#include "base/scalar.h"
#include "tensor/layout.h"
#include "tensor/storage.h"

namespace sorus {

/// Names a value to the tapes. Never zero.
using ValueId = uint64_t;
ValueId new_value_id();
/// An id that all versions of one weight share, so that they all count towards its gradient.
ValueId new_weight_id();
constexpr bool is_weight_id(ValueId id) { return (id & 1U) != 0; }

/// An immutable array, and so a snapshot: whoever holds one keeps its values. `Variable` is the mutable counterpart.
class Tensor {
 public:
  /// An undefined tensor, which stands for an absent argument or a zero gradient.
  Tensor() = default;
  Tensor(DType dtype, Layout layout, Ref<Storage> storage, ValueId id = new_value_id());

  /// Uninitialised memory, for its maker to fill before anyone else sees it. The layout must be dense.
  static Tensor allocate(DType dtype, Layout layout, Allocator& allocator = host_allocator());
  static Tensor empty(DType dtype, const Dims& shape) { return allocate(dtype, Layout::row_major(shape)); }
  static Tensor scalar(const Scalar& value, DType dtype);
  /// Copies row-major host memory.
  static Tensor copy_of(DType dtype, const Dims& shape, const void* values);

  explicit operator bool() const { return static_cast<bool>(impl_); }
  DType dtype() const { return impl_->dtype; }
  const Layout& layout() const { return impl_->layout; }
  const Dims& shape() const { return impl_->layout.shape; }
  const Dims& strides() const { return impl_->layout.strides; }
  int64_t rank() const { return static_cast<int64_t>(shape().size()); }
  /// The size of a valid axis, which may count from the end.
  int64_t size(int64_t axis) const { return shape()[axis < 0 ? axis + rank() : axis]; }
  int64_t numel() const { return impl_->numel; }
  size_t bytes() const { return numel() * size_of(dtype()); }
  bool is_row_major() const { return impl_->row_major; }
  ValueId id() const { return impl_->id; }
  const Ref<Storage>& storage() const { return impl_->storage; }

  /// The first element. For kernels and makers: everyone else reads through `host_values`.
  template <class T = std::byte>
  T* data() const {
    auto* base = static_cast<std::byte*>(storage()->data());
    return reinterpret_cast<T*>(base + layout().offset * static_cast<int64_t>(size_of(dtype())));
  }

  /// Another look at the same storage, unknown to every tape.
  Tensor with_layout(Layout layout) const { return {dtype(), std::move(layout), storage()}; }
  Tensor with_id(ValueId id) const { return {dtype(), layout(), storage(), id}; }
  /// Whether this handle is the only way to its memory, so that overwriting it would change no one else's values.
  bool is_sole_owner() const { return impl_->ref_count() == 1 && storage()->ref_count() == 1; }

 private:
  struct Impl final : RefCounted {
    Impl(DType dtype, Layout&& layout, Ref<Storage>&& storage, ValueId id);

    Layout layout;
    Ref<Storage> storage;
    int64_t numel;
    ValueId id;
    DType dtype;
    bool row_major;
  };
  Ref<Impl> impl_;
};

using Tensors = SmallVector<Tensor, 4>;
using TensorSpan = std::span<const Tensor>;

}  // namespace sorus
