#include "data/picture.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/visit.h"

namespace sorus::data {
namespace {

constexpr int64_t kByteValues = 256;

Extent extent_of(const Tensor& image) {
  if (image.rank() < 2) return {};
  return image.rank() == 2 ? Extent{image.size(0), image.size(1)} : Extent{image.size(-3), image.size(-2)};
}

int64_t frames_of(const Tensor& image) { return image.rank() > 3 ? product(image.shape(), 0, image.rank() - 3) : 1; }

Pixels view(const Tensor& image, int64_t frame, const Box& box) {
  const Extent whole = extent_of(image);
  Pixels pixels{image.data(), image.dtype(), box.size, image.rank() == 2 ? 1 : image.size(-1), 0};
  pixels.row_bytes = whole.width * pixels.pixel_bytes();
  pixels.data += (frame * whole.height + box.top) * pixels.row_bytes + box.left * pixels.pixel_bytes();
  return pixels;
}

Tensor new_identity_table(int64_t channels) {
  Tensor table = Tensor::empty(DType::UInt8, {kByteValues, 1, channels});
  auto* entry = table.data<uint8_t>();
  for (int value = 0; value < kByteValues; ++value) entry = std::fill_n(entry, channels, static_cast<uint8_t>(value));
  return table;
}

/// The usual ones are shared, so that what a function made of one can be remembered.
Tensor identity_table(int64_t channels) {
  static const auto* usual = new std::array{new_identity_table(1), new_identity_table(3)};
  return channels == 1 || channels == 3 ? (*usual)[channels / 2] : new_identity_table(channels);
}

template <class T, int64_t kChannels>
void mirror_row(const T* from, T* to, int64_t width, int64_t any_channels) {
  const int64_t channels = kChannels > 0 ? kChannels : any_channels;
  for (int64_t x = 0; x < width; ++x) {
    for (int64_t c = 0; c < channels; ++c) to[x * channels + c] = from[(width - 1 - x) * channels + c];
  }
}

void copy_row(const Pixels& from, int64_t y, std::byte* to, bool mirrored) {
  if (!mirrored) {
    std::memcpy(to, from.row(y), from.size.width * from.pixel_bytes());
    return;
  }
  visit_size(from.dtype, [&]<class T>() {
    const auto mirror = from.channels == 3   ? mirror_row<T, 3>
                        : from.channels == 1 ? mirror_row<T, 1>
                                             : mirror_row<T, 0>;
    mirror(from.row<T>(y), reinterpret_cast<T*>(to), from.size.width, from.channels);
  });
}

/// One channel of one row.
template <class T>
void look_up(const uint8_t* from, int64_t from_step, const T* table, T* to, int64_t to_step, int64_t count) {
#pragma GCC unroll 8
  for (int64_t x = 0; x < count; ++x) to[x * to_step] = table[from[x * from_step]];
}

/// `table` is (C, 256) if `transposed`, and otherwise (256, C).
template <class T>
void look_up_all(const Pixels& from, const T* table, T* to, bool transposed, bool mirrored, bool upside_down) {
  const auto [height, width] = from.size;
  const int64_t channels = from.channels;
  transposed = transposed || channels == 1;  // then both orders are the same
  std::vector<T> by_channel(transposed ? 0 : channels * kByteValues);
  for (size_t i = 0; i < by_channel.size(); ++i) by_channel[i] = table[i % kByteValues * channels + i / kByteValues];
  for (int64_t y = 0; y < height; ++y) {
    const uint8_t* first =
        from.row<uint8_t>(upside_down ? height - 1 - y : y) + (mirrored ? (width - 1) * channels : 0);
    const int64_t step = mirrored ? -channels : channels;
    for (int64_t c = 0; c < channels; ++c) {
      if (transposed) {
        look_up(first + c, step, table + c * kByteValues, to + (c * height + y) * width, 1, width);
      } else {
        look_up(first + c, step, &by_channel[c * kByteValues], to + y * width * channels + c, channels, width);
      }
    }
  }
}

class PictureTransform final : public Transform {
 public:
  struct Part {
    std::string name;
    PictureStep step;
    PictureColumns columns;
  };
  explicit PictureTransform(std::vector<Part> parts) : parts_(std::move(parts)) {}
  const std::vector<Part>& parts() const { return parts_; }
  /// Sizes are compared as the columns arrive, so that must not be moved ahead of a step that may make them equal.
  bool can_precede(const PictureTransform& next) const {
    return next.parts_[0].columns != PictureColumns::OfOneSize ||
           std::ranges::count(parts_, PictureColumns::One, &Part::columns) > 0;
  }

