#include "data/augment.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/visit.h"
#include "data/one_column.h"
#include "data/transforms.h"

namespace sorus::data {
namespace {

/// Where the values of one image lie.
struct Frame {
  Extent size;
  int64_t channels;
  bool channels_last;

  /// The image is the last three axes of `images`, or its only two.
  Frame(const Tensor& images, bool is_hwc) : channels_last(is_hwc && images.rank() > 2) {
    size = channels_last ? Extent{images.size(-3), images.size(-2)} : Extent{images.size(-2), images.size(-1)};
    channels = images.rank() == 2 ? 1 : images.size(channels_last ? -1 : -3);
  }

  Box clipped(const Box& box) const {
    const int64_t top = std::clamp<int64_t>(box.top, 0, size.height);
    const int64_t left = std::clamp<int64_t>(box.left, 0, size.width);
    return {top,
            left,
            {std::clamp(box.top + box.size.height, top, size.height) - top,
             std::clamp(box.left + box.size.width, left, size.width) - left}};
  }

  /// Calls `visit(offset, count, plane)` for each run of adjacent values within `box`.
  void for_runs(const Box& box, const std::function<void(int64_t, int64_t, int64_t)>& visit) const {
    const Box inside = clipped(box);
    const int64_t step = channels_last ? channels : 1;
    for (int64_t plane = 0; plane < (channels_last ? 1 : channels); ++plane) {
      for (int64_t y = inside.top; y < inside.top + inside.size.height; ++y) {
        visit(((plane * size.height + y) * size.width + inside.left) * step, inside.size.width * step, plane);
      }
    }
  }
};

Tensor writable(Tensor image) {
  const DType dtype = image.dtype();
  return writable_as(std::move(image), dtype);
}

template <class Colour>
void paint(const Tensor& image, const Frame& frame, const Box& box, const Colour& colour) {
  visit_dtype(image.dtype(), [&]<class T>() {
    frame.for_runs(box, [&](int64_t offset, int64_t count, int64_t plane) {
      T* run = image.data<T>() + offset;
      for (int64_t i = 0; i < count; ++i) run[i] = convert<T>(colour(frame.channels_last ? i % frame.channels : plane));
    });
  });
}

void require_image(const Tensor& image, std::string_view axes) {
  if (image.rank() == 2 || image.rank() == 3) return;
  fail(ErrorKind::Runtime, "the image must have the shape ", axes, " or (H, W), but got ", image.shape(), ".");
}

/// Item i of `batch` becomes `shares[i]` of itself, and for the rest item `partners[i]`.
Tensor mixed(const Tensor& batch, const std::vector<int64_t>& partners, const std::vector<double>& shares) {
  Tensor result = Tensor::empty(batch.dtype(), batch.shape());
  const int64_t count = product(batch.shape(), 1, batch.rank());
  visit_dtype(batch.dtype(), [&]<class T>() {
    using Real = std::conditional_t<sizeof(T) < 8, float, double>;
    for (int64_t item = 0; item < batch.size(0); ++item) {
      const T* own = batch.data<T>() + item * count;
      const auto share = static_cast<Real>(shares[item]);
      std::transform(own, own + count, batch.data<T>() + partners[item] * count, result.data<T>() + item * count,
                     [share](T mine, T theirs) {
                       const Real other = convert<Real>(theirs);
                       return convert<T>(other + share * (convert<Real>(mine) - other));
                     });
    }
  });
  return result;
}

/// Mixes the images with their partners, and gives the share of its own that each has kept.
using Mixer = std::function<std::vector<double>(Tensor& images, const std::vector<int64_t>& partners, Random&)>;

void mix_batch(Row& row, const Mixer& mixer) {
  if (row.values.size() != 2) {
    fail(ErrorKind::Runtime, "the input should have 2 columns (image and label), but got ", row.values.size(), ".");
  }
  auto* images = std::get_if<Tensor>(row.values.data());
  auto* labels = std::get_if<Tensor>(&row.values[1]);
  if (images == nullptr || images->rank() != 4) {
    fail(ErrorKind::Runtime, "the input image is not in shape of <B,H,W,C> or <B,C,H,W>, but is ",
         describe(row.values[0]), ". You may need to perform Batch first.");
  }
  if (labels == nullptr) {
    fail(ErrorKind::Runtime, "the label must be in a numeric type, but got ", describe(row.values[1]), ".");
  }
  if (labels->rank() != 2 && labels->rank() != 3) {
    fail(ErrorKind::Runtime, "the input label is not in shape of <Batch,Class> or <Batch,Row,Class>, but ",
         labels->shape(), ". You may need to perform OneHot and Batch first.");
  }
  if (labels->size(0) != images->size(0)) {
    fail(ErrorKind::Runtime, "the batch sizes of image and label must be the same, but got ", images->size(0), " and ",
         labels->size(0), ".");
  }
  Random random(row.seed);
  const std::vector<int64_t> partners = draw_permutation(random, images->size(0));
  const std::vector<double> shares = mixer(*images, partners, random);
  *labels = mixed(writable_as(*labels, DType::Float32), partners, shares);
}

TransformPtr mixing_transform(std::string name, Mixer mixer) {
  return make_transform(
      [name = std::move(name), mixer = std::move(mixer)](Row& row) { blaming(name, [&] { mix_batch(row, mixer); }); });
}

}  // namespace

TransformPtr erase(const Box& box, const std::vector<double>& colour) {
  return tensor_transform("Erase", [box, colour](Tensor image) {
    if (image.rank() != 3 || image.size(2) != 3) {
      fail(ErrorKind::Runtime, "the image must have the shape (H, W, 3), but got ", image.shape(), ".");
    }
    if (std::max(box.top + 1, box.size.height) > image.size(0) ||
        std::max(box.left + 1, box.size.width) > image.size(1)) {
      fail(ErrorKind::Runtime, "the box of ", box.size.height, " by ", box.size.width, " at (", box.top, ", ", box.left,
           ") does not fit in the image of shape ", image.shape(), ".");
    }
    image = writable(std::move(image));
    paint(image, {image, true}, box, [&](int64_t channel) { return colour.at(channel); });
    return image;
  });
}

TransformPtr cut_out(int64_t length, int64_t patches, bool channels_last) {
  return drawing_transform("CutOut", [=](Tensor image, Random& random) {
    require_image(image, channels_last ? "(H, W, C)" : "(C, H, W)");
    const Frame frame(image, channels_last);
    if (length > std::min(frame.size.height, frame.size.width)) {
      fail(ErrorKind::Runtime, "the box size is too large for image erase: the 'length' is ", length,
           ", but the image of shape ", image.shape(), " is ", frame.size.height, " by ", frame.size.width,
           " with is_hwc=", channels_last ? "True" : "False", ".");
    }
    image = writable(std::move(image));
    const size_t bytes = size_of(image.dtype());
    for (int64_t patch = 0; patch < patches; ++patch) {
      const int64_t top = random.below(frame.size.height + length + 1) - length;
      const int64_t left = random.below(frame.size.width + length + 1) - length;
      frame.for_runs({top, left, {length, length}}, [&](int64_t offset, int64_t count, int64_t) {
        std::memset(image.data() + offset * bytes, 0, count * bytes);
      });
    }
    return image;
  });
}

TransformPtr random_erasing(Interval scale, Interval ratio, const std::vector<double>& colour, int64_t attempts) {
  return drawing_transform("RandomErasing", [=](Tensor image, Random& random) {
    require_image(image, "(C, H, W)");
    const Frame frame(image, false);
    if (colour.size() > 1 && std::ssize(colour) != frame.channels) {
      fail(ErrorKind::Runtime, "the 'value' has ", colour.size(), " numbers, but the (C, H, W) image's shape is ",
           image.shape(), ".");
    }
    const auto height = static_cast<double>(frame.size.height);
    const auto width = static_cast<double>(frame.size.width);
    for (int64_t attempt = 0; attempt < attempts; ++attempt) {
      const double area = scale.draw(random) * height * width;
      const double aspect = ratio.draw(random);
      const double across = std::round(std::sqrt(area * aspect));
      const double down = std::round(std::sqrt(area / aspect));
      if (!(across < width && down < height)) continue;
      const Extent size{static_cast<int64_t>(down), static_cast<int64_t>(across)};
      const Box box{random.below(frame.size.height - size.height + 1), random.below(frame.size.width - size.width + 1),
                    size};
      image = writable(std::move(image));
      if (colour.empty()) {
        paint(image, frame, box, [&](int64_t) { return draw_normal(random); });
      } else {
        paint(image, frame, box, [&](int64_t channel) { return colour[colour.size() == 1 ? 0 : channel]; });
      }
      break;
    }
    return image;
  });
}

TransformPtr mix_up_batch(double alpha) {
  return mixing_transform("MixUpBatch", [alpha](Tensor& images, const std::vector<int64_t>& partners, Random& random) {
    std::vector<double> shares(partners.size(), draw_beta(random, alpha));
    images = mixed(images, partners, shares);
    return shares;
  });
}

TransformPtr cut_mix_batch(bool channels_last, double alpha, double probability) {
  return mixing_transform("CutMixBatch", [=](Tensor& images, const std::vector<int64_t>& partners, Random& random) {
    const Frame frame(images, channels_last);
    if (frame.channels != 1 && frame.channels != 3) {
      fail(ErrorKind::Runtime, "the input image is not in channel of 1 or 3: the ", channels_last ? "NHWC" : "NCHW",
           " batch has the shape ", images.shape(), ".");
    }
    const Tensor old = images;
    images = writable(old);
    const auto [height, width] = frame.size;
    const int64_t count = frame.channels * height * width;
    const size_t bytes = size_of(old.dtype());
    std::vector<double> shares(partners.size(), 1);
    for (int64_t item = 0; item < old.size(0) && count > 0; ++item) {
      if (draw_unit(random) >= probability) continue;
      const double side = std::sqrt(1 - draw_beta(random, alpha));
      const Extent size{static_cast<int64_t>(side * static_cast<double>(height)),
                        static_cast<int64_t>(side * static_cast<double>(width))};
      const Box box =
          frame.clipped({random.below(height) - size.height / 2, random.below(width) - size.width / 2, size});
      frame.for_runs(box, [&](int64_t offset, int64_t run, int64_t) {
        std::memcpy(images.data() + (item * count + offset) * bytes,
                    old.data() + (partners[item] * count + offset) * bytes, run * bytes);
      });
      shares[item] -= static_cast<double>(box.size.height * box.size.width) / static_cast<double>(height * width);
    }
    return shares;
  });
}

TransformPtr distort(const std::string& name, const std::array<double, 4>& matrix, const std::array<double, 2>& shift,
                     bool is_relative, Interpolation mode, const Fill& fill) {
  return make_transform([=](Row& row) {
    Extent size;
    blaming(name, [&] {
      require_image(only_tensor(row), "(H, W, C)");
      size = Frame(only_tensor(row), true).size;
    });
    const std::array<double, 2> sides{static_cast<double>(size.width), static_cast<double>(size.height)};
    std::vector<double> rows;
    for (size_t axis = 0; axis < 2; ++axis) {
      const double along_x = matrix[2 * axis];
      const double along_y = matrix[2 * axis + 1];
      const double centring = (sides[axis] - 1 - along_x * (sides[0] - 1) - along_y * (sides[1] - 1)) / 2;
      rows.insert(rows.end(), {along_x, along_y, centring - std::trunc(shift[axis] * (is_relative ? sides[axis] : 1))});
    }
    warp(name, std::move(rows), size, mode, fill)->apply(row);
  });
}

TransformPtr require_colour_bytes(std::string name) {
  return tensor_transform(std::move(name), [](Tensor image) {
    if (image.rank() == 3 && image.size(2) == 3 && image.dtype() == DType::UInt8) return image;
    fail(ErrorKind::Runtime, "the image must be uint8 of shape (H, W, 3), but got ", describe(Value(image)), ".");
  });
}

}  // namespace sorus::data
