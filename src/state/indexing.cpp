#include "state/indexing.h"

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/movement.h"

namespace sorus {
namespace {

bool is_mask(const IndexItem& item) {
  const auto* tensor = std::get_if<Tensor>(&item);
  return tensor != nullptr && tensor->dtype() == DType::Bool;
}

int64_t axes_consumed(const IndexItem& item) {
  if (is_mask(item)) return std::get<Tensor>(item).rank();
  return std::holds_alternative<Ellipsis>(item) || std::holds_alternative<NewAxis>(item) ? 0 : 1;
}

/// Splits an index into a view, and tensors that then gather from neighbouring axes of that view.
class Selection {
 public:
  Selection(const Dims& shape, const Index& index)
      : shape_(shape), slice_{Dims(shape.size(), 0), Dims(shape.size(), 1), shape} {
    int64_t consumed = 0;
    int ellipses = 0;
    for (const IndexItem& item : index) {
      consumed += axes_consumed(item);
      ellipses += std::holds_alternative<Ellipsis>(item) ? 1 : 0;
      advanced_ = advanced_ || std::holds_alternative<Tensor>(item);
    }
    if (consumed > std::ssize(shape)) {
      fail(ErrorKind::Index, "there are too many indices: ", consumed, " for a tensor of shape ", shape, ".");
    }
    if (ellipses > 1) fail(ErrorKind::Index, "an index can hold only one '...', but got ", ellipses, ".");
    unnamed_axes_ = shape.size() - consumed;

    bool after_gap = false;
    for (const IndexItem& item : index) {
      const size_t before = indices_.size();
      std::visit([&](const auto& choice) { add(choice); }, item);
      adjacent_ = adjacent_ && !(after_gap && indices_.size() > before);
      after_gap = before > 0 && indices_.size() == before;
    }
    keep_axes(shape.size() - axis_);
    check_indices_broadcast();
  }

  const Tensors& indices() const { return indices_; }
  /// Tensors that other items separate put their axes first.
  int64_t gather_axis() const { return adjacent_ ? indexed_axes_[0] : 0; }

  Ref<Variable> view_of(Ref<Variable> x) const {
    if (slice_.shape != shape_ || slice_.steps != Dims(shape_.size(), 1)) x = x->view(ops::slice_step(slice_));
    if (view_shape_ != slice_.shape) x = x->view(ops::reshape_step(slice_.shape, view_shape_));
    if (adjacent_) return x;
    Dims order = indexed_axes_;
    for (const int64_t axis : all_axes(view_shape_.size())) {
      if (!contains(indexed_axes_, axis)) order.push_back(axis);
    }
    return x->view(ops::permute_step(view_shape_, order));
  }

 private:
  void keep_axes(size_t count) {
    for (; count > 0; --count) view_shape_.push_back(shape_[axis_++]);
  }

  void index_next_axis(Tensor index) {
    indexed_axes_.push_back(std::ssize(view_shape_));
    indices_.push_back(std::move(index));
  }

  void add(Ellipsis /*item*/) { keep_axes(unnamed_axes_); }

  void add(NewAxis /*item*/) { view_shape_.push_back(1); }

  void add(int64_t position) {
    const int64_t size = shape_[axis_];
    if (position < -size || position >= size) {
      fail(ErrorKind::Index, "the index ", position, " is out of range for axis ", axis_, " of the shape ", shape_,
           ".");
    }
    if (advanced_) {
      add(Tensor::scalar(position, DType::Int64));
      return;
    }
    slice_.starts[axis_] = position < 0 ? position + size : position;
    slice_.shape[axis_++] = 1;
  }

  void add(const Slice& slice) {
    if (slice.step == 0) fail(ErrorKind::Value, "the step of a slice cannot be 0.");
    const int64_t size = shape_[axis_];
    const int64_t step = std::clamp(slice.step, -size - 1, size + 1);
    const int64_t lowest = step > 0 ? 0 : -1;
    const int64_t highest = lowest + size;
    const auto bound = [&](std::optional<int64_t> given, int64_t absent) {
      return given ? std::clamp(*given < 0 ? *given + size : *given, lowest, highest) : absent;
    };
    const int64_t start = bound(slice.start, step > 0 ? lowest : highest);
    const int64_t stop = bound(slice.stop, step > 0 ? highest : lowest);
    const int64_t length = ceil_div(std::max<int64_t>(step > 0 ? stop - start : start - stop, 0), std::abs(step));
    slice_.starts[axis_] = start;
    slice_.steps[axis_] = step;
    slice_.shape[axis_++] = length;
    view_shape_.push_back(length);
  }

  void add(const Tensor& index) {
    if (index.dtype() == DType::Bool) {
      add_mask(index);
    } else if (is_integer(index.dtype())) {
      index_next_axis(index);
      keep_axes(1);
    } else {
      fail(ErrorKind::Index, "an index must hold integers or bools, but got ", index.dtype(), ".");
    }
  }

  void add_mask(const Tensor& mask) {
    if (mask.shape() != subrange(shape_, axis_, axis_ + mask.rank())) {
      fail(ErrorKind::IndexMismatch, "a mask of shape ", mask.shape(), " does not match the shape ", shape_,
           " from axis ", axis_, " on.");
    }
    const Tensor positions = ops::nonzero(mask.rank() == 0 ? ops::reshape(mask, {1}) : mask);
    for (int64_t column = 0; column < positions.size(1); ++column) {
      index_next_axis(ops::reshape(ops::narrow(positions, 1, column, 1), {positions.size(0)}));
      view_shape_.push_back(mask.rank() == 0 ? 1 : shape_[axis_++]);
    }
  }

  void check_indices_broadcast() const {
    try {
      Dims common;
      for (const Tensor& index : indices_) common = broadcast_shapes(common, index.shape());
    } catch (const Error& error) {
      fail(ErrorKind::IndexMismatch, "among the indices, ", error.detail());
    }
  }

  Dims shape_;
  SliceAttrs slice_;
  Dims view_shape_;
  Tensors indices_;
  Dims indexed_axes_;
  size_t axis_ = 0;
  size_t unnamed_axes_ = 0;
  bool advanced_ = false;
  bool adjacent_ = true;
};

Tensor without_leading_ones(const Tensor& value) {
  int64_t first = 0;
  while (first < value.rank() && value.size(first) == 1) ++first;
  return ops::reshape(value, subrange(value.shape(), first, value.rank()));
}

}  // namespace

Ref<Variable> get_item(const Ref<Variable>& x, const Index& index) {
  const Selection selection(x->value().shape(), index);
  Ref<Variable> view = selection.view_of(x);
  if (selection.indices().empty()) return view;
  return Variable::make(ops::gather(view->value(), selection.indices(), selection.gather_axis()));
}

void set_item(const Ref<Variable>& x, const Index& index, Tensor value) {
  value = ops::cast(without_leading_ones(value), x->value().dtype());
  if (index.size() == 1 && is_mask(index[0]) && value.rank() == 0 &&
      std::get<Tensor>(index[0]).shape() == x->value().shape()) {
    x->assign(ops::select(std::get<Tensor>(index[0]), value, x->value()));  // needs no count of the mask
    return;
  }
  const Selection selection(x->value().shape(), index);
  const Ref<Variable> view = selection.view_of(x);
  if (selection.indices().empty()) {
    view->assign(std::move(value));
    return;
  }
  if (value.storage() == view->value().storage()) value = ops::copy(value);
  const Variable::Lease old = view->lease();
  view->assign(
      ops::scatter(old.value, selection.indices(), value, selection.gather_axis(), Merge::Set, old.may_overwrite));
}

}  // namespace sorus