  void apply(Row& row) const override {
    for (const Part& part : parts_) {
      if (row.values.size() == 1 || (part.columns != PictureColumns::One && !row.values.empty())) continue;
      fail(ErrorKind::Runtime, "For '", part.name, "', the input must be one column, but got ", row.values.size(), ".");
    }
    if (row.values.size() > 1 && parts_[0].columns == PictureColumns::OfOneSize) require_one_size(row.values);
    for (Value& value : row.values) value = transformed(std::move(value), row);
    row.seed = derive_seed(row.seed, parts_.size());
  }

 private:
  void require_one_size(const Values& values) const {
    const Extent first = extent_of(numbers_of(values[0]));
    for (const Value& value : values) {
      if (const Extent size = extent_of(numbers_of(value)); size != first) {
        fail(ErrorKind::Runtime, "For '", parts_[0].name,
             "', the columns must have the same height and width, but got ", Dims{first.height, first.width}, " and ",
             Dims{size.height, size.width}, ".");
      }
    }
  }

  Tensor transformed(Value value, const Row& row) const {
    const std::string* name = &parts_[0].name;
    try {
      Picture picture(numbers_of(std::move(value)));
      for (size_t i = 0; i < parts_.size(); ++i) {
        name = &parts_[i].name;
        Random random(derive_seed(row.seed, i));
        parts_[i].step(picture, random, row);
      }
      return picture.finish();
    } catch (Error& error) {
      if (error.op().empty()) error.blame(*name);
      throw;
    }
  }

  static Tensor numbers_of(Value value) {
    if (auto* tensor = std::get_if<Tensor>(&value)) return std::move(*tensor);
    const auto* text = std::get_if<TextPtr>(&value);
    if (text == nullptr || !(*text)->is_bytes || (*text)->items.size() != 1) {
      fail(ErrorKind::Runtime, "the input must be numbers, but got ", describe(value), ".");
    }
    const std::string& file = (*text)->items[0];
    return Tensor::copy_of(DType::UInt8, {std::ssize(file)}, file.data());
  }

