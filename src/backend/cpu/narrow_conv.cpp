#include "backend/cpu/narrow_conv.h"

#include <vector>

#include "backend/cpu/direct_conv.h"
#include "backend/cpu/gemm.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

namespace sorus::cpu::narrow {
namespace {

/// At stride one, a convolution is the transpose of another, from its output to its input, with flipped taps.
Window transposed(const Window& window) {
  Window result = window;
  std::swap(result.input, result.output);
  for (size_t i = 0; i < window.kernel.size(); ++i) {
    result.before[i] = window.kernel[i] - 1 - window.before[i];
    result.after[i] = window.kernel[i] - 1 - window.after[i];
  }
  return result;
}

Tensor transposed(const Tensor& weight) {
  const Layout swapped = weight.layout().permute({1, 0, 2, 3});
  return weight.with_layout(
      swapped.slice({0, 0, weight.size(2) - 1, weight.size(3) - 1}, {1, 1, -1, -1}, swapped.shape));
}

/// Each pixel of `from` times the weight gives a whole patch, which is added to `to` where its window lies.
void spread(const Window& window, const Tensor& to, const Tensor& weight, const Tensor& from, const float* bias) {
  const int64_t channels = to.size(1);
  const int64_t depth = from.size(1);
  const int64_t run = window.kernel[1] * channels;
  const int64_t patch = window.kernel[0] * run;
  const PackedMatrix packed({channels_last(weight).data<float>(), patch, 1}, {depth, patch});
  const int64_t height = window.output[0];
  const int64_t width = window.output[1];
  const int64_t pitch = (window.before[1] + window.input[1] + window.after[1]) * channels;
  const int64_t lines_at_once = std::min(height, ceil_div(32768, width * patch));

  parallel_for(to.size(0), height * width * patch, [&](int64_t first, int64_t last) {
    const Storage memory(host_allocator(), lines_at_once * width * patch * sizeof(float));
    auto* patches = static_cast<float*>(memory.data());
    std::vector<float> canvas((window.before[0] + window.input[0] + window.after[0]) * pitch);
    for (int64_t image = first; image < last; ++image) {
      for (int64_t c = 0; c < channels; ++c) canvas[c] = bias != nullptr ? bias[c] : 0;
      for (int64_t filled = channels; filled < std::ssize(canvas); filled *= 2) {
        std::copy_n(canvas.begin(), std::min(filled, std::ssize(canvas) - filled), canvas.begin() + filled);
      }
      for (int64_t line = 0; line < height; line += lines_at_once) {
        const int64_t lines = std::min(lines_at_once, height - line);
        const float* pixels = from.data<float>() + (image * height + line) * width * depth;
        simd().multiply_panels({lines * width, patch, depth, {pixels, depth, 1}, packed.panels(), patches, patch, {}});
        // Down a column of pixels, so that no sum waits for the one before it.
        for (int64_t tap = 0; tap < window.kernel[0]; ++tap) {
          for (int64_t x = 0; x < width; ++x) {
            simd().add_rows(canvas.data() + (line * window.stride[0] + tap) * pitch + x * window.stride[1] * channels,
                            window.stride[0] * pitch, patches + x * patch + tap * run, width * patch, {lines, run});
          }
        }
      }
      const Block inside{window.input[0], window.input[1] * channels};
      simd().copy_rows(to.data<float>() + image * inside.rows * inside.columns, inside.columns,
                       canvas.data() + window.before[0] * pitch + window.before[1] * channels, pitch, inside);
    }
  });
}

}  // namespace

bool suits_input(const Window& window, int64_t in_channels, int64_t out_channels) {
  return window.dilation == Dims{1, 1} && element_count(window.kernel) > 1 && in_channels <= 8 && out_channels >= 8;
}

bool suits_output(const Window& window, int64_t in_channels, int64_t out_channels) {
  return window.stride == Dims{1, 1} && suits_input(window, out_channels, in_channels);
}

void forward(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& bias,
             const Tensor& output) {
  spread(transposed(window), output, transposed(weight), image, bias ? bias.data<float>() : nullptr);
}

void input_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output) {
  spread(window, image, weight, output, nullptr);
}

void weight_gradient(const Window& window, const Tensor& image, const Tensor& weight, const Tensor& output) {
  const Tensor target = transposed(weight);
  const Tensor result = Tensor::empty(DType::Float32, target.shape());
  direct::weight_gradient(transposed(window), output, result, image);
  copy_elements(result, target);
}

}  // namespace sorus::cpu::narrow
