#include "backend/cpu/depthwise_conv.h"
#include "backend/cpu/direct_conv.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/narrow_conv.h"
#include "backend/cpu/onednn.h"
#include "backend/cpu/simd/kernels.h"
#include "backend/cpu/strided.h"
#include "backend/cpu/tiles.h"
#include "backend/cpu/winograd.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

using Desc = dnnl::memory::desc;
using onednn::dims_of;
using onednn::Plan;

enum class Pass : uint8_t { Forward, ForwardWithBias, Input, Weight };

Plan make_plan(Pass pass, DType dtype, const ConvAttrs& conv, const Dims& image_shape, const Dims& output_shape) {
  const Window& window = conv.window;
  Dims weight_shape = joined({output_shape[1] / conv.groups, image_shape[1] / conv.groups}, window.kernel);
  if (conv.groups > 1) weight_shape.insert(0, conv.groups);
  const auto describe = [&](const Layout& layout) { return onednn::describe(dtype, layout); };
  const DType weight_type = pass == Pass::Weight ? DType::Float32 : dtype;  // partial sums keep their precision
  const Desc image = describe(Layout::channels_last(image_shape));
  const Desc output = describe(Layout::channels_last(output_shape));
  const Desc weight = onednn::describe(weight_type, Layout::row_major(weight_shape));
  const Desc any_weight(dims_of(weight_shape), onednn::type_of(dtype), dnnl::memory::format_tag::any);
  const Desc any_gradient(dims_of(weight_shape), onednn::type_of(weight_type), dnnl::memory::format_tag::any);
  const Desc bias = pass == Pass::ForwardWithBias ? describe(Layout::row_major({output_shape[1]})) : Desc();

  dnnl::memory::dims gaps;
  for (const int64_t dilation : window.dilation) gaps.push_back(dilation - 1);
  const auto stride = dims_of(window.stride);
  const auto before = dims_of(window.before);
  const auto after = dims_of(window.after);
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const dnnl::convolution_forward::primitive_desc forward(onednn::engine(), dnnl::prop_kind::forward_training, kDirect,
                                                          image, any_weight, bias, output, stride, gaps, before, after,
                                                          onednn::attributes());
  if (pass == Pass::Input) {
    return {dnnl::convolution_backward_data::primitive_desc(onednn::engine(), kDirect, image, any_weight, output,
                                                            stride, gaps, before, after, forward, onednn::attributes()),
            {{DNNL_ARG_DIFF_SRC, image, true}, {DNNL_ARG_WEIGHTS, weight}, {DNNL_ARG_DIFF_DST, output}}};
  }
  if (pass == Pass::Weight) {
    return {
        dnnl::convolution_backward_weights::primitive_desc(onednn::engine(), kDirect, image, any_gradient, output,
                                                           stride, gaps, before, after, forward, onednn::attributes()),
        {{DNNL_ARG_SRC, image}, {DNNL_ARG_DIFF_WEIGHTS, weight, true}, {DNNL_ARG_DIFF_DST, output}}};
  }
  std::vector<Plan::Argument> arguments{
      {DNNL_ARG_SRC, image}, {DNNL_ARG_WEIGHTS, weight}, {DNNL_ARG_DST, output, true}};
  if (pass == Pass::ForwardWithBias) arguments.push_back({DNNL_ARG_BIAS, bias});
  return {forward, arguments};
}

onednn::PlanKey plan_key(Pass pass, DType dtype, const ConvAttrs& conv, const Dims& images, const Dims& outputs) {
  const Window& window = conv.window;
  onednn::PlanKey key{static_cast<int64_t>(pass), static_cast<int64_t>(dtype), conv.groups, outputs[1]};
  for (const Dims& part : {images, window.kernel, window.stride, window.dilation, window.before, window.after}) {
    key.append(part.begin(), part.end());
  }
  return key;
}

bool has_tuned_plan(const Call& call) {
  const auto& conv = call.attrs.as<ConvAttrs>();
  const DType dtype = call.inputs[0].dtype();
  Pass pass = call.inputs.size() > 2 ? Pass::ForwardWithBias : Pass::Forward;
  Dims images = call.inputs[0].shape();
  Dims outputs = call.primitive.infer(call)[0].layout.shape;
  if (call.primitive.name == "conv_grad_input") {
    pass = Pass::Input;
    std::swap(images, outputs);
  } else if (call.primitive.name == "conv_grad_weight") {
    pass = Pass::Weight;
    outputs = call.inputs[1].shape();
  }
  return onednn::is_tuned(plan_key(pass, dtype, conv, images, outputs),
                          [&] { return make_plan(pass, dtype, conv, images, outputs); });
}