  std::vector<Part> parts_;
};

}  // namespace

Picture::Picture(Tensor values) : values_(std::move(values)), window_{0, 0, extent_of(values_)} {}

Extent Picture::size() {
  if (transposed_) settle();
  if (decoder_) return window_.size;
  if (values_.rank() < 2) {
    fail(ErrorKind::Runtime, "the image must have the shape (H, W) or (..., H, W, C), but got ", values_.shape(),
         values_.rank() == 1 && values_.dtype() == DType::UInt8 ? ". If it is a file's bytes, Decode it first." : ".");
  }
  if (values_.numel() == 0 || is_complex(values_.dtype())) {
    fail(ErrorKind::Runtime, "the image must be real and not empty, but got ", describe(Value(values_)), ".");
  }
  return window_.size;
}

void Picture::crop(const Box& box) {
  const auto [height, width] = window_.size;
  if (box.top < 0 || box.left < 0 || box.size.height <= 0 || box.size.width <= 0 ||
      box.top + box.size.height > height || box.left + box.size.width > width) {
    fail(ErrorKind::Runtime, "the crop of size ", Dims{box.size.height, box.size.width}, " at ",
         Dims{box.top, box.left}, " exceeds the image, whose height and width are ", Dims{height, width}, ".");
  }
  window_.top += upside_down_ ? height - box.top - box.size.height : box.top;
  window_.left += mirrored_ ? width - box.left - box.size.width : box.left;
  window_.size = box.size;
}

void Picture::flip(bool horizontally) {
  bool& flipped = horizontally ? mirrored_ : upside_down_;
  flipped = !flipped;
}

void Picture::decode() {
  if (decoder_) values_ = std::exchange(decoder_, nullptr)(window_);
}

Dims Picture::shape_for(Extent size) const {
  Dims shape = values_.shape();
  const int64_t first = std::max<int64_t>(values_.rank() - 3, 0);
  shape[first] = size.height;
  shape[first + 1] = size.width;
  return shape;
}

void Picture::redraw(Extent size, const std::function<void(const Pixels&, const Pixels&)>& paint) {
  constexpr int64_t kMostPixels = (int64_t{1} << 31) - 1;
  if (size.height <= 0 || size.width <= 0 || size.height > kMostPixels / size.width) {
    fail(ErrorKind::Runtime, "the result must have from 1 to ", kMostPixels, " pixels, but would be ", size.height,
         " by ", size.width, ".");
  }
  decode();
  if (mirrored_ || upside_down_ || table_) settle();
  Tensor result = Tensor::empty(values_.dtype(), shape_for(size));
  for (int64_t i = 0; i < frames_of(result); ++i) paint(view(values_, i, window_), view(result, i, {0, 0, size}));
  *this = Picture(std::move(result));
}

void Picture::change_values(Axes axes, const std::function<Tensor(Tensor)>& function) {
  constexpr int64_t kWorthATable = 2 * kByteValues;
  const bool is_bytes = decoder_ || (values_.dtype() == DType::UInt8 && values_.rank() == 3 && values_.numel() > 0);
  const bool fits = axes == Axes::Ignored || (axes == Axes::ChannelsFirst) == transposed_;
  if (is_bytes && fits && window_.size.height * window_.size.width >= kWorthATable) {
    try {
      table_ = function(table_ ? table_ : identity_table(decoder_ ? 3 : values_.size(2)));
      transposed_ = transposed_ || axes == Axes::Transposed;
      return;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it comes again below, with the image's own shape
    }
  }
  *this = Picture(function(finish()));
}

Tensor Picture::finish() {
  decode();
  if (!table_ && !mirrored_ && !upside_down_ && window_.size == extent_of(values_)) return std::move(values_);
  const auto [height, width] = window_.size;
  if (table_) {
    const Pixels from = view(values_, 0, window_);
    Tensor result =
        Tensor::empty(table_.dtype(), transposed_ ? Dims{from.channels, height, width} : shape_for(from.size));
    visit_size(result.dtype(), [&]<class T>() {
      look_up_all(from, table_.data<T>(), result.data<T>(), transposed_, mirrored_, upside_down_);
    });
    return result;
  }
  Tensor result = Tensor::empty(values_.dtype(), shape_for(window_.size));
  for (int64_t i = 0; i < frames_of(result); ++i) {
    const Pixels from = view(values_, i, window_);
    const Pixels to = view(result, i, {0, 0, from.size});
    for (int64_t y = 0; y < height; ++y) copy_row(from, upside_down_ ? height - 1 - y : y, to.row(y), mirrored_);
  }
  return result;
}

TransformPtr picture_transform(std::string name, PictureStep step, PictureColumns columns) {
  return std::make_shared<PictureTransform>(
      std::vector<PictureTransform::Part>{{std::move(name), std::move(step), columns}});
}

std::vector<TransformPtr> join_picture_transforms(const std::vector<TransformPtr>& transforms) {
  std::vector<TransformPtr> joined;
  for (const TransformPtr& transform : transforms) {
    const auto* next = dynamic_cast<const PictureTransform*>(transform.get());
    const auto* last = joined.empty() ? nullptr : dynamic_cast<const PictureTransform*>(joined.back().get());
    if (next == nullptr || last == nullptr || !last->can_precede(*next)) {
      joined.push_back(transform);
      continue;
    }
    std::vector<PictureTransform::Part> parts = last->parts();
    parts.insert(parts.end(), next->parts().begin(), next->parts().end());
    joined.back() = std::make_shared<PictureTransform>(std::move(parts));
  }
  return joined;
}

}  // namespace sorus::data
