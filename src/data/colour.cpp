#include "data/colour.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "base/visit.h"
#include "data/pixels_colour.h"
#include "data/transforms.h"

namespace sorus::data {
namespace {

using Table = std::array<uint8_t, 256>;
using Histogram = std::array<int64_t, 256>;
template <class T>
constexpr bool kIsByte = std::is_same_v<T, uint8_t>;
template <class T>
using Real = std::conditional_t<kIsByte<T>, float, double>;

template <class T>
std::span<T> values_of(const Tensor& image) {
  return {image.data<T>(), static_cast<size_t>(image.numel())};
}

/// A byte is clamped, and rounded to even.
template <class T>
T settle(Real<T> value) {
  if constexpr (kIsByte<T>) {
    constexpr float kDropsFraction = 0x1.8p23F;
    return static_cast<T>(std::min(std::max(0.F, value), 255.F) + kDropsFraction - kDropsFraction);
  } else {
    return value;
  }
}

Tensor saturated(Tensor doubles, DType dtype) {
  visit_dtype(dtype, [&]<class T>() {
    if constexpr (std::is_integral_v<T>) {
      const double low = std::numeric_limits<T>::min();
      const double high = std::min(static_cast<double>(std::numeric_limits<T>::max()), 0x1p63 - 1024);
      for (double& value : values_of<double>(doubles)) value = std::clamp(std::nearbyint(value), low, high);
    }
  });
  return writable_as(std::move(doubles), dtype);
}

/// Lets `work` overwrite the values, which are bytes or else doubles.
template <class Work>
Tensor rewrite(Tensor input, const Work& work) {
  const DType dtype = input.dtype();
  if (is_complex(dtype)) fail(ErrorKind::Runtime, "the image must be real, but got ", dtype, ".");
  Tensor image = writable_as(std::move(input), dtype == DType::UInt8 ? dtype : DType::Float64);
  if (dtype == DType::UInt8) {
    work(values_of<uint8_t>(image));
    return image;
  }
  work(values_of<double>(image));
  return saturated(std::move(image), dtype);
}

template <class T, class Function>
void map_levels(std::span<T> values, const Function& function) {
  if constexpr (kIsByte<T>) {
    Table table;
    for (int level = 0; level < 256; ++level) table[level] = settle<T>(function(static_cast<float>(level)));
    for (T& value : values) value = table[value];
  } else {
    for (T& value : values) value = function(value);
  }
}

int64_t channels_of(const Tensor& image) {
  if (image.rank() != 2 && image.rank() != 3) {
    fail(ErrorKind::Runtime, "the image shape is not <H,W,C> or <H,W>, but ", image.shape(), ".");
  }
  if (image.numel() == 0) fail(ErrorKind::Runtime, "the image of shape ", image.shape(), " has no pixels.");
  return image.rank() == 2 ? 1 : image.size(2);
}

void require_rgb(const Tensor& image) {
  if (image.rank() == 3 && channels_of(image) == 3) return;
  fail(ErrorKind::Runtime, "the image shape is not <H,W,C> or channel is not 3: got ", image.shape(), ".");
}

int64_t grey_or_rgb_channels(const Tensor& image) {
  const int64_t channels = channels_of(image);
  if (channels == 1 || channels == 3) return channels;
  fail(ErrorKind::Runtime, "the image must have 1 or 3 channels, last, but its shape is ", image.shape(), ".");
}

void require_bytes(const Tensor& image) {
  if (image.dtype() == DType::UInt8) return;
  fail(ErrorKind::Runtime, "the data type of input image should be integer levels in uint8, but got ", image.dtype(),
       ".");
}

template <class T>
T grey(T red, T green, T blue) {
  if constexpr (kIsByte<T>) {
    return grey_level(red, green, blue);
  } else {
    return red * 0.299 + green * 0.587 + blue * 0.114;
  }
}

template <class T>
T blend(T value, Real<T> plain, Real<T> factor) {
  return settle<T>(value * factor + plain * (1 - factor));
}

/// The hue is in sixths of the circle, from -1 to 5.
template <class R>
std::array<R, 3> to_hsv(R red, R green, R blue) {
  const R top = std::max({red, green, blue});
  const R spread = top - std::min({red, green, blue});
  if (spread == 0) return {0, 0, top};
  const R hue = top == red     ? (green - blue) / spread
                : top == green ? 2 + (blue - red) / spread
                               : 4 + (red - green) / spread;
  return {hue, spread / top, top};
}

/// The hue is in sixths of the circle, from 0 to 6.
template <class R>
std::array<R, 3> to_rgb(R hue, R saturation, R value) {
  const auto level = [&](R loss) { return value * (1 - saturation * std::min(std::max(R{0}, loss), R{1})); };
  return {level(2 - std::abs(hue - 3)), level(std::abs(hue - 2) - 1), level(std::abs(hue - 4) - 1)};
}

double fraction(double value) { return value - std::floor(value); }

using data::scale_saturation;
using data::sum_greys;
using data::turn_hue;

double sum_greys(std::span<const double> values) {
  double total = 0;
  for (size_t i = 0; i < values.size(); i += 3) total += grey(values[i], values[i + 1], values[i + 2]);
  return total;
}

void scale_saturation(std::span<double> values, double factor) {
  for (size_t i = 0; i < values.size(); i += 3) {
    const double plain = grey(values[i], values[i + 1], values[i + 2]);
    for (double& value : values.subspan(i, 3)) value = blend(value, plain, factor);
  }
}

void turn_hue(std::span<double> values, double turn) {
  for (size_t i = 0; i < values.size(); i += 3) {
    const auto [hue, saturation, value] = to_hsv(values[i], values[i + 1], values[i + 2]);
    std::ranges::copy(to_rgb(6 * fraction(hue / 6 + turn), saturation, value), &values[i]);
  }
}

/// Maps each channel of a byte image through the table that `make` derives from its histogram.
Tensor remap_channels(Tensor input, const std::function<Table(Histogram&)>& make) {
  const size_t channels = grey_or_rgb_channels(input);
  Tensor image = writable_as(std::move(input), DType::UInt8);
  const std::span<uint8_t> values = values_of<uint8_t>(image);
  for (size_t c = 0; c < channels; ++c) {
    Histogram counts{};
    for (size_t i = c; i < values.size(); i += channels) ++counts[values[i]];
    const Table table = make(counts);
    for (size_t i = c; i < values.size(); i += channels) values[i] = table[values[i]];
  }
  return image;
}

Table unchanged_levels() {
  Table table;
  std::iota(table.begin(), table.end(), 0);
  return table;
}

/// For bytes, the weights are multiples of 1/256 that still add up to 1.
std::vector<double> gaussian_weights(int64_t size, double sigma, bool for_bytes) {
  std::vector<double> weights(size);
  const int64_t half = size / 2;
  for (int64_t i = 0; i < size; ++i) weights[i] = std::exp(-0.5 * std::pow(static_cast<double>(i - half) / sigma, 2));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  if (!for_bytes) return weights;
  double carried = 0;
  weights[half] = 1;
  for (int64_t i = 0; i < half; ++i) {
    const double wanted = weights[i] + carried;
    weights[i] = weights[size - 1 - i] = std::nearbyint(wanted * 256) / 256;
    carried = wanted - weights[i];
    weights[half] -= 2 * weights[i];
  }
  return weights;
}

/// Mirrors a position into [0, size), without repeating the edge.
int64_t mirrored(int64_t position, int64_t size) {
  if (size == 1) return 0;
  position = std::abs(position) % (2 * size - 2);
  return position < size ? position : 2 * size - 2 - position;
}

/// `sums += weight * values`, in blocks of a fixed size, which the compiler vectorises.
template <class R>
void add_scaled(std::span<R> sums, const R* values, R weight) {
  constexpr size_t kBlock = 8;
  size_t i = 0;
  for (; i + kBlock <= sums.size(); i += kBlock) {
    std::array<R, kBlock> block;
    for (size_t j = 0; j < kBlock; ++j) block[j] = sums[i + j] + weight * values[i + j];
    std::ranges::copy(block, &sums[i]);
  }
  for (; i < sums.size(); ++i) sums[i] += weight * values[i];
}

}  // namespace

TransformPtr adjust_brightness(std::string name, Interval factor) {
  return drawing_transform(std::move(name), [factor](Tensor image, Random& random) {
    grey_or_rgb_channels(image);
    return rewrite(std::move(image), [&]<class T>(std::span<T> values) {
      map_levels(values, [scale = static_cast<Real<T>>(factor.draw(random))](Real<T> level) { return level * scale; });
    });
  });
}

TransformPtr adjust_contrast(std::string name, Interval factor) {
  return drawing_transform(std::move(name), [factor](Tensor image, Random& random) {
    require_rgb(image);
    return rewrite(std::move(image), [&]<class T>(std::span<T> values) {
      const T mean = settle<T>(static_cast<double>(sum_greys(values)) * 3 / static_cast<double>(values.size()));
      const Real<T> scale = factor.draw(random);
      map_levels(values, [&](Real<T> level) { return blend<T>(level, mean, scale); });
    });
  });
}

TransformPtr adjust_saturation(std::string name, Interval factor) {
  return drawing_transform(std::move(name), [factor](Tensor image, Random& random) {
    require_rgb(image);
    return rewrite(std::move(image), [&](auto values) { scale_saturation(values, factor.draw(random)); });
  });
}

TransformPtr adjust_sharpness(std::string name, Interval factor) {
  return drawing_transform(std::move(name), [factor](Tensor image, Random& random) {
    const int64_t channels = channels_of(image);
    const int64_t height = image.size(0);
    const int64_t line = image.size(1) * channels;
    return rewrite(std::move(image), [&]<class T>(std::span<T> values) {
      const Real<T> scale = factor.draw(random);
      const std::vector<T> old(values.begin(), values.end());
      std::vector<Real<T>> columns(line);
      for (int64_t y = 1; y < height - 1; ++y) {
        const T* row = &old[y * line];
        for (int64_t x = 0; x < line; ++x) columns[x] = row[x - line] + row[x] + row[x + line];
        for (int64_t x = channels; x < line - channels; ++x) {
          const Real<T> sum = columns[x - channels] + columns[x] + columns[x + channels] + 4 * row[x];
          values[y * line + x] = blend(row[x], settle<T>(sum / 13), scale);
        }
      }
    });
  });
}

TransformPtr adjust_hue(std::string name, Interval turn) {
  return drawing_transform(std::move(name), [turn](Tensor image, Random& random) {
    require_rgb(image);
    return rewrite(std::move(image), [&](auto values) { turn_hue(values, turn.draw(random)); });
  });
}

TransformPtr adjust_gamma(double gamma, double gain) {
  return tensor_transform("AdjustGamma", [gamma, gain](Tensor image) {
    if (image.rank() < 2 || (image.rank() > 2 && image.size(-1) != 1 && image.size(-1) != 3)) {
      fail(ErrorKind::Runtime, "the image must be <H,W>, or <...,H,W,C> with 1 or 3 channels, but got ", image.shape(),
           ".");
    }
    const bool is_unit = is_floating(image.dtype());
    return rewrite(std::move(image), [&](auto values) {
      map_levels(values, [&](double level) {
        if (is_unit) return std::clamp(gain * std::pow(level, gamma), 0.0, 1.0);
        return std::floor(255.999 * gain * std::pow(level / 255, gamma));
      });
    });
  });
}

TransformPtr auto_contrast(std::string name, double cutoff, std::vector<int> ignored) {
  const auto stretch = [cutoff, ignored = std::move(ignored)](Histogram& counts) {
    for (const int level : ignored) counts.at(level) = 0;
    const auto total = static_cast<double>(std::accumulate(counts.begin(), counts.end(), int64_t{0}));
    const auto cut = static_cast<int64_t>(total * cutoff / 100);
    int low = 0;
    int high = 255;
    for (int64_t seen = counts[low]; seen <= cut && low < 255;) seen += counts[++low];
    for (int64_t seen = counts[high]; seen <= cut && high > 0;) seen += counts[--high];
    Table table = unchanged_levels();
    if (high <= low) return table;
    const float scale = 255.F / static_cast<float>(high - low);
    const float offset = static_cast<float>(-low) * scale;
    for (uint8_t& level : table) level = settle<uint8_t>(std::floor(static_cast<float>(level) * scale + offset));
    return table;
  };
  return tensor_transform(std::move(name), [stretch](Tensor image) {
    require_bytes(image);
    return remap_channels(std::move(image), stretch);
  });
}

TransformPtr equalize(std::string name) {
  return tensor_transform(std::move(name), [](Tensor image) {
    require_bytes(image);
    return remap_channels(std::move(image), [](Histogram& counts) {
      *std::ranges::find_if(counts, [](int64_t count) { return count > 0; }) = 0;
      std::partial_sum(counts.begin(), counts.end(), counts.begin());
      Table table = unchanged_levels();
      if (counts.back() == 0) return table;
      const float scale = 255.F / static_cast<float>(counts.back());
      for (uint8_t& level : table) level = settle<uint8_t>(static_cast<float>(counts[level]) * scale);
      return table;
    });
  });
}

TransformPtr invert(std::string name) {
  return tensor_transform(std::move(name), [](Tensor image) {
    grey_or_rgb_channels(image);
    return rewrite(std::move(image), [](auto values) { map_levels(values, [](auto level) { return 255 - level; }); });
  });
}

TransformPtr posterize(std::string name, int least, int most) {
  return drawing_transform(std::move(name), [least, most](Tensor image, Random& random) {
    channels_of(image);
    require_bytes(image);
    const int mask = 0xFF00 >> (least + random.below(most - least + 1));
    image = writable_as(std::move(image), DType::UInt8);
    for (uint8_t& value : values_of<uint8_t>(image)) value &= mask;
    return image;
  });
}

TransformPtr solarize(std::string name, Interval levels, bool narrows) {
  return drawing_transform(std::move(name), [levels, narrows](Tensor image, Random& random) {
    grey_or_rgb_channels(image);
    auto [low, high] = levels;
    if (narrows) {
      const Interval whole{low, high + 1};
      low = std::floor(whole.draw(random));
      high = std::floor(whole.draw(random));
    }
    const Interval inverted{std::min(low, high), low == high ? HUGE_VAL : std::max(low, high)};
    return rewrite(std::move(image), [&](auto values) {
      map_levels(values,
                 [&](auto level) { return level >= inverted.low && level <= inverted.high ? 255 - level : level; });
    });
  });
}

TransformPtr random_lighting(double deviation) {
  return drawing_transform("RandomLighting", [deviation](Tensor image, Random& random) {
    constexpr std::array<double, 3> kStrengths{55.46, 4.794, 1.148};
    constexpr std::array<std::array<double, 3>, 3> kComponents{
        {{-0.5675, -0.5808, -0.5836}, {0.7192, -0.0045, -0.6948}, {0.4009, -0.8140, 0.4203}}};
    require_rgb(image);
    std::array<double, 3> shift{};
    for (size_t k = 0; k < 3; ++k) {
      const double amount = deviation * draw_normal(random) * kStrengths[k];
      for (size_t c = 0; c < 3; ++c) shift[c] += amount * kComponents[k][c];
    }
    return rewrite(std::move(image), [&]<class T>(std::span<T> values) {
      for (size_t i = 0; i < values.size(); i += 3) {
        for (size_t c = 0; c < 3; ++c) values[i + c] = settle<T>(values[i + c] + shift[c]);
      }
    });
  });
}

TransformPtr gaussian_blur(int64_t width, int64_t height, double sigma_x, double sigma_y) {
  return tensor_transform("GaussianBlur", [=](Tensor image) {
    const int64_t channels = channels_of(image);
    const int64_t rows = image.size(0);
    const int64_t columns = image.size(1);
    const int64_t line = columns * channels;
    return rewrite(std::move(image), [&]<class T>(std::span<T> values) {
      using R = Real<T>;
      const std::vector<double> across = gaussian_weights(width, sigma_x, kIsByte<T>);
      const std::vector<double> down = gaussian_weights(height, sigma_y, kIsByte<T>);
      const std::vector<R> old(values.begin(), values.end());
      std::vector<R> padded((columns + width - 1) * channels);
      std::vector<R> sums(line);
      const std::span<R> middle = std::span(padded).subspan(width / 2 * channels, line);
      for (int64_t y = 0; y < rows; ++y) {
        std::ranges::fill(middle, 0);
        for (int64_t k = 0; k < height; ++k)
          add_scaled<R>(middle, &old[mirrored(y + k - height / 2, rows) * line], down[k]);
        for (int64_t k = 1; k <= width / 2; ++k) {
          for (const int64_t x : {-k, columns - 1 + k}) {
            std::copy_n(&middle[mirrored(x, columns) * channels], channels, middle.data() + x * channels);
          }
        }
        std::ranges::fill(sums, 0);
        for (int64_t k = 0; k < width; ++k) add_scaled<R>(sums, &padded[k * channels], across[k]);
        for (int64_t x = 0; x < line; ++x)
          values[y * line + x] = static_cast<T>(sums[x] + (kIsByte<T> ? R{0.5} : R{0}));
      }
    });
  });
}

TransformPtr convert_colour(int64_t from, int64_t to, bool reverses) {
  return tensor_transform("ConvertColor", [from, to, reverses](Tensor image) {
    const int64_t channels = channels_of(image);
    if (channels == 1 ? to == 1 : from == 1 || (channels != 3 && channels != 4)) {
      fail(ErrorKind::Runtime, "this mode takes ", from, " channels, but the image's shape is ", image.shape(), ".");
    }
    const DType dtype = image.dtype();
    if (dtype != DType::UInt8 && dtype != DType::UInt16 && !is_floating(dtype)) {
      fail(ErrorKind::Runtime, "the image must be uint8, uint16 or floating, but got ", dtype, ".");
    }
    const double opaque = dtype == DType::UInt8 ? 255 : dtype == DType::UInt16 ? 65535 : 1;
    Dims shape{image.size(0), image.size(1)};
    if (to > 1) shape.push_back(to);
    const auto convert_all = [&]<class T>(DType working) {
      image = writable_as(std::move(image), working);
      Tensor result = Tensor::empty(working, shape);
      const int64_t green = channels == 1 ? 0 : 1;
      const int64_t first = reverses ? 2 * green : 0;
      const int64_t last = 2 * green - first;
      const T* in = image.data<T>();
      for (T *out = result.data<T>(), *end = out + result.numel(); out != end; out += to, in += channels) {
        out[0] = to == 1 ? grey(in[first], in[green], in[last]) : in[first];
        if (to == 1) continue;
        out[1] = in[green];
        out[2] = in[last];
        if (to == 4) out[3] = channels == 4 ? in[3] : static_cast<T>(opaque);
      }
      return result;
    };
    if (dtype == DType::UInt8) return convert_all.operator()<uint8_t>(dtype);
    return saturated(convert_all.operator()<double>(DType::Float64), dtype);
  });
}

TransformPtr convert_hsv(bool to_hue) {
  return tensor_transform(to_hue ? "RgbToHsv" : "HsvToRgb", [to_hue](Tensor input) {
    if (input.rank() == 0 || input.size(-1) != 3)
      fail(ErrorKind::Runtime, "3 channels are needed, not ", input.shape(), ".");
    Tensor image = writable_as(std::move(input), DType::Float64);
    for (double *pixel = image.data<double>(), *end = pixel + image.numel(); pixel != end; pixel += 3) {
      std::ranges::copy(
          to_hue ? to_hsv(pixel[0], pixel[1], pixel[2]) : to_rgb(6 * fraction(pixel[0]), pixel[1], pixel[2]), pixel);
      if (to_hue) pixel[0] = fraction(pixel[0] / 6);
    }
    return image;
  });
}

}  // namespace sorus::data