/// Threads take parts of the batch. For the weight's gradient, their results are then added.
void run_with_onednn(Pass pass, const ConvAttrs& conv, const Tensor& image, const Tensor& weight, const Tensor& output,
                     const Tensor& bias) {
  const int64_t batch = image.size(0);
  const int64_t work = output.numel() * (weight.numel() / weight.size(0)) / 8;
  const int64_t shares = work < kParallelWork ? 1 : std::min<int64_t>(batch, kernel_threads());
  const Tensor partial = pass == Pass::Weight ? Tensor::empty(DType::Float32, {shares, weight.numel()}) : Tensor();
  parallel_for(shares, kParallelWork, [&](int64_t first_share, int64_t last_share) {
    for (int64_t share = first_share; share < last_share; ++share) {
      const int64_t first = batch * share / shares;
      Dims images = image.shape();
      Dims outputs = output.shape();
      images[0] = outputs[0] = batch * (share + 1) / shares - first;
      onednn::cached_plan(plan_key(pass, image.dtype(), conv, images, outputs),
                          [&] { return make_plan(pass, image.dtype(), conv, images, outputs); })
          .run({image.data() + first * (image.bytes() / batch),
                partial ? partial.data() + share * (partial.bytes() / shares) : weight.data(),
                output.data() + first * (output.bytes() / batch), bias ? bias.data() : nullptr});
    }
  });
  if (!partial) return;
  auto* sums = partial.data<float>();
  simd().column_sums(sums, sums, {shares, weight.numel()}, weight.numel());
  cast_tile(DType::Float32, weight.dtype())(weight.data(), sums, nullptr, nullptr, weight.numel());
}

/// Each pass reads two of image, weight and output, and writes the third.
void run_pass(Pass pass, const Call& call, const Tensor& image, const Tensor& weight, const Tensor& output,
              const Tensor& bias = {}) {
  const auto& conv = call.attrs.as<ConvAttrs>();
  const Window& window = conv.window;
  const int64_t in_channels = image.size(1);
  const int64_t out_channels = output.size(1);
  const bool is_depthwise = depthwise::suits(conv, in_channels, out_channels);
  if ((conv.groups > 1 && !is_depthwise) || is_half(image.dtype())) {
    return run_with_onednn(pass, conv, image, weight, output, bias);
  }
  const auto choose = [&](auto for_depthwise, auto by_winograd, auto for_narrow, auto in_general) {
    if (is_depthwise) return for_depthwise;
    if (winograd::pays(window, image.size(0), in_channels, out_channels)) return by_winograd;
    const auto suits = pass == Pass::Input ? narrow::suits_input : narrow::suits_output;
    return suits(window, in_channels, out_channels) ? for_narrow : in_general;
  };
  if (pass == Pass::Input) {
    choose(depthwise::input_gradient, winograd::input_gradient, narrow::input_gradient, direct::input_gradient)(
        window, image, weight, output);
  } else if (pass == Pass::Weight) {
    choose(depthwise::weight_gradient, winograd::weight_gradient, narrow::weight_gradient, direct::weight_gradient)(
        window, image, weight, output);
  } else {
    choose(depthwise::forward, winograd::forward, narrow::forward, direct::forward)(window, image, weight, bias,
                                                                                    output);
  }
}

void conv(const Call& call, TensorSpan outputs) {
  const Tensor bias = call.inputs.size() > 2 ? row_major(call.inputs[2]) : Tensor();
  run_pass(bias ? Pass::ForwardWithBias : Pass::Forward, call, channels_last(call.inputs[0]), row_major(call.inputs[1]),
           outputs[0], bias);
}

void conv_grad_input(const Call& call, TensorSpan outputs) {
  run_pass(Pass::Input, call, outputs[0], row_major(call.inputs[1]), channels_last(call.inputs[0]));
}

void conv_grad_weight(const Call& call, TensorSpan outputs) {
  run_pass(Pass::Weight, call, channels_last(call.inputs[0]), outputs[0], channels_last(call.inputs[1]));
}

/// Padding so wide that a window sees nothing else is rare, and left to the decomposition.
bool accepts(const Call& call) {
  const Window& window = call.attrs.as<ConvAttrs>().window;
  for (size_t i = 0; i < window.kernel.size(); ++i) {
    if (std::max(window.before[i], window.after[i]) > (window.kernel[i] - 1) * window.dilation[i]) return false;
  }
  return accepts_float32(call) || accepts_bfloat16(call) || (accepts_float16(call) && has_tuned_plan(call));
}

}  // namespace

void add_conv_kernels(KernelTable& table) {
  table["conv"] = {conv, accepts, input_bit(0), run_then_finish<conv>};
  table["conv_grad_input"] = {conv_grad_input, accepts, input_bit(0), run_then_finish<conv_grad_input>};
  table["conv_grad_weight"] = {conv_grad_weight, accepts, input_bit(0) | input_bit(1)};
}

}  // namespace sorus::cpu
