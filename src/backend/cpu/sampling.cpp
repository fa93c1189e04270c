#include <cmath>
#include <vector>

#include "backend/cpu/kernels.h"
#include "backend/cpu/pixels.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"
#include "ir/image_attributes.h"

namespace sorus::cpu {
namespace {

/// A sparse matrix: the taps that make each element of the result.
template <class T>
struct Rows {
  std::vector<Tap<T>> taps;
  std::vector<int64_t> starts;
};

template <class T>
Rows<T> rows_of(const Call& call, bool transposed) {
  const auto [axis, size] = call.attrs.as<BlendAttrs>();
  const Tensor pixels = row_major(call.inputs[1]);
  const Tensor weights = row_major(call.inputs[2]);
  const int64_t last = (transposed ? size : call.inputs[0].size(axis)) - 1;
  const auto for_each_entry = [&](const auto& visit) {
    const int64_t* pixel = pixels.data<int64_t>();
    const T* weight = weights.data<T>();
    for (int64_t row = 0; row < pixels.size(0); ++row) {
      for (int64_t k = 0; k < pixels.size(1); ++k, ++pixel, ++weight) {
        const int64_t column = std::clamp<int64_t>(*pixel, 0, last);
        if (*weight != 0) visit(transposed ? column : row, Tap<T>{transposed ? row : column, *weight});
      }
    }
  };
  Rows<T> rows{{}, std::vector<int64_t>(size + 2, 0)};
  for_each_entry([&](int64_t row, Tap<T> /*tap*/) { ++rows.starts[row + 2]; });
  for (int64_t row = 0; row < size; ++row) rows.starts[row + 2] += rows.starts[row + 1];
  rows.taps.resize(rows.starts.back());
  for_each_entry([&](int64_t row, Tap<T> tap) { rows.taps[rows.starts[row + 1]++] = tap; });
  return rows;
}

/// One element of each of `Count` runs at once, so that a tap is loaded once for all, and the sums overlap in time.
template <int Count, class T>
void blend_runs(T* out, int64_t out_step, const T* in, int64_t in_step, int64_t inner, const Rows<T>& rows) {
  const int64_t size = std::ssize(rows.starts) - 2;
  for (int64_t i = 0; i < size; ++i) {
    std::array<T, Count> sums{};
    for (int64_t k = rows.starts[i]; k < rows.starts[i + 1]; ++k) {
      const T* from = in + rows.taps[k].pixel * inner;
      for (int j = 0; j < Count; ++j) sums[j] += rows.taps[k].weight * from[j * in_step];
    }
    for (int j = 0; j < Count; ++j) out[i * inner + j * out_step] = sums[j];
  }
}

template <class T>
void apply_rows(const Tensor& x, int64_t axis, const Rows<T>& rows, const Tensor& result) {
  constexpr int kRuns = 8;
  const int64_t outer = product(x.shape(), 0, axis);
  const int64_t inner = product(x.shape(), axis + 1, x.rank());
  const int64_t size = result.size(axis);
  const int64_t in_step = x.size(axis) * inner;
  const int64_t work = std::ssize(rows.taps) + size;
  const T* in = x.data<T>();
  T* out = result.data<T>();
  if (inner < kRuns) {
    return parallel_for(ceil_div(outer, kRuns), work * inner * kRuns, [&](int64_t first, int64_t last) {
      for (int64_t run = first * kRuns; run < std::min(last * kRuns, outer);) {
        const bool is_full = run + kRuns <= outer;
        for (int64_t c = 0; c < inner; ++c) {
          (is_full ? blend_runs<kRuns, T> : blend_runs<1, T>)(out + run * size * inner + c, size * inner,
                                                              in + run * in_step + c, in_step, inner, rows);
        }
        run += is_full ? kRuns : 1;
      }
    });
  }
  parallel_for(outer * size, work / size * inner, [&](int64_t first, int64_t last) {
    for (int64_t line = first; line < last; ++line) {
      const T* from = in + line / size * in_step;
      const int64_t i = line % size;
      std::fill_n(out + line * inner, inner, T{0});
      for (int64_t k = rows.starts[i]; k < rows.starts[i + 1]; ++k) {
        add_scaled(out + line * inner, from + rows.taps[k].pixel * inner, rows.taps[k].weight, inner);
      }
    }
  });
}

template <bool Transposed>
void blend(const Call& call, TensorSpan outputs) {
  visit_float(outputs[0].dtype(), [&]<class T>() {
    apply_rows(row_major(call.inputs[0]), call.attrs.as<BlendAttrs>().axis, rows_of<T>(call, Transposed), outputs[0]);
  });
}

/// The pixels that one coordinate touches along its axis.
template <class T, int Taps>
struct AxisTaps {
  std::array<int64_t, Taps> offsets;  // negative outside the image
  std::array<T, Taps> weights;
};

/// Turns coordinates along one axis into taps.
template <class T, int Taps>
class AxisSampler {
 public:
  AxisSampler() = default;
  AxisSampler(const SampleAttrs& attrs, size_t coordinate) : outside_(attrs.outside) {
    const size_t axis = attrs.image.size() - 1 - coordinate;
    size_ = attrs.image[axis];
    step_ = attrs.image[1] * product(attrs.image, axis + 1, attrs.image.size());
    last_ = static_cast<T>(size_ - 1);
    margin_ = attrs.units == Units::Edges ? T{0.5} : T{0};
    if (attrs.units != Units::Pixels) {
      scale_ = last_ / 2 + margin_;
      shift_ = last_ / 2;
    }
  }

