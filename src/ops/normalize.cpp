#include "ops/normalize.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/creation.h"
#include "ops/reduce.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

Tensor per_channel(const Tensor& values, const Tensor& x) {
  return reshape(values, joined(values.shape(), Dims(x.rank() - 2, 1)));
}

/// The decompositions see a tensor as (batch, group, the group's elements).
class Groups {
 public:
  Groups(const Tensor& x, const NormalizeAttrs& attrs)
      : shape_{x.size(0), attrs.groups, product(x.shape(), 1, x.rank()) / attrs.groups},
        axes_(attrs.across_batch ? Dims{0, 2} : Dims{2}) {
    const Tensor grouped = split(x);
    mean = average(grouped);
    const Tensor centred = grouped - mean;
    variance = average(square(centred));
    scale = rsqrt(variance + attrs.eps);
    standardized = centred * scale;
  }
  Tensor split(const Tensor& x) const { return reshape(x, shape_); }
  Tensor average(const Tensor& grouped) const { return ops::mean(grouped, axes_, true); }

  Tensor mean;
  Tensor variance;
  Tensor scale;
  Tensor standardized;

 private:
  Dims shape_;
  Dims axes_;
};

/// Takes the input, gamma, the mean, the variance and the output's cotangent. Gives those of the input, gamma and beta.
const Primitive kNormalizeGrad{
    .name = "normalize_grad",
    .infer = [](const Call& call) -> Specs {
      const Tensor& x = call.inputs[0];
      const TensorSpec channels{x.dtype(), Layout::row_major({x.size(1)})};
      return {{x.dtype(), Layout::channels_last(x.shape())}, channels, channels};
    },
    // The statistics are computed again, because they too depend on the input.
    .decompose = [](const Call& call) -> Tensors {
      const Tensor& x = call.inputs[0];
      const Tensor& g = call.inputs[4];
      const Groups groups(x, call.attrs.as<NormalizeAttrs>());
      const Tensor scaled = groups.split(g * per_channel(call.inputs[1], x));
      const Tensor dx = groups.scale * (scaled - groups.average(scaled) -
                                        groups.standardized * groups.average(scaled * groups.standardized));
      Dims axes = all_axes(x.rank());
      axes.erase(1);
      return {reshape(dx, x.shape()), sum(g * reshape(groups.standardized, x.shape()), axes), sum(g, axes)};
    },
    .differentiable_outputs = 3,
};

constexpr Reads kNormalizeReads = input_bit(0) | input_bit(1) | output_bit(1) | output_bit(2);

/// Takes (batch, channels, *spatial), gamma and beta. Gives the output, and each group's mean and biased variance.
const Primitive kNormalize{
    .name = "normalize",
    .infer = [](const Call& call) -> Specs {
      const Tensor& x = call.inputs[0];
      const auto& attrs = call.attrs.as<NormalizeAttrs>();
      const TensorSpec statistic{x.dtype(), Layout::row_major({attrs.across_batch ? 1 : x.size(0), attrs.groups, 1})};
      return {{x.dtype(), Layout::channels_last(x.shape())}, statistic, statistic};
    },
    .derivative =
        [](const Backward& b) {
          return apply(kNormalizeGrad, Tensors{b.inputs[0], b.inputs[1], b.outputs[1], b.outputs[2], b.grad()},
                       b.attrs);
        },
    .reads = {kNormalizeReads, kNormalizeReads, kNormalizeReads},
    .decompose = [](const Call& call) -> Tensors {
      const Tensor& x = call.inputs[0];
      const Groups groups(x, call.attrs.as<NormalizeAttrs>());
      const Tensor output =
          reshape(groups.standardized, x.shape()) * per_channel(call.inputs[1], x) + per_channel(call.inputs[2], x);
      return {output, stop_gradient(groups.mean), stop_gradient(groups.variance)};
    },
};

