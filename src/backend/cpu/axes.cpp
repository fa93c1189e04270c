#include <vector>

#include "backend/cpu/kernels.h"
#include "backend/cpu/merge.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

/// Calls `visit(output row, input row, length)` for each row along the last axis.
template <class Out, class In, class Visit>
void for_each_last_axis(const Tensor& output, const Tensor& input, const Visit& visit) {
  const Tensor x = row_major(input);
  const int64_t length = x.size(-1);
  parallel_for(x.numel() / length, length * 4, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      visit(output.data<Out>() + row * output.size(-1), x.data<In>() + row * length, length);
    }
  });
}

void scan(const Call& call, TensorSpan outputs) {
  visit_merge<Merge::Add, Merge::Mul>(call.attrs.as<MergeAttrs>().merge, outputs[0].dtype(), [&]<Merge How, class T>() {
    using Running = std::conditional_t<std::is_same_v<T, float>, double, T>;
    for_each_last_axis<T, T>(outputs[0], call.inputs[0], [](T* out, const T* x, int64_t length) {
      Running value = out[0] = x[0];
      for (int64_t i = 1; i < length; ++i) out[i] = static_cast<T>(value = merged<How, Running>(value, x[i]));
    });
  });
}

template <class Visitor>
void visit_ordered(DType dtype, const Visitor& visitor) {
  visit_dtype(dtype, [&]<class T>() {
    if constexpr (std::is_arithmetic_v<T>) visitor.template operator()<T>();
  });
}

void arg_reduce(const Call& call, TensorSpan outputs) {
  const bool largest = call.attrs.as<MergeAttrs>().merge == Merge::Max;
  visit_ordered(call.inputs[0].dtype(), [&]<class T>() {
    for_each_last_axis<int64_t, T>(outputs[0], call.inputs[0], [&](int64_t* out, const T* x, int64_t length) {
      int64_t best = 0;
      T value = x[0];
      for (int64_t i = 1; i < length && value == value; ++i) {
        if (!(largest ? x[i] <= value : x[i] >= value)) value = x[best = i];
      }
      *out = best;
    });
  });
}

/// An unsigned number that sorts as the value does, with NaN last.
template <class T>
uint64_t sort_key(T value) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    if (value != value) return UINT64_MAX;
    const auto bits = std::bit_cast<uint64_t>(static_cast<double>(value) + 0.0);  // the sum turns -0 into 0
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  } else {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? kSign : 0);
  }
}

using Ranked = std::vector<std::pair<uint64_t, int64_t>>;

void write_first(Ranked& ranked, int64_t count, int64_t* out) {
  const auto middle = ranked.begin() + count;
  std::nth_element(ranked.begin(), middle, ranked.end());
  std::sort(ranked.begin(), middle);
  std::transform(ranked.begin(), middle, out, [](const auto& entry) { return entry.second; });
}

void sort(const Call& call, TensorSpan outputs) {
  const auto& attrs = call.attrs.as<SortAttrs>();
  const uint64_t flip = attrs.descending ? UINT64_MAX : 0;
  visit_ordered(call.inputs[0].dtype(), [&]<class T>() {
    for_each_last_axis<int64_t, T>(outputs[0], call.inputs[0], [&](int64_t* out, const T* x, int64_t length) {
      Ranked ranked(length);
      for (int64_t i = 0; i < length; ++i) ranked[i] = {sort_key(x[i]) ^ flip, i};
      write_first(ranked, attrs.count, out);
    });
  });
}

}  // namespace

void add_axis_kernels(KernelTable& table) {
  table["scan"] = {scan};
  table["arg_reduce"] = {arg_reduce};
  table["sort"] = {sort};
}

}  // namespace sorus::cpu
