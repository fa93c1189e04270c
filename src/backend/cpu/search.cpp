#include "backend/cpu/kernels.h"
#include "backend/cpu/ordered.h"
#include "base/error.h"
#include "ir/search_attributes.h"

namespace sorus::cpu {
namespace {

/// Bisects for several values in step and without branches, so that their cache misses overlap.
template <bool AfterEquals, class T>
void bisect(int64_t* __restrict out, const T* values, int64_t count, const T* sorted, int64_t length) {
  std::fill_n(out, count, 0);
  while (length > 0) {
    const int64_t step = (length + 1) / 2;
    for (int64_t i = 0; i < count; ++i) {
      const T probe = sorted[out[i] + step - 1];
      const T value = values[i];
      // NaN is the largest value, and equals itself.
      const int passes =
          AfterEquals ? int{probe <= value} | int{value != value} : int{!(probe >= value)} & int{probe == probe};
      out[i] += step & -int64_t{passes};
    }
    length -= step;
  }
}

void search_sorted(const Call& call, TensorSpan outputs) {
  constexpr int64_t kInStep = 64;
  const Tensor sorted = row_major(call.inputs[0]);
  const Tensor values = row_major(call.inputs[1]);
  const int64_t length = sorted.size(-1);
  const int64_t per_row = sorted.rank() == 1 ? values.numel() : values.size(-1);
  visit_ordered(values.dtype(), [&]<class T>() {
    const auto search = call.attrs.as<SearchAttrs>().after_equals ? bisect<true, T> : bisect<false, T>;
    parallel_for(values.numel(), 16, [&](int64_t first, int64_t last) {
      while (first < last) {
        const int64_t count = std::min({kInStep, last - first, per_row - first % per_row});
        search(outputs[0].data<int64_t>() + first, values.data<T>() + first, count,
               sorted.data<T>() + first / per_row * length, length);
        first += count;
      }
    });
  });
}

Tensor sort_keys(const Tensor& values) {
  const Tensor x = row_major(values);
  Tensor keys = Tensor::empty(DType::UInt64, x.shape());
  visit_ordered(x.dtype(), [&]<class T>() {
    parallel_for(x.numel(), 1, [&](int64_t first, int64_t last) {
      std::transform(x.data<T>() + first, x.data<T>() + last, keys.data<uint64_t>() + first,
                     [](T value) { return sort_key(value); });
    });
  });
  return keys;
}

/// The key that sorting would put at `place`, and how many equal keys would come before it. Narrows the range of
/// the keys by a factor of 256 in each pass.
std::pair<uint64_t, int64_t> select_key(const uint64_t* keys, int64_t length, int64_t place) {
  std::vector<uint64_t> kept(keys, keys + length);
  while (true) {
    uint64_t lowest = kept[0];
    uint64_t highest = kept[0];
    for (const uint64_t key : kept) {
      lowest = std::min(lowest, key);
      highest = std::max(highest, key);
    }
    if (lowest == highest) return {lowest, place};
    const int dropped = std::max(static_cast<int>(std::bit_width(highest - lowest)) - 8, 0);
    std::array<int64_t, 256> counts{};
    for (const uint64_t key : kept) ++counts[(key - lowest) >> dropped];
    uint64_t digit = 0;
    while (place >= counts[digit]) place -= counts[digit++];
    size_t count = 0;
    for (const uint64_t key : kept) {
      kept[count] = key;
      count += static_cast<size_t>((key - lowest) >> dropped == digit);
    }
    kept.resize(count);
  }
}

void order_statistic(const Call& call, TensorSpan outputs) {
  const Tensor places = row_major(call.inputs[1]);
  const auto find = [&](int64_t* out, const uint64_t* keys, int64_t length) {
    const int64_t place = places.data<int64_t>()[out - outputs[0].data<int64_t>()];
    if (place < 0 || place >= length) {
      fail(ErrorKind::OutOfRange, "the place ", place, " is out of range for an axis of size ", length, ".");
    }
    auto [key, equals_before] = select_key(keys, length, place);
    int64_t position = 0;
    while (keys[position] != key || equals_before-- > 0) ++position;
    *out = position;
  };
  for_each_last_axis<int64_t, uint64_t>(outputs[0], sort_keys(call.inputs[0]), find);
}

void running_extreme(const Call& call, TensorSpan outputs) {
  const bool largest = call.attrs.as<MergeAttrs>().merge == Merge::Max;
  visit_ordered(call.inputs[0].dtype(), [&]<class T>() {
    for_each_last_axis<int64_t, T>(outputs[0], call.inputs[0], [&](int64_t* out, const T* x, int64_t length) {
      int64_t best = 0;
      T value = x[0];
      for (int64_t i = 0; i < length; ++i) {
        if (x[i] != x[i] || (largest ? x[i] >= value : x[i] <= value)) value = x[best = i];
        out[i] = best;
      }
    });
  });
}

template <class T>
void count_in_bins(const Tensor& x, const Tensor& range, const Tensor& out) {
  const auto low = static_cast<T>(range.data<double>()[0]);
  const auto high = static_cast<T>(range.data<double>()[1]);
  const int64_t bins = out.numel();
  auto* counts = out.data<int64_t>();
  std::fill_n(counts, bins, 0);
  const auto last = static_cast<double>(bins - 1);
  for (const T value : std::span(x.data<T>(), x.numel())) {
    if (!(value >= low && value <= high)) continue;
    const double place = (double{value} - low) * static_cast<double>(bins) / (double{high} - low);
    ++counts[place < last ? static_cast<int64_t>(place) : bins - 1];
  }
}

void histogram(const Call& call, TensorSpan outputs) {
  const auto count = call.inputs[0].dtype() == DType::Float32 ? count_in_bins<float> : count_in_bins<double>;
  count(row_major(call.inputs[0]), row_major(call.inputs[1]), outputs[0]);
}

}  // namespace

void add_search_kernels(KernelTable& table) {
  table["search_sorted"] = {search_sorted};
  table["histogram"] = {histogram};
  table["order_statistic"] = {order_statistic};
  table["running_extreme"] = {running_extreme};
}

}  // namespace sorus::cpu