  T in_pixels(T coordinate) const { return coordinate * scale_ + shift_; }
  bool is_interior(T at) const { return at >= 0 && at < last_; }
  int64_t step() const { return step_; }

  /// The weights are those of the interpolant's derivative of that `order`.
  [[gnu::always_inline]] AxisTaps<T, Taps> operator()(T coordinate, int64_t order) const {
    AxisTaps<T, Taps> taps{};
    T at = in_pixels(coordinate);
    T slope = scale_;
    if (Taps < 4 && outside_ != Outside::Zeros) at = brought_inside(at, slope);
    if (!(std::abs(at) < kFar)) {
      if (at != at) {
        taps.weights.fill(at);
        return taps;
      }
      at = std::copysign(kFar, at);
    }
    auto first = static_cast<int64_t>(at);
    first -= static_cast<int64_t>(at < static_cast<T>(first));
    const T t = at - static_cast<T>(first);
    if constexpr (Taps == 1) {
      first += static_cast<int64_t>(t > T{0.5} || (t == T{0.5} && first % 2 != 0));
      taps.weights = {order == 0 ? T{1} : T{0}};
    } else if constexpr (Taps == 2) {
      if (order == 0) taps.weights = {1 - t, t};
      if (order == 1) taps.weights = {-slope, slope};
    } else {
      --first;
      taps.weights = cubic_weights(t, order, slope);
    }
    for (int k = 0; k < Taps; ++k) {
      int64_t pixel = first + k;
      if (Taps == 4 && outside_ != Outside::Zeros && (pixel < 0 || pixel >= size_)) {
        pixel = std::lround(brought_inside(static_cast<T>(pixel), slope));
      }
      taps.offsets[k] = pixel >= 0 && pixel < size_ ? pixel * step_ : -1;
    }
    return taps;
  }

 private:
  static constexpr T kFar = 0x1p40;

  T brought_inside(T at, T& slope) const {
    if (outside_ == Outside::Reflection && (at < -margin_ || at > last_ + margin_) && last_ > 0) {
      const T period = 2 * (last_ + 2 * margin_);
      const T phase = at + margin_ - period * std::round((at + margin_) / period);
      if (phase < 0) slope = -slope;
      at = std::abs(phase) - margin_;
    }
    if (at <= 0 || at >= last_) slope = 0;
    return std::clamp(at, T{0}, last_);
  }

