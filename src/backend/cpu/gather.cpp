#include "backend/cpu/kernels.h"
#include "backend/cpu/merge.h"
#include "backend/cpu/strided.h"
#include "base/error.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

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

/// The offset that each position of the indices picks within `layout`. Throws if one is out of range.
Tensor picked_offsets(const Layout& layout, TensorSpan indices, int64_t axis) {
  constexpr int64_t kCached = 2048;
  Tensor result = Tensor::empty(DType::Int64, {indices[0].numel()});
  parallel_for(result.numel(), std::ssize(indices), [&](int64_t first, int64_t last) {
    for (; first < last; first += kCached) {
      const int64_t end = std::min(first + kCached, last);
      int64_t* offsets = result.data<int64_t>() + first;
      std::fill_n(offsets, end - first, 0);
      for (size_t i = 0; i < indices.size(); ++i) {
        add_offsets(offsets, indices[i], first, end, layout.shape[axis + i], layout.strides[axis + i]);
      }
    }
  });
  return result;
}

Layout axes_of(const Layout& layout, size_t first, size_t last) {
  return {subrange(layout.shape, first, last), subrange(layout.strides, first, last)};
}

void gather(const Call& call, TensorSpan outputs) {
  const Tensor& x = call.inputs[0];
  const TensorSpan indices = call.inputs.subspan(1);
  const int64_t axis = call.attrs.as<AxisAttrs>().axis;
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
  table["nonzero"] = {nonzero};
}

}  // namespace sorus::cpu
