#include <cmath>
#include <numeric>

#include "backend/cpu/kernels.h"
#include "backend/cpu/merge.h"
#include "backend/cpu/ordered.h"

namespace sorus::cpu {
namespace {

template <class T>
using Running = std::conditional_t<std::is_same_v<T, float>, double, T>;

void scan(const Call& call, TensorSpan outputs) {
  visit_merge<Merge::Add, Merge::Mul>(call.attrs.as<MergeAttrs>().merge, outputs[0].dtype(), [&]<Merge How, class T>() {
    for_each_last_axis<T, T>(outputs[0], call.inputs[0], [](T* out, const T* x, int64_t length) {
      Running<T> value = out[0] = x[0];
      for (int64_t i = 1; i < length; ++i) out[i] = static_cast<T>(value = merged<How, Running<T>>(value, x[i]));
    });
  });
}

void product_of_others(const Call& call, TensorSpan outputs) {
  for_each_last_axis<float, float>(outputs[0], call.inputs[0], [](float* out, const float* x, int64_t length) {
    double before = 1;
    for (int64_t i = 0; i < length; before *= x[i++]) out[i] = static_cast<float>(before);
    double after = 1;
    for (int64_t i = length - 1; i >= 0; after *= x[i--]) out[i] = static_cast<float>(out[i] * after);
  });
}

void carry_back(const Call& call, TensorSpan outputs) {
  const Tensor factors = row_major(call.inputs[1]);
  visit_dtype(outputs[0].dtype(), [&]<class T>() {
    if constexpr (std::is_floating_point_v<T> || kIsComplex<T>) {
      for_each_last_axis<T, T>(outputs[0], call.inputs[0], [&](T* out, const T* terms, int64_t length) {
        const T* factor = factors.data<T>() + (out - outputs[0].data<T>());
        Running<T> sum = out[length - 1] = terms[length - 1];
        for (int64_t i = length - 1; i-- > 0;) out[i] = static_cast<T>(sum = terms[i] + factor[i] * sum);
      });
    }
  });
}

/// Keeps the sum relative to the largest element so far.
template <class T>
void logcumsumexp_row(T* out, const T* x, int64_t length) {
  T largest = x[0];
  double sum = 0;
  for (int64_t i = 0; i < length; ++i) {
    if (x[i] > largest) {
      sum = sum * std::exp(static_cast<double>(largest) - x[i]) + 1;
      largest = x[i];
    } else {
      sum += x[i] == largest ? 1 : std::exp(x[i] - largest);
    }
    // Near one, rounding the sum would lose the small terms.
    out[i] = largest + (sum < 2 ? std::log1p(static_cast<T>(sum - 1)) : std::log(static_cast<T>(sum)));
  }
}

void logcumsumexp(const Call& call, TensorSpan outputs) {
  if (outputs[0].dtype() == DType::Float32) {
    for_each_last_axis<float, float>(outputs[0], call.inputs[0], logcumsumexp_row<float>);
  } else {
    for_each_last_axis<double, double>(outputs[0], call.inputs[0], logcumsumexp_row<double>);
  }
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

struct Ranked {
  uint64_t key;
  int64_t position;
  bool operator<(const Ranked& other) const { return key != other.key ? key < other.key : position < other.position; }
};

/// A stable sort, a few bits at a time, of only those bits in which keys differ. Gives the half that has the result.
const Ranked* radix_sort(Ranked* ranked, Ranked* spare, int64_t length) {
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  for (int64_t i = 0; i < length; ++i) {
    lowest = std::min(lowest, ranked[i].key);
    highest = std::max(highest, ranked[i].key);
  }
  const auto bits = static_cast<int64_t>(std::bit_width(highest - lowest));
  const int64_t width = length < 8192 ? 8 : 11;
  std::vector<int64_t> starts(size_t{1} << width);
  const uint64_t mask = starts.size() - 1;
  for (int64_t done = 0; done < bits; done += width) {
    const auto digit = [=](const Ranked& entry) { return ((entry.key - lowest) >> done) & mask; };
    std::fill(starts.begin(), starts.end(), 0);
    for (int64_t i = 0; i < length; ++i) ++starts[digit(ranked[i])];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
    for (int64_t i = 0; i < length; ++i) spare[starts[digit(ranked[i])]++] = ranked[i];
    std::swap(ranked, spare);
  }
  return ranked;
}

/// `ranked` has room for twice the length.
void write_first(Ranked* ranked, int64_t length, int64_t count, int64_t* out) {
  const Ranked* sorted = ranked;
  if (count * 32 < length) {
    std::partial_sort(ranked, ranked + count, ranked + length);
  } else if (length < 64) {
    std::sort(ranked, ranked + length);
  } else {
    sorted = radix_sort(ranked, ranked + length, length);
  }
  std::transform(sorted, sorted + count, out, [](const Ranked& entry) { return entry.position; });
}

void sort(const Call& call, TensorSpan outputs) {
  const auto& attrs = call.attrs.as<SortAttrs>();
  const uint64_t flip = attrs.descending ? UINT64_MAX : 0;
  visit_ordered(call.inputs[0].dtype(), [&]<class T>() {
    for_each_last_axis<int64_t, T>(outputs[0], call.inputs[0], [&](int64_t* out, const T* x, int64_t length) {
      const Storage room(host_allocator(), 2 * length * sizeof(Ranked));
      auto* ranked = static_cast<Ranked*>(room.data());
      for (int64_t i = 0; i < length; ++i) ranked[i] = {sort_key(x[i]) ^ flip, i};
      write_first(ranked, length, attrs.count, out);
    });
  });
}

}  // namespace

void add_axis_kernels(KernelTable& table) {
  table["product_of_others"] = {product_of_others, accepts_float32};
  table["scan"] = {scan};
  table["carry_back"] = {carry_back};
  table["logcumsumexp"] = {logcumsumexp};
  table["arg_reduce"] = {arg_reduce};
  table["sort"] = {sort};
}

}  // namespace sorus::cpu