  /// Keys' kernel with a = -3/4, as polynomials in `t` from the constant term up.
  static std::array<T, 4> cubic_weights(T t, int64_t order, T slope) {
    std::array<std::array<T, 4>, 4> terms{
        {{0, 1, 0, 0}, {-0.75, 0, 0.75, 0}, {1.5, -2.25, 1.5, -0.75}, {-0.75, 1.25, -1.25, 0.75}}};
    std::array<T, 4> weights{};
    for (int k = 0; k < 4; ++k) {
      for (int64_t done = 0; done < order; ++done) {
        for (int power = 0; power < 3; ++power)
          terms[power][k] = terms[power + 1][k] * slope * static_cast<T>(power + 1);
        terms[3][k] = 0;
      }
      weights[k] = ((terms[3][k] * t + terms[2][k]) * t + terms[1][k]) * t + terms[0][k];
    }
    return weights;
  }

  Outside outside_ = Outside::Zeros;
  int64_t size_ = 0;
  int64_t step_ = 0;
  T last_ = 0;
  T margin_ = 0;
  T scale_ = 1;
  T shift_ = 0;
};

template <class T, int Axes, int Taps>
class Sampler {
 public:
  using Value = T;
  static constexpr int kAxes = Axes;

  explicit Sampler(const SampleAttrs& attrs) {
    for (int i = 0; i < Axes; ++i) {
      axes_[i] = {attrs, static_cast<size_t>(i)};
      orders_[i] = attrs.orders[i];
    }
  }

  /// Calls `visit(offset within a channels-last image, weight)` for the pixels around a point.
  template <class Visit>
  [[gnu::always_inline]] void weights(const T* point, const Visit& visit) const {
    if constexpr (Axes == 2 && Taps == 2) {
      const AxisSampler<T, 2>& across = axes_[0];
      const AxisSampler<T, 2>& down = axes_[1];
      const T x = across.in_pixels(point[0]);
      const T y = down.in_pixels(point[1]);
      if ((orders_[0] | orders_[1]) == 0 && across.is_interior(x) && down.is_interior(y)) {  // the usual case
        const auto left = static_cast<int64_t>(x);
        const auto top = static_cast<int64_t>(y);
        const T right = x - static_cast<T>(left);
        const T below = y - static_cast<T>(top);
        const int64_t first = top * down.step() + left * across.step();
        visit(first, (1 - right) * (1 - below));
        visit(first + across.step(), right * (1 - below));
        visit(first + down.step(), (1 - right) * below);
        return visit(first + down.step() + across.step(), right * below);
      }
    }
    const auto taps = taps_at(point, 0);
    for_each_pixel(taps, [&](int64_t offset, const Corner& corner) {
      T weight = 1;
      for (int i = 0; i < Axes; ++i) weight *= taps[i].weights[corner[i]];
      visit(offset, weight);
    });
  }

  /// The same, with the weight's derivative by each coordinate.
  template <class Visit>
  [[gnu::always_inline]] void slopes(const T* point, const Visit& visit) const {
    const auto taps = taps_at(point, 0);
    const auto steeper = taps_at(point, 1);
    for_each_pixel(taps, [&](int64_t offset, const Corner& corner) {
      std::array<T, Axes> slopes{};
      for (int by = 0; by < Axes; ++by) {
        slopes[by] = 1;
        for (int i = 0; i < Axes; ++i) slopes[by] *= (i == by ? steeper : taps)[i].weights[corner[i]];
      }
      visit(offset, slopes);
    });
  }

 private:
  using Corner = std::array<int, 3>;
  using PointTaps = std::array<AxisTaps<T, Taps>, Axes>;

  [[gnu::always_inline]] PointTaps taps_at(const T* point, int64_t more_orders) const {
    PointTaps taps{};
    for (int i = 0; i < Axes; ++i) taps[i] = axes_[i](point[i], orders_[i] + more_orders);
    return taps;
  }

  template <class Visit>
  [[gnu::always_inline]] static void for_each_pixel(const PointTaps& taps, const Visit& visit) {
    for (int z = 0; z < (Axes == 3 ? Taps : 1); ++z) {
      const int64_t plane = Axes == 3 ? taps[Axes - 1].offsets[z] : 0;
      for (int y = 0; y < Taps; ++y) {
        for (int x = 0; x < Taps; ++x) {
          const int64_t row = taps[1].offsets[y];
          const int64_t column = taps[0].offsets[x];
          if ((plane | row | column) >= 0) visit(plane + row + column, Corner{x, y, z});
        }
      }
    }
  }

