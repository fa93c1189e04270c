#include <cmath>
#include <vector>

#include "backend/cpu/kernels.h"
#include "backend/cpu/pixels.h"
#include "backend/cpu/strided.h"
#include "base/error.h"
#include "base/parallel.h"
#include "ir/image_attributes.h"

namespace sorus::cpu {
namespace {

template <class T>
using Bins = std::vector<std::vector<Tap<T>>>;

/// Fills in, for each bin of [start, end] along one axis, the share that each pixel has in its average.
template <class T>
void fill_bins(Bins<T>& bins, T start, T end, int64_t size, int64_t samples) {
  constexpr double kMostSamples = 1 << 20;
  const T width = (end - start) / static_cast<T>(bins.size());
  const double wanted = samples > 0 ? static_cast<double>(samples) : std::floor(static_cast<double>(width));
  if (!std::isfinite(width) || wanted > kMostSamples) {
    fail(ErrorKind::Value, "a box from ", static_cast<double>(start), " to ", static_cast<double>(end),
         " cannot be sampled ", wanted, " times a bin.");
  }
  const auto count = static_cast<int64_t>(std::max(wanted, 1.0));
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    auto& taps = bins[bin];
    const auto add = [&](int64_t pixel, T weight) {
      for (size_t back = 1; back <= std::min<size_t>(taps.size(), 2); ++back) {
        Tap<T>& earlier = taps[taps.size() - back];
        if (earlier.pixel != pixel) continue;
        earlier.weight += weight;
        return;
      }
      if (weight != 0) taps.push_back({pixel, weight});
    };
    taps.clear();
    for (int64_t i = 0; i < count; ++i) {
      const T at = start + static_cast<T>(bin) * width + (static_cast<T>(i) + T{0.5}) * width / static_cast<T>(count);
      if (at < -1 || at > static_cast<T>(size)) continue;
      const T inside = std::clamp(at, T{0}, static_cast<T>(size - 1));
      const int64_t low = std::min(static_cast<int64_t>(inside), size - 1);
      const T fraction = inside - static_cast<T>(low);
      add(low, (1 - fraction) / static_cast<T>(count));
      add(std::min(low + 1, size - 1), fraction / static_cast<T>(count));
    }
  }
}

/// Calls `visit(offset of a bin, offset of a pixel, weight)`, both channels-last, for the boxes [first, last).
template <class T, class Visit>
void for_each_share(const RoiAttrs& roi, const T* boxes, int64_t first, int64_t last, const Visit& visit) {
  const int64_t channels = roi.image[1];
  const int64_t height = roi.image[2];
  const int64_t width = roi.image[3];
  Bins<T> rows(roi.bins[0]);
  Bins<T> columns(roi.bins[1]);
  int64_t bin = first * roi.bins[0] * roi.bins[1] * channels;
  for (const T* box = boxes + first * 5; box < boxes + last * 5; box += 5) {
    if (!(box[0] >= 0 && box[0] < static_cast<T>(roi.image[0]))) {
      fail(ErrorKind::OutOfRange, "a box lies in image ", static_cast<double>(box[0]), ", but there are ", roi.image[0],
           " images.");
    }
    const int64_t top = static_cast<int64_t>(box[0]) * height;
    fill_bins(columns, box[1], box[3], width, roi.samples);
    fill_bins(rows, box[2], box[4], height, roi.samples);
    for (const auto& row : rows) {
      for (const auto& column : columns) {
        for (const Tap<T>& y : row) {
          for (const Tap<T>& x : column)
            visit(bin, ((top + y.pixel) * width + x.pixel) * channels, y.weight * x.weight);
        }
        bin += channels;
      }
    }
  }
}

void roi_align(const Call& call, TensorSpan outputs) {
  const auto& roi = call.attrs.as<RoiAttrs>();
  const Tensor x = channels_last(call.inputs[0]);
  const Tensor boxes = row_major(call.inputs[1]);
  const int64_t channels = roi.image[1];
  const int64_t each = element_count(roi.bins) * channels;
  visit_float(x.dtype(), [&]<class T>() {
    const T* in = x.data<T>();
    T* out = outputs[0].data<T>();
    parallel_for(boxes.size(0), each * 16, [&](int64_t first, int64_t last) {
      std::fill(out + first * each, out + last * each, T{0});
      for_each_share(roi, boxes.data<T>(), first, last, [&](int64_t bin, int64_t pixel, T weight) {
        add_scaled(out + bin, in + pixel, weight, channels);
      });
    });
  });
}

void roi_align_grad(const Call& call, TensorSpan outputs) {
  constexpr int64_t kChannels = 32;  // boxes overlap, so threads take different channels
  const auto& roi = call.attrs.as<RoiAttrs>();
  const Tensor g = channels_last(call.inputs[0]);
  const Tensor boxes = row_major(call.inputs[1]);
  std::fill_n(outputs[0].data(), outputs[0].bytes(), std::byte{0});
  visit_float(g.dtype(), [&]<class T>() {
    parallel_for(ceil_div(g.size(1), kChannels), g.numel(), [&](int64_t first, int64_t last) {
      const T* in = g.data<T>() + first * kChannels;
      T* out = outputs[0].data<T>() + first * kChannels;
      const int64_t count = std::min(last * kChannels, g.size(1)) - first * kChannels;
      for_each_share(roi, boxes.data<T>(), 0, boxes.size(0),
                     [&](int64_t bin, int64_t pixel, T weight) { add_scaled(out + pixel, in + bin, weight, count); });
    });
  });
}

template <class T>
void suppress_boxes(const T* corners, int64_t count, T threshold, bool* stays) {
  struct Box {
    T left, top, right, bottom, area;
  };
  std::vector<Box> kept;
  for (int64_t i = 0; i < count; ++i, corners += 4) {
    const auto [left, right] = std::minmax(corners[0], corners[2]);
    const auto [top, bottom] = std::minmax(corners[1], corners[3]);
    const Box box{left, top, right, bottom, (right - left) * (bottom - top)};
    stays[i] = std::ranges::none_of(kept, [&](const Box& other) {
      const T width = std::min(box.right, other.right) - std::max(box.left, other.left);
      const T height = std::min(box.bottom, other.bottom) - std::max(box.top, other.top);
      return std::min(width, height) > 0 && width * height / (box.area + other.area - width * height) > threshold;
    });
    if (stays[i]) kept.push_back(box);
  }
}

template <class T>
void suppress_overlaps(const T* overlaps, int64_t count, T threshold, bool* stays) {
  std::fill_n(stays, count, true);
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t later = i + 1; stays[i] && later < count; ++later) {
      if (overlaps[i * count + later] > threshold) stays[later] = false;
    }
  }
}

