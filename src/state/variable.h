#pragma once

#include "dispatch/segment.h"
#include "dispatch/tape.h"
#include "ops/views.h"

namespace sorus {

/// A place that holds a tensor and can be written to: what Python calls a Tensor.
///
/// A write gives the variable a new value. It reuses the old value's memory only if no one else holds that value,
/// so a tape that still needs it is never disturbed. A view keeps its parent and the step that made it: a write to
/// it becomes a write to the base, after which every view of that base derives its value again.
///
/// Variables have no lock. Under Python's, other threads run only during a kernel, which never borrows `value_`.
class Variable final : public RefCounted, private WriteTarget {
 public:
  static Ref<Variable> make(Tensor value);
  /// A leaf: all its values have one id, so a tape that watches it misses no use, and no gradient leaves it.
  /// It takes the id of the weight that it `replaces`, if any, whose views keep the old values.
  static Ref<Variable> make_weight(Tensor value, const Ref<Variable>& replaces = {});
  /// A variable that lives in `memory`, row-major host memory that others may read and write.
  static Ref<Variable> adopt(Tensor memory);

  explicit Variable(Tensor value) : value_(std::move(value)) {}
  ~Variable();

  Tensor value() { return value_ ? value_ : derive(); }
  Ref<Variable> view(ops::ViewStep step);
  bool is_view() const { return static_cast<bool>(parent_); }
  /// The variable that this is a view of, at any remove, or else itself.
  Variable& base();
  /// Changes with every write to this variable, its base, or another view of that base.
  uint64_t version();
  /// Where the elements lie within the base, were that row-major. Empty if strides cannot say.
  std::optional<Layout> window();

  /// Broadcasts and casts `value`.
  void assign(Tensor value);

  struct Lease {
    Tensor value;
    bool may_overwrite;
  };
  /// The value, for an op whose result will be assigned straight back.
  Lease lease();

  /// Row-major host memory for outsiders to read and write: the variable's own, or for a view a copy.
  Tensor expose();

 private:
  /// The views from the base's child down to this one.
  SmallVector<Variable*, 4> lineage();
  Tensor derive();
  void forget_views();
  void store(Tensor value);
  void restore(Tensor earlier) override;
  void write_through(const Tensor& value);

  Tensor value_;  // undefined in a view whose base was written since
  ValueId weight_id_ = 0;
  uint64_t version_ = 0;

  struct Origin {
    ops::ViewStep step;
    TapeStack::Levels levels;  // the tapes that saw the view made are those that see it derived again
  };
  Ref<Variable> parent_;
  Origin origin_{};
  Variable* first_child_ = nullptr;
  Variable* next_sibling_ = nullptr;
  Variable* previous_sibling_ = nullptr;
};

}  // namespace sorus