/// One value for each channel of `x`, in the dtype in which `x` is computed.
Tensor channel_values(const Tensor& given, const Scalar& absent, const Tensor& x, std::string_view name) {
  const DType dtype = compute_type(x.dtype());
  if (!given) return full({x.size(1)}, absent, dtype);
  require_floating(given.dtype(), name);
  if (given.shape() != Dims{x.size(1)}) {
    fail(ErrorKind::ShapeMismatch, "the input of shape ", x.shape(), " has ", x.size(1), " channels, but ", name,
         " has the shape ", given.shape(), ".");
  }
  return cast(given, dtype);
}

void require_images(const Tensor& x) {
  require_floating(x.dtype(), "the input");
  require_rank_at_least(x, 2, "the input");
}

Tensors normalize(const Tensor& x, const Tensor& gamma, const Tensor& beta, const NormalizeAttrs& attrs) {
  const Tensors inputs{widen(x), channel_values(gamma, 1, x, "gamma"), channel_values(beta, 0, x, "beta")};
  Tensors outputs = apply(kNormalize, inputs, Attrs(attrs));
  outputs[0] = cast(outputs[0], x.dtype());
  return outputs;
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, int64_t first_axis, double eps) {
  require_floating(x.dtype(), "the input");
  require_rank_at_least(x, 1, "the input");
  first_axis = wrap_axis(first_axis, x.rank());
  const Dims features = subrange(x.shape(), first_axis, x.rank());
  const auto flat = [&](const Tensor& given, std::string_view name) {
    if (!given) return given;
    if (given.rank() > std::ssize(features) ||
        given.shape() != subrange(features, features.size() - given.rank(), features.size())) {
      fail(ErrorKind::ShapeMismatch, "the input of shape ", x.shape(), " is normalised over ", features, ", but ", name,
           " has the shape ", given.shape(), ".");
    }
    return reshape(broadcast_to(given, features), {element_count(features)});
  };
  const Tensor rows = reshape(x, {product(x.shape(), 0, first_axis), element_count(features)});
  return reshape(normalize(rows, flat(gamma, "gamma"), flat(beta, "beta"), {1, false, eps})[0], x.shape());
}

Tensor group_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, int64_t groups, double eps) {
  require_images(x);
  if (groups < 1 || x.size(1) % groups != 0) {
    fail(ErrorKind::Value, "the ", x.size(1), " channels of the shape ", x.shape(), " cannot be split into ", groups,
         " groups.");
  }
  return normalize(x, gamma, beta, {groups, false, eps})[0];
}

BatchNormResult batch_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, const Tensor& running_mean,
                           const Tensor& running_variance, bool training, double momentum, double eps) {
  require_images(x);
  const Tensor old_mean = channel_values(running_mean, 0, x, "the mean");
  const Tensor old_variance = channel_values(running_variance, 1, x, "the variance");
  if (!training || x.numel() == 0) {
    const Tensor scale = channel_values(gamma, 1, x, "gamma") * rsqrt(old_variance + eps);
    const Tensor shift = channel_values(beta, 0, x, "beta") - old_mean * scale;
    return {cast(x * per_channel(scale, x) + per_channel(shift, x), x.dtype()), running_mean, running_variance};
  }

  const Tensors outputs = normalize(x, gamma, beta, {x.size(1), true, eps});
  const auto blend = [&](const Tensor& old, const Tensor& fresh, double weight, DType dtype) {
    return cast(stop_gradient(old) * (1 - momentum) + reshape(fresh, old.shape()) * weight, dtype);
  };
  const int64_t count = x.numel() / x.size(1);
  const double unbiasing = static_cast<double>(count) / static_cast<double>(std::max<int64_t>(count - 1, 1));
  return {outputs[0], blend(old_mean, outputs[1], momentum, running_mean.dtype()),
          blend(old_variance, outputs[2], momentum * unbiasing, running_variance.dtype())};
}

}  // namespace sorus::ops
