#include "backend/cpu/kernels.h"
#include "backend/cpu/merge.h"
#include "backend/cpu/sparse.h"
#include "backend/cpu/strided.h"
#include "base/error.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

constexpr int64_t kOffsetsAtOnce = 1024;

int64_t checked_position(int64_t position, int64_t size) {
  if (position < -size || position >= size) {
    fail(ErrorKind::OutOfRange, "the index ", position, " is out of range for an axis of size ", size, ".");
  }
  return position < 0 ? position + size : position;
}

/// Adds the offsets that the elements [first, last) of `index` pick along one axis.
void add_offsets(int64_t* offsets, const Tensor& index, int64_t first, int64_t last, int64_t size, int64_t stride) {
  const RowWalk<1> walk({&index.layout()}, all_axes(index.rank()));
  const int64_t step = walk.steps()[0];
  walk.for_each_row(first, last, [&, size, stride, step](const RowWalk<1>::Offsets& at, int64_t length) {
    const int64_t* __restrict positions = index.data<int64_t>() + at[0];
    int64_t* __restrict to = std::exchange(offsets, offsets + length);
    if (step == 0) {
      const int64_t offset = checked_position(*positions, size) * stride;
      for (int64_t i = 0; i < length; ++i) to[i] += offset;
    } else {
      for (int64_t i = 0; i < length; ++i) to[i] += checked_position(positions[i * step], size) * stride;
    }
  });
}

/// Calls `use(offsets, first, count)` with the offsets that the positions [first, last) of the indices pick within
/// `layout`, a few at a time so that they stay in cache. Throws if one is out of range.
template <class Use>
void for_each_offsets(const Layout& layout, TensorSpan indices, int64_t axis, int64_t first, int64_t last,
                      const Use& use) {
  std::array<int64_t, kOffsetsAtOnce> offsets;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (; first < last; first += std::ssize(offsets)) {
    const int64_t count = std::min(std::ssize(offsets), last - first);
    std::fill_n(offsets.data(), count, 0);
    for (size_t i = 0; i < indices.size(); ++i) {
      add_offsets(offsets.data(), indices[i], first, first + count, layout.shape[axis + i], layout.strides[axis + i]);
    }
    use(offsets.data(), first, count);
  }
}

Tensor picked_offsets(const Layout& layout, TensorSpan indices, int64_t axis) {
  Tensor result = Tensor::empty(DType::Int64, {indices[0].numel()});
  parallel_for(result.numel(), std::ssize(indices), [&](int64_t first, int64_t last) {
    for_each_offsets(layout, indices, axis, first, last, [&](const int64_t* offsets, int64_t at, int64_t count) {
      std::copy_n(offsets, count, result.data<int64_t>() + at);
    });
  });
  return result;
}

void gather_single_elements(const Tensor& x, TensorSpan indices, const Tensor& out) {
  visit_size(x.dtype(), [&]<class T>() {
    parallel_for(out.numel(), 4, [&](int64_t first, int64_t last) {
      for_each_offsets(x.layout(), indices, 0, first, last, [&](const int64_t* offsets, int64_t at, int64_t count) {
        const T* from = x.data<T>();
        T* to = out.data<T>() + at;
        for (int64_t i = 0; i < count; ++i) to[i] = from[offsets[i]];
      });
    });
  });
}

/// Whether each position along the first axis of `index` holds one value, which no other position holds.
bool separates_rows(const Tensor& index) {
  for (int64_t axis = 1; axis < index.rank(); ++axis) {
    if (index.size(axis) > 1 && index.strides()[axis] != 0) return false;
  }
  int64_t previous = -1;
  for (int64_t row = 0; row < index.size(0); ++row) {
    const int64_t value = index.data<int64_t>()[row * index.strides()[0]];
    if (value <= std::exchange(previous, value)) return false;
  }
  return true;
}

/// How many equal parts of the indices are sure to pick different elements.
int64_t disjoint_rows(const Tensor& first_index) {
  return first_index.rank() > 1 && separates_rows(first_index) ? first_index.size(0) : 1;
}

