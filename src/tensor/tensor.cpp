#include "tensor/tensor.h"

#include <cstring>

namespace sorus {

ValueId new_value_id() {
  // Threads take ids in blocks, which keeps a locked instruction off the path of every op.
  constexpr ValueId kBlock = 1 << 16;
  static std::atomic<ValueId> next_block{kBlock};
  thread_local ValueId next = 0;
  if (next % kBlock == 0) next = next_block.fetch_add(kBlock, std::memory_order_relaxed);
  return std::exchange(next, next + 2);
}

ValueId new_weight_id() { return new_value_id() | 1U; }

Tensor::Impl::Impl(DType dtype, Layout&& layout, Ref<Storage>&& storage, ValueId id)
    : layout(std::move(layout)),
      storage(std::move(storage)),
      numel(element_count(this->layout.shape)),
      id(id),
      dtype(dtype),
      row_major(this->layout.is_row_major()) {}

Tensor::Tensor(DType dtype, Layout layout, Ref<Storage> storage, ValueId id)
    : impl_(Ref<Impl>::make(dtype, std::move(layout), std::move(storage), id)) {}

Tensor Tensor::allocate(DType dtype, Layout layout, Allocator& allocator) {
  auto storage = Ref<Storage>::make(allocator, element_count(layout.shape) * size_of(dtype));
  return {dtype, std::move(layout), std::move(storage)};
}

Tensor Tensor::scalar(const Scalar& value, DType dtype) {
  Tensor result = allocate(dtype, {});
  value.store(dtype, result.data());
  return result;
}

Tensor Tensor::copy_of(DType dtype, const Dims& shape, const void* values) {
  Tensor result = empty(dtype, shape);
  if (result.numel() > 0) std::memcpy(result.data(), values, result.bytes());
  return result;
}

}  // namespace sorus
