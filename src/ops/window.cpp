#include "ops/window.h"

#include "ops/checks.h"
#include "ops/creation.h"
#include "ops/movement.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

void require_entries(const Dims& values, size_t count, int64_t lowest, std::string_view name) {
  constexpr int64_t kHighest = 1 << 30;
  const auto in_range = [&](int64_t value) { return value >= lowest && value <= kHighest; };
  if (values.size() != count || !std::all_of(values.begin(), values.end(), in_range)) {
    fail(ErrorKind::Value, name, " must be ", count, " numbers in the range [", lowest, ", ", kHighest, "], but got ",
         values, ".");
  }
}

/// The padded image, long enough for a last window that hangs over its end.
Dims padded_shape(const Dims& leading, const Window& window) {
  Dims shape = subrange(leading, 0, 2);
  for (size_t i = 0; i < window.input.size(); ++i) {
    const int64_t reach = (window.output[i] - 1) * window.stride[i] + (window.kernel[i] - 1) * window.dilation[i] + 1;
    shape.push_back(std::max(reach, window.before[i] + window.input[i]));
  }
  return shape;
}

Layout patches_within(const Dims& padded, const Window& window) {
  const Dims strides = Layout::row_major(padded).strides;
  Layout patches{joined(joined(subrange(padded, 0, 2), window.kernel), window.output), subrange(strides, 0, 2)};
  for (const Dims* steps : {&window.dilation, &window.stride}) {
    for (size_t i = 0; i < steps->size(); ++i) patches.strides.push_back((*steps)[i] * strides[2 + i]);
  }
  return patches;
}

}  // namespace

Dims spatial_shape(const Tensor& x, size_t rank) {
  if (rank < 1 || rank > 3) fail(ErrorKind::Value, "images must have 1 to 3 spatial axes, but got ", rank, ".");
  if (x.shape().size() != rank + 2) {
    constexpr std::array forms{"(N, C, L)", "(N, C, H, W)", "(N, C, D, H, W)"};
    fail(ErrorKind::ShapeMismatch, "the input must have ", rank + 2, " dimensions, ", forms[rank - 1],
         ", but got the shape ", x.shape(), ".");
  }
  return subrange(x.shape(), 2, rank + 2);
}

Window make_window(const Dims& input, const Dims& kernel, const Dims& stride, const Padding& padding,
                   const Dims& dilation, bool ceil_mode) {
  const size_t rank = input.size();
  require_entries(kernel, rank, 1, "the kernel size");
  require_entries(stride, rank, 1, "the stride");
  require_entries(dilation, rank, 1, "the dilation");
  Window window{input, input, kernel, stride, dilation, padding.before, padding.after};
  if (padding.same) window.before = window.after = Dims(rank, 0);
  require_entries(window.before, rank, 0, "the padding");
  require_entries(window.after, rank, 0, "the padding");

  for (size_t i = 0; i < rank; ++i) {
    const int64_t span = (kernel[i] - 1) * dilation[i] + 1;
    if (padding.same) {
      const int64_t total = std::max<int64_t>((ceil_div(input[i], stride[i]) - 1) * stride[i] + span - input[i], 0);
      window.before[i] = total / 2;
      window.after[i] = total - total / 2;
    }
    const int64_t padded = window.before[i] + input[i] + window.after[i];
    const int64_t room = padded - span + (ceil_mode ? stride[i] - 1 : 0);
    if (room < 0 || input[i] == 0) {
      fail(ErrorKind::ShapeMismatch, "a kernel of size ", kernel, " spans ", span, " pixels along spatial axis ", i,
           ", but the input of size ", input, " has ", input[i], " there, and ", padded, " with its padding.");
    }
    window.output[i] = room / stride[i] + 1;
    if (ceil_mode && (window.output[i] - 1) * stride[i] >= window.before[i] + input[i]) --window.output[i];
  }
  return window;
}

Tensor unfold(const Tensor& x, const Window& window) {
  const Dims padded = padded_shape(x.shape(), window);
  const Tensor image = embed(x, {joined({0, 0}, window.before), Dims(padded.size(), 1), padded}, 0);
  return as_strided(image, patches_within(padded, window));
}

Tensor fold(const Tensor& patches, const Window& window) {
  const Dims padded = padded_shape(patches.shape(), window);
  const Tensor image =
      update_view(zeros(padded, patches.dtype()), patches, patches_within(padded, window), Merge::Add, true);
  return slice(image,
               {joined({0, 0}, window.before), Dims(padded.size(), 1), joined(subrange(padded, 0, 2), window.input)});
}

}  // namespace sorus::ops