/// Walks the updates from the last, so that one which was overwritten finds a zero.
void scatter_grad(const Call& call, TensorSpan outputs) {
  const TensorSpan indices = call.inputs.subspan(1);
  const int64_t rows = disjoint_rows(indices[0]);
  const int64_t length = indices[0].numel() / rows;
  copy_elements(call.inputs[0], outputs[0]);
  visit_size(outputs[0].dtype(), [&]<class T>() {
    const auto take = [&](const int64_t* offsets, int64_t at, int64_t count) {
      T* from = outputs[0].data<T>();
      T* to = outputs[1].data<T>() + at;
      for (int64_t i = count; i-- > 0;) to[i] = std::exchange(from[offsets[i]], T{});
    };
    parallel_for(rows, 4 * length, [&](int64_t first, int64_t last) {
      for (int64_t end = last * length; end > first * length; end -= kOffsetsAtOnce) {
        for_each_offsets(outputs[0].layout(), indices, 0, std::max(end - kOffsetsAtOnce, first * length), end, take);
      }
    });
  });
}

bool picks_single_elements(const Call& call) {
  return std::ssize(call.inputs) - 1 == call.inputs[0].rank() && call.inputs[1].numel() > 0;
}

/// It may fail half way, so `out` must not be anyone's old value.
void scatter_single_elements(Merge merge, TensorSpan indices, const Tensor& updates, const Tensor& out) {
  const int64_t rows = disjoint_rows(indices[0]);
  const int64_t length = indices[0].numel() / rows;
  const int64_t step = updates.numel() == 1 ? 0 : 1;
  visit_merge<Merge::Set, Merge::Add>(merge, out.dtype(), [&]<Merge How, class T>() {
    const auto merge_at = [&](const int64_t* offsets, int64_t at, int64_t count) {
      const T* from = updates.data<T>() + at * step;
      T* to = out.data<T>();
      for (int64_t i = 0; i < count; ++i) to[offsets[i]] = merged<How>(to[offsets[i]], from[i * step]);
    };
    parallel_for(rows, 4 * length, [&](int64_t first, int64_t last) {
      for_each_offsets(out.layout(), indices, 0, first * length, last * length, merge_at);
    });
  });
}

Layout axes_of(const Layout& layout, size_t first, size_t last) {
  return {subrange(layout.shape, first, last), subrange(layout.strides, first, last)};
}

void gather(const Call& call, TensorSpan outputs) {
  const Tensor& x = call.inputs[0];
  const TensorSpan indices = call.inputs.subspan(1);
  const int64_t axis = call.attrs.as<AxisAttrs>().axis;
  if (std::ssize(indices) == x.rank()) return gather_single_elements(x, indices, outputs[0]);
  const Tensor offsets = picked_offsets(x.layout(), indices, axis);
  const int64_t* picks = offsets.data<int64_t>();

  // The walk over the leading axes gets a last one, whose stride of zero leaves room for the picked offsets.
  Layout leading = axes_of(x.layout(), 0, axis);
  RowWalk<1> outer({&leading}, all_axes(axis));
  outer.axes.push_back({offsets.numel(), {0}});
  const Layout trailing = axes_of(x.layout(), axis + indices.size(), x.rank());
  const RowWalk<1> inner({&trailing}, all_axes(trailing.rank()));
  const int64_t run = element_count(trailing.shape);

  visit_size(x.dtype(), [&]<class T>() {
    parallel_for(outputs[0].numel() / run, run, [&](int64_t first, int64_t last) {
      T* out = outputs[0].data<T>() + first * run;
      const int64_t* pick = picks + first % offsets.numel();
      outer.for_each_row(first, last, [&](const RowWalk<1>::Offsets& at, int64_t count) {
        const T* from = x.data<T>() + at[0];
        if (run == 1) {
          for (int64_t i = 0; i < count; ++i) *out++ = from[pick[i]];
        } else if (inner.axes.size() == 1) {
          for (int64_t i = 0; i < count; ++i, out += run) copy_row(out, 1, from + pick[i], inner.steps()[0], run);
        } else {
          for (int64_t i = 0; i < count; ++i) {
            inner.for_each_row(0, run, [&](const RowWalk<1>::Offsets& within, int64_t length) {
              copy_row(std::exchange(out, out + length), 1, from + pick[i] + within[0], inner.steps()[0], length);
            });
          }
        }
        pick = picks;
      });
    });
  });
}

