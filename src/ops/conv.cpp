#include "ops/conv.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/views.h"

// The three primitives are the three ways to hold two of image, weight and output fixed in one trilinear form,
// so each one's derivatives are the other two.

namespace sorus::ops {
namespace {

Tensor convolve(const Tensor& x, const Tensor& weight, const Attrs& attrs, const Tensor& bias = {});
Tensor image_gradient(const Tensor& output, const Tensor& weight, const Attrs& attrs);
Tensor weight_gradient(const Tensor& x, const Tensor& output, const Attrs& attrs);

Tensor per_channel(const Tensor& bias, size_t spatial_rank) {
  return reshape(bias, joined(bias.shape(), Dims(spatial_rank, 1)));
}

// The decompositions multiply these matrices, one for each group.
Tensor weight_matrices(const Tensor& weight, int64_t groups) {
  return reshape(weight, {groups, weight.size(0) / groups, product(weight.shape(), 1, weight.rank())});
}

Tensor output_matrices(const Tensor& output, const ConvAttrs& conv) {
  return reshape(output,
                 {output.size(0), conv.groups, output.size(1) / conv.groups, element_count(conv.window.output)});
}

Tensor patch_matrices(const Tensor& x, const ConvAttrs& conv) {
  const int64_t depth = x.size(1) / conv.groups * element_count(conv.window.kernel);
  return reshape(unfold(x, conv.window), {x.size(0), conv.groups, depth, element_count(conv.window.output)});
}

Dims output_shape(const Call& call) {
  return joined({call.inputs[0].size(0), call.inputs[1].size(0)}, call.attrs.as<ConvAttrs>().window.output);
}

const Primitive kConv{
    .name = "conv",
    .infer =
        [](const Call& call) { return one_result(call.inputs[0].dtype(), Layout::channels_last(output_shape(call))); },
    .derivative =
        [](const Backward& b) {
          Tensors gradients(b.inputs.size());
          if (gradients.size() > 2 && b.wanted[2]) {
            Dims axes = all_axes(b.grad().rank());
            axes.erase(1);
            gradients[2] = sum(b.grad(), axes);
          }
          if (b.wanted[0]) gradients[0] = image_gradient(b.grad(), b.inputs[1], b.attrs);
          if (b.wanted[1]) gradients[1] = weight_gradient(b.inputs[0], b.grad(), b.attrs);
          return gradients;
        },
    .reads = {input_bit(1), input_bit(0)},
    .decompose = [](const Call& call) -> Tensors {
      if (is_half(call.inputs[0].dtype())) return apply_widened(call);
      const auto& conv = call.attrs.as<ConvAttrs>();
      const Tensor rows = matmul(weight_matrices(call.inputs[1], conv.groups), patch_matrices(call.inputs[0], conv));
      const Tensor output = reshape(rows, output_shape(call));
      return {call.inputs.size() > 2 ? output + per_channel(call.inputs[2], conv.window.output.size()) : output};
    },
};

Dims batch_and_channels(const Call& call) {
  return {call.inputs[0].size(0), call.inputs[1].size(1) * call.attrs.as<ConvAttrs>().groups};
}

const Primitive kConvGradInput{
    .name = "conv_grad_input",
    .infer =
        [](const Call& call) {
          const Dims shape = joined(batch_and_channels(call), call.attrs.as<ConvAttrs>().window.input);
          return one_result(call.inputs[0].dtype(), Layout::channels_last(shape));
        },
    .derivative = [](const Backward& b) -> Tensors {
      return {b.wanted[0] ? convolve(b.grad(), b.inputs[1], b.attrs) : Tensor(),
              b.wanted[1] ? weight_gradient(b.grad(), b.inputs[0], b.attrs) : Tensor()};
    },
    .reads = {input_bit(1), input_bit(0)},
    .decompose = [](const Call& call) -> Tensors {
      if (is_half(call.inputs[0].dtype())) return apply_widened(call);
      const auto& conv = call.attrs.as<ConvAttrs>();
      const Tensor patches =
          matmul(swap_axes(weight_matrices(call.inputs[1], conv.groups), 1, 2), output_matrices(call.inputs[0], conv));
      const Dims shape = joined(joined(batch_and_channels(call), conv.window.kernel), conv.window.output);
      return {fold(reshape(patches, shape), conv.window)};
    },
};

Dims weight_shape(const Call& call) {
  const auto& conv = call.attrs.as<ConvAttrs>();
  return joined({call.inputs[1].size(1), call.inputs[0].size(1) / conv.groups}, conv.window.kernel);
}

const Primitive kConvGradWeight{
    .name = "conv_grad_weight",
    .infer = [](const Call& call) { return row_major_result(call.inputs[0].dtype(), weight_shape(call)); },
    .derivative = [](const Backward& b) -> Tensors {
      return {b.wanted[0] ? image_gradient(b.inputs[1], b.grad(), b.attrs) : Tensor(),
              b.wanted[1] ? convolve(b.inputs[0], b.grad(), b.attrs) : Tensor()};
    },
    .reads = {input_bit(1), input_bit(0)},
    .decompose = [](const Call& call) -> Tensors {
      if (is_half(call.inputs[0].dtype())) return apply_widened(call);
      const auto& conv = call.attrs.as<ConvAttrs>();
      const Tensor per_sample =
          matmul(output_matrices(call.inputs[1], conv), swap_axes(patch_matrices(call.inputs[0], conv), 2, 3));
      return {reshape(sum(per_sample, Dims{0}), weight_shape(call))};
    },
};

Tensor convolve(const Tensor& x, const Tensor& weight, const Attrs& attrs, const Tensor& bias) {
  return bias ? apply_one(kConv, {x, weight, bias}, attrs) : apply_one(kConv, {x, weight}, attrs);
}

Tensor image_gradient(const Tensor& output, const Tensor& weight, const Attrs& attrs) {
  return apply_one(kConvGradInput, {output, weight}, attrs);
}

Tensor weight_gradient(const Tensor& x, const Tensor& output, const Attrs& attrs) {
  return apply_one(kConvGradWeight, {x, output}, attrs);
}

void check_operands(const Tensor& x, const Tensor& weight, const Tensor& bias, int64_t groups, bool transposed) {
  require_floating(x.dtype(), "the input");
  require_same_dtype(x, "the input", weight, "the weight");
  if (weight.rank() != x.rank()) {
    fail(ErrorKind::ShapeMismatch, "the weight must have as many dimensions as the input, but their shapes are ",
         weight.shape(), " and ", x.shape(), ".");
  }
  if (groups < 1 || groups > std::max<int64_t>(weight.size(0), 1) || weight.size(0) % groups != 0) {
    fail(ErrorKind::ShapeMismatch, "the number of groups must divide the first size of the weight's shape ",
         weight.shape(), ", but got ", groups, ".");
  }
  int64_t in_channels = weight.size(1) * groups;
  int64_t out_channels = weight.size(0);
  if (transposed) std::swap(in_channels, out_channels);
  if (x.size(1) != in_channels) {
    fail(ErrorKind::ShapeMismatch, "the input of shape ", x.shape(), " has ", x.size(1),
         " channels, but the weight of shape ", weight.shape(), " takes ", in_channels, ".");
  }
  if (bias) {
    require_same_dtype(x, "the input", bias, "the bias");
    require_shape(bias, {out_channels}, "the bias");
  }
}

}  // namespace

Tensor conv(const Tensor& x, const Tensor& weight, const Tensor& bias, const Dims& stride, const Padding& padding,
            const Dims& dilation, int64_t groups) {
  const Dims input = spatial_shape(x, stride.size());
  check_operands(x, weight, bias, groups, false);
  const Attrs attrs(
      ConvAttrs{make_window(input, spatial_shape(weight, input.size()), stride, padding, dilation), groups});
  return convolve(x, weight, attrs, bias);
}

Tensor conv_transpose(const Tensor& x, const Tensor& weight, const Tensor& bias, const Dims& stride,
                      const Padding& padding, const Dims& dilation, int64_t groups, const Dims& output_padding) {
  const Dims input = spatial_shape(x, stride.size());
  check_operands(x, weight, bias, groups, true);
  const Dims kernel = spatial_shape(weight, input.size());
  make_window(Dims(input.size(), int64_t{1} << 61), kernel, stride, padding, dilation);  // checks what is used below

  Dims output;
  for (size_t i = 0; i < input.size(); ++i) {
    if (output_padding.size() != input.size() || output_padding[i] < 0 || output_padding[i] >= stride[i] ||
        (padding.same && output_padding[i] != 0)) {
      fail(ErrorKind::Value, "the output padding must be smaller than the stride ", stride,
           ", and zero with 'same' padding, but got ", output_padding, ".");
    }
    output.push_back(element_count({input[i], stride[i]}));
    if (!padding.same) {
      output[i] +=
          (kernel[i] - 1) * dilation[i] + 1 - stride[i] + output_padding[i] - padding.before[i] - padding.after[i];
    }
    if (output[i] < 1 || input[i] < 1) {
      fail(ErrorKind::ShapeMismatch, "an input of size ", input, " with a kernel of size ", kernel,
           " leaves no output after the padding is taken off.");
    }
  }
  const Attrs attrs(ConvAttrs{make_window(output, kernel, stride, padding, dilation), groups});
  const Tensor image = image_gradient(x, weight, attrs);
  return bias ? image + per_channel(bias, input.size()) : image;
}

}  // namespace sorus::ops