  std::array<AxisSampler<T, Taps>, Axes> axes_;
  std::array<int64_t, Axes> orders_{};
};

/// Calls `visit(sampler, coordinates, number of the point, offset of its image)`. With `by_image`, one thread takes all
/// the points of an image.
template <class Visit>
void for_each_point(const Call& call, bool by_image, const Visit& visit) {
  const auto& attrs = call.attrs.as<SampleAttrs>();
  const Tensor points = row_major(call.inputs[1]);
  const int64_t each = product(points.shape(), 1, points.rank() - 1);
  const int64_t image_size = product(attrs.image, 1, attrs.image.size());
  const int64_t share = by_image ? each : 1;
  if (each == 0) return;
  const auto run = [&]<class S>(const S& sampler) {
    const auto* coordinates = points.data<typename S::Value>();
    parallel_for(points.size(0) * each / share, share * 4 * (attrs.image[1] + 8), [&](int64_t first, int64_t last) {
      const S local = sampler;  // which no write to the result can change, so it stays in registers
      for (int64_t at = first * share, image = at / each; at < last * share; ++image) {
        for (const int64_t end = std::min(last * share, (image + 1) * each); at < end; ++at) {
          visit(local, coordinates + at * S::kAxes, at, image * image_size);
        }
      }
    });
  };
  visit_float(points.dtype(), [&]<class T>() {
    const bool is_flat = points.size(-1) == 2;
    if (attrs.taps == 4) return run(Sampler<T, 2, 4>(attrs));
    if (attrs.taps == 2) return is_flat ? run(Sampler<T, 2, 2>(attrs)) : run(Sampler<T, 3, 2>(attrs));
    return is_flat ? run(Sampler<T, 2, 1>(attrs)) : run(Sampler<T, 3, 1>(attrs));
  });
}

/// Grey and colour pixels are summed in registers.
template <int Channels>
void sample_few(const Call& call, const void* in, void* out) {
  for_each_point(call, false, [=]<class T>(const auto& sampler, const T* point, int64_t at, int64_t image) {
    std::array<T, Channels> sums{};
    sampler.weights(point, [&](int64_t offset, T weight) {
      for (int c = 0; c < Channels; ++c) sums[c] += weight * static_cast<const T*>(in)[image + offset + c];
    });
    for (int c = 0; c < Channels; ++c) static_cast<T*>(out)[at * Channels + c] = sums[c];
  });
}

void sample(const Call& call, TensorSpan outputs) {
  const Tensor x = channels_last(call.inputs[0]);
  const int64_t channels = x.size(1);
  const void* in = x.data();
  void* out = outputs[0].data();
  if (channels == 3) return sample_few<3>(call, in, out);
  if (channels == 1) return sample_few<1>(call, in, out);
  std::fill_n(outputs[0].data(), outputs[0].bytes(), std::byte{0});
  for_each_point(call, false, [=]<class T>(const auto& sampler, const T* point, int64_t at, int64_t image) {
    sampler.weights(point, [&](int64_t offset, T weight) {
      add_scaled(static_cast<T*>(out) + at * channels, static_cast<const T*>(in) + image + offset, weight, channels);
    });
  });
}

void sample_grad_image(const Call& call, TensorSpan outputs) {
  const Tensor g = channels_last(call.inputs[0]);
  const int64_t channels = g.size(1);
  const void* in = g.data();
  void* out = outputs[0].data();
  std::fill_n(outputs[0].data(), outputs[0].bytes(), std::byte{0});
  for_each_point(call, true, [=]<class T>(const auto& sampler, const T* point, int64_t at, int64_t image) {
    sampler.weights(point, [&](int64_t offset, T weight) {
      add_scaled(static_cast<T*>(out) + image + offset, static_cast<const T*>(in) + at * channels, weight, channels);
    });
  });
}

template <class T>
T dot(const T* a, const T* b, int64_t count) {
  constexpr int kLanes = 8;
  T sum = 0;
  int64_t i = 0;
  if (count >= kLanes) {
    std::array<T, kLanes> lanes{};
    for (; i + kLanes <= count; i += kLanes) {
      for (int j = 0; j < kLanes; ++j) lanes[j] += a[i + j] * b[i + j];
    }
    for (const T lane : lanes) sum += lane;
  }
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

void sample_grad_points(const Call& call, TensorSpan outputs) {
  const Tensor x = channels_last(call.inputs[0]);
  const Tensor g = channels_last(call.inputs[2]);
  const int64_t channels = x.size(1);
  const void* in = x.data();
  const void* from = g.data();
  void* out = outputs[0].data();
  for_each_point(call, false, [=]<class S, class T>(const S& sampler, const T* point, int64_t at, int64_t image) {
    std::array<T, S::kAxes> sums{};
    sampler.slopes(point, [&](int64_t offset, const auto& slopes) {
      const T pull =
          dot(static_cast<const T*>(in) + image + offset, static_cast<const T*>(from) + at * channels, channels);
      for (int i = 0; i < S::kAxes; ++i) sums[i] += pull * slopes[i];
    });
    std::ranges::copy(sums, static_cast<T*>(out) + at * S::kAxes);
  });
}

struct Range {
  int64_t first;
  int64_t last;
};

Range range_of(const Tensor& ranges, int64_t plane, int64_t window, int64_t size) {
  const Dims& steps = ranges.strides();
  const int64_t* pair = ranges.data<int64_t>() + plane * steps[0] + window * steps[1];
  const int64_t first = std::clamp<int64_t>(pair[0], 0, size - 1);
  return {first, std::clamp(pair[steps[2]], first, size - 1)};
}

template <class T>
int64_t argmax_within(const T* plane, int64_t height, int64_t width, Range depths, Range rows, Range columns) {
  int64_t best = (depths.first * height + rows.first) * width + columns.first;
  T largest = plane[best];
  for (int64_t z = depths.first; z <= depths.last; ++z) {
    for (int64_t y = rows.first; y <= rows.last; ++y) {
      const int64_t row = (z * height + y) * width;
      for (int64_t at = row + columns.first; at <= row + columns.last; ++at) {
        if (plane[at] != plane[at]) return at;
        best += (at - best) & -static_cast<int64_t>(plane[at] > largest);  // a branch here would be unpredictable
        largest = std::max(largest, plane[at]);
      }
    }
  }
  return best;
}

void window_argmax(const Call& call, TensorSpan outputs) {
  const Tensor x = row_major(call.inputs[0]);
  const Dims& sizes = x.shape();
  const Dims& counts = outputs[0].shape();
  const int64_t pixels = product(sizes, 1, 4);
  visit_float(x.dtype(), [&]<class T>() {
    parallel_for(sizes[0], pixels, [&](int64_t first, int64_t last) {
      int64_t* out = outputs[0].data<int64_t>() + first * product(counts, 1, 4);
      std::vector<Range> columns(counts[3]);
      for (int64_t plane = first; plane < last; ++plane) {
        const T* in = x.data<T>() + plane * pixels;
        for (int64_t i = 0; i < counts[3]; ++i) columns[i] = range_of(call.inputs[3], plane, i, sizes[3]);
        for (int64_t z = 0; z < counts[1]; ++z) {
          const Range depths = range_of(call.inputs[1], plane, z, sizes[1]);
          for (int64_t y = 0; y < counts[2]; ++y) {
            const Range rows = range_of(call.inputs[2], plane, y, sizes[2]);
            for (const Range each : columns) *out++ = argmax_within(in, sizes[2], sizes[3], depths, rows, each);
          }
        }
      }
    });
  });
}

}  // namespace

void add_sampling_kernels(KernelTable& table) {
  table["blend"] = {blend<false>};
  table["spread"] = {blend<true>};
  table["sample"] = {sample};
  table["sample_grad_image"] = {sample_grad_image};
  table["sample_grad_points"] = {sample_grad_points};
  table["window_argmax"] = {window_argmax};
}

}  // namespace sorus::cpu