void scatter(const Call& call, TensorSpan outputs) {
  const auto& attrs = call.attrs.as<ScatterAttrs>();
  const Tensor& out = outputs[0];
  const TensorSpan indices = call.inputs.subspan(2);
  const bool is_in_place = out.data() == call.inputs[0].data();
  const bool is_common = attrs.merge == Merge::Set || attrs.merge == Merge::Add;
  if (std::ssize(indices) == out.rank() && is_common && !is_in_place && indices[0].numel() > 0) {
    const Tensor& given = call.inputs[1];
    const bool is_constant = std::ranges::all_of(given.strides(), [](int64_t stride) { return stride == 0; });
    start_from(call.inputs[0], out);
    return scatter_single_elements(
        attrs.merge, indices, is_constant ? given.with_layout({{}, {}, given.layout().offset}) : row_major(given), out);
  }
  const Tensor offsets = picked_offsets(Layout::row_major(out.shape()), indices, attrs.axis);
  const Tensor updates = row_major(call.inputs[1]);
  start_from(call.inputs[0], out);

  const int64_t outer = product(out.shape(), 0, attrs.axis);
  const int64_t run = product(out.shape(), attrs.axis + indices.size(), out.rank());
  const int64_t count = offsets.numel();
  const int64_t* picks = offsets.data<int64_t>();
  // Threads take different leading positions or different columns, so that updates arrive in order.
  constexpr int64_t kColumns = 128;
  const int64_t blocks = ceil_div(run, kColumns);
  const auto merge_all = [&]<Merge How, class T>() {
    parallel_for(outer * blocks, count * std::min(run, kColumns), [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        const int64_t column = task % blocks * kColumns;
        const int64_t width = std::min(kColumns, run - column);
        T* base = out.data<T>() + task / blocks * (out.numel() / outer) + column;
        const T* __restrict from = updates.data<T>() + task / blocks * count * run + column;
        if (run == 1) {
          for (int64_t i = 0, end = count; i < end; ++i) base[picks[i]] = merged<How>(base[picks[i]], from[i]);
          continue;
        }
        for (int64_t i = 0; i < count; ++i, from += run) {
          T* __restrict to = base + picks[i];
          for (int64_t j = 0; j < width; ++j) to[j] = merged<How>(to[j], from[j]);
        }
      }
    });
  };
  visit_merge<Merge::Set, Merge::Add, Merge::Mul, Merge::Max, Merge::Min>(attrs.merge, out.dtype(), merge_all);
}

void nonzero(const Call& call, TensorSpan outputs) {
  const Tensor mask = row_major(call.inputs[0]);
  const uint8_t* flags = mask.data<uint8_t>();
  auto* out = outputs[0].data<int64_t>();
  const int64_t length = mask.size(-1);
  const Dims rows = subrange(mask.shape(), 0, mask.rank() - 1);
  Dims row(rows.size(), 0);
  std::array<int64_t, 512> found{};
  do {
    for (int64_t start = 0; start < length; start += std::ssize(found)) {
      int64_t count = 0;
      for (int64_t i = start, end = std::min(start + std::ssize(found), length); i < end; ++i) {
        found[count] = i;  // kept only if the count moves on, since a branch here could not be predicted
        count += static_cast<int64_t>(flags[i] != 0);
      }
      for (int64_t i = 0; i < count; ++i) {
        for (const int64_t coordinate : row) *out++ = coordinate;
        *out++ = found[i];
      }
    }
    flags += length;
  } while (next_position(row, rows));
}

}  // namespace

void add_gather_kernels(KernelTable& table) {
  table["gather"] = {gather};
  table["scatter"] = {scatter};
  table["scatter_grad"] = {scatter_grad, picks_single_elements};
  table["nonzero"] = {nonzero};
  table["sparse_matmul"] = {sparse_matmul};
}

}  // namespace sorus::cpu