void suppress(const Call& call, TensorSpan outputs) {
  const auto& attrs = call.attrs.as<SuppressAttrs>();
  const Tensor x = row_major(call.inputs[0]);
  const int64_t count = x.size(1);
  visit_float(x.dtype(), [&]<class T>() {
    const auto run = attrs.given_overlaps ? suppress_overlaps<T> : suppress_boxes<T>;
    parallel_for(x.size(0), count * count, [&](int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i) {
        run(x.data<T>() + i * count * x.size(2), count, static_cast<T>(attrs.threshold),
            outputs[0].data<bool>() + i * count);
      }
    });
  });
}

struct Point {
  double x;
  double y;
};
using Polygon = SmallVector<Point, 8>;

/// The part of a convex polygon where x is at most `limit`, turned by a right angle for the next cut.
Polygon cut_and_turned(const Polygon& polygon, double limit) {
  Polygon part;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point from = polygon[i];
    const Point to = polygon[(i + 1) % polygon.size()];
    if (from.x <= limit) part.push_back({from.y, -from.x});
    if ((from.x <= limit) != (to.x <= limit)) {
      part.push_back({from.y + (to.y - from.y) * (limit - from.x) / (to.x - from.x), -limit});
    }
  }
  return part;
}

double area_of_both(const double* a, const double* b) {
  const Point apart{a[0] - b[0], a[1] - b[1]};
  const double reach = (std::abs(a[2]) + std::abs(a[3]) + std::abs(b[2]) + std::abs(b[3])) / 2;
  if (std::abs(apart.x) > reach || std::abs(apart.y) > reach) return 0;
  if (!std::isfinite(apart.x + apart.y + reach + a[4] + b[4])) return NAN;

  // In the frame of b, whose sides then lie along the axes.
  const auto turned = [](Point p, double cos, double sin) {
    return Point{p.x * cos - p.y * sin, p.x * sin + p.y * cos};
  };
  const Point centre = turned(apart, std::cos(b[4]), -std::sin(b[4]));
  const double cos = std::cos(a[4] - b[4]);
  const double sin = std::sin(a[4] - b[4]);
  Polygon polygon;
  for (const Point side : {Point{1, 1}, Point{-1, 1}, Point{-1, -1}, Point{1, -1}}) {
    const Point corner = turned({side.x * a[2] / 2, side.y * a[3] / 2}, cos, sin);
    polygon.push_back({centre.x + corner.x, centre.y + corner.y});
  }
  for (int side = 0; side < 4; ++side) polygon = cut_and_turned(polygon, std::abs(b[2 + side % 2]) / 2);
  double twice = 0;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point next = polygon[(i + 1) % polygon.size()];
    twice += polygon[i].x * next.y - polygon[i].y * next.x;
  }
  return std::abs(twice) / 2;
}

void shared_area(const Call& call, TensorSpan outputs) {
  const Tensor a = row_major(call.inputs[0]);
  const Tensor b = row_major(call.inputs[1]);
  auto* out = outputs[0].data<double>();
  parallel_for(outputs[0].numel(), 100, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) out[i] = area_of_both(a.data<double>() + i * 5, b.data<double>() + i * 5);
  });
}

}  // namespace

void add_detection_kernels(KernelTable& table) {
  table["roi_align"] = {roi_align};
  table["roi_align_grad"] = {roi_align_grad};
  table["suppress"] = {suppress};
  table["shared_area"] = {shared_area};
}

}  // namespace sorus::cpu
