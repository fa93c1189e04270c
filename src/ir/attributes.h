#pragma once

// The constant arguments of primitives: all that a shape rule, a derivative and a kernel must agree on.

#include <memory>
#include <string>
#include <utility>

#include "base/dtype.h"
#include "tensor/layout.h"

namespace sorus {

/// Holds one of the structs below, or nothing. Cheap to copy.
class Attrs {
 public:
  Attrs() = default;
  template <class T>
  explicit Attrs(T value) : holder_(std::make_shared<const Holder<T>>(std::move(value))) {}

  template <class T>
  const T& as() const {
    return static_cast<const Holder<T>&>(*holder_).value;
  }
  bool operator==(const Attrs& other) const {
    return holder_ == other.holder_ || (holder_ && other.holder_ && holder_->equals(*other.holder_));
  }

 private:
  struct Base {
    virtual ~Base() = default;
    virtual bool equals(const Base& other) const = 0;
  };
  template <class T>
  struct Holder final : Base {
    explicit Holder(T&& given) : value(std::move(given)) {}
    bool equals(const Base& other) const override {
      return typeid(other) == typeid(*this) && static_cast<const Holder&>(other).value == value;
    }
    T value;
  };
  std::shared_ptr<const Base> holder_;
};

/// A dense row-major result.
struct ResultAttrs {
  DType dtype;
  Dims shape;
  bool operator==(const ResultAttrs&) const = default;
};

struct AxisAttrs {
  int64_t axis;
  bool operator==(const AxisAttrs&) const = default;
};

/// For slice, `shape` is the part's; for pad, which undoes it, the whole's, and `starts` is empty.
struct SliceAttrs {
  Dims starts;
  Dims steps;
  Dims shape;
  bool operator==(const SliceAttrs&) const = default;
};

/// How a new value meets the one that is there.
enum class Merge : uint8_t { Set, Add, Mul, Max, Min };

/// Where a window begins is an input of update_view and pad, so that a changing index never recompiles.
struct UpdateViewAttrs {
  Layout window;  // within the row-major elements
  Merge merge;
  bool operator==(const UpdateViewAttrs&) const = default;
};

struct ScatterAttrs {
  int64_t axis;
  Merge merge;
  bool operator==(const ScatterAttrs&) const = default;
};

/// The reduced axes stay, with size one.
struct ReduceAttrs {
  Dims axes;
  Merge merge;
  bool operator==(const ReduceAttrs&) const = default;
};

/// For scan and arg_reduce, which work along the last axis.
struct MergeAttrs {
  Merge merge;
  bool operator==(const MergeAttrs&) const = default;
};

/// The positions of the first `count` elements of the last axis, in stable order. NaN is the largest value.
struct SortAttrs {
  int64_t count;
  bool descending;
  bool operator==(const SortAttrs&) const = default;
};

struct MatmulAttrs {
  bool transpose_b;
  bool operator==(const MatmulAttrs&) const = default;
};

/// A window that slides over the spatial axes of (batch, channels, *spatial). Each member has one entry an axis.
struct Window {
  Dims input;
  Dims output;
  Dims kernel;
  Dims stride;
  Dims dilation;
  Dims before;
  Dims after;
  bool operator==(const Window&) const = default;
};

struct ConvAttrs {
  Window window;
  int64_t groups;
  bool operator==(const ConvAttrs&) const = default;
};

/// Statistics are taken over each group of channels and all spatial axes, and with `across_batch` the batch too.
struct NormalizeAttrs {
  int64_t groups;
  bool across_batch;
  double eps;
  bool operator==(const NormalizeAttrs&) const = default;
};

struct CrossEntropyAttrs {
  std::optional<int64_t> ignored;
  bool operator==(const CrossEntropyAttrs&) const = default;
};

struct AdamAttrs {
  double beta1;
  double beta2;
  double eps;
  bool nesterov;
  bool operator==(const AdamAttrs&) const = default;
};

struct CustomCallAttrs {
  struct Output {
    ResultAttrs result;
    int input = -1;  // if not negative, this output is that input, and no result is made for it
    bool operator==(const Output&) const = default;
  };
  std::string library;
  std::string symbol;
  SmallVector<Output, 1> outputs;
  bool operator==(const CustomCallAttrs&) const = default;
};

}  // namespace sorus
