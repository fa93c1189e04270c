#include <cmath>
#include <vector>

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/kernels.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

/// A channels-last tensor as `samples` matrices of `rows` by `channels`, each with statistics of its own.
/// Across the batch there is one. Matrices are cut into blocks that stay in the cache between two passes.
struct Geometry {
  Geometry(const Tensor& x, const NormalizeAttrs& attrs)
      : samples(attrs.across_batch ? 1 : x.size(0)),
        channels(x.size(1)),
        rows(x.numel() / samples / channels),
        groups(attrs.groups),
        group_size(channels / groups),
        block_rows(std::max<int64_t>(64, 8192 / channels)),
        blocks(ceil_div(rows, block_rows)),
        eps(static_cast<float>(attrs.eps)) {}

  bool is_layer_norm() const { return rows == 1 && groups == 1; }
  double group_elements() const { return static_cast<double>(rows * group_size); }
  float scale_of(float variance) const { return 1 / std::sqrt(variance + eps); }
  Block block(int64_t index) const { return {std::min(block_rows, rows - index * block_rows), channels}; }

  /// Threads take whole samples if there are several, and otherwise share the blocks.
  template <class Visit>
  void for_each_sample(const Visit& visit) const {
    parallel_for(samples, 2 * rows * channels, [&](int64_t first, int64_t last) {
      for (int64_t sample = first; sample < last; ++sample) visit(sample);
    });
  }
  /// Calls `visit(index, offset)`.
  template <class Visit>
  void for_each_block(int64_t sample, const Visit& visit) const {
    parallel_for(blocks, block_rows * channels, [&](int64_t first, int64_t last) {
      for (int64_t index = first; index < last; ++index) visit(index, (sample * rows + index * block_rows) * channels);
    });
  }

  int64_t samples;
  int64_t channels;
  int64_t rows;
  int64_t groups;
  int64_t group_size;
  int64_t block_rows;
  int64_t blocks;
  float eps;
};

/// Rows of one value for each channel, all zero at first.
class ChannelTable {
 public:
  ChannelTable(int64_t rows, int64_t channels) : channels_(channels), values_(rows * channels) {}
  float* operator[](int64_t row) { return values_.data() + row * channels_; }
  void sum_into(float* sums) const {
    simd().column_sums(sums, values_.data(), {std::ssize(values_) / channels_, channels_}, channels_);
  }

 private:
  int64_t channels_;
  std::vector<float> values_;
};

struct Forward {
  const float* x;
  const float* gamma;
  const float* beta;
  float* y;
  float* mean;
  float* variance;
  const Epilogue& epilogue;
};

void normalize_sample(const Geometry& shape, const Forward& data, int64_t sample) {
  ChannelTable means(shape.blocks, shape.channels);
  ChannelTable deviations(shape.blocks, shape.channels);
  shape.for_each_block(sample, [&](int64_t block, int64_t at) {
    simd().column_moments(means[block], deviations[block], data.x + at, shape.block(block));
  });

  ChannelTable coefficients(2, shape.channels);
  for (int64_t group = 0; group < shape.groups; ++group) {
    const int64_t first = group * shape.group_size;
    const auto average = [&](const auto& term) {
      double total = 0;
      for (int64_t block = 0; block < shape.blocks; ++block) {
        const auto rows = static_cast<double>(shape.block(block).rows);
        for (int64_t c = first; c < first + shape.group_size; ++c)
          total += term(rows, means[block][c], deviations[block][c]);
      }
      return total / shape.group_elements();
    };
    const double mean = average([](double rows, double part, double /*within*/) { return rows * part; });
    const auto variance = static_cast<float>(average(
        [&](double rows, double part, double within) { return within + rows * (part - mean) * (part - mean); }));
    data.mean[sample * shape.groups + group] = static_cast<float>(mean);
    data.variance[sample * shape.groups + group] = variance;
    for (int64_t c = first; c < first + shape.group_size; ++c) {
      coefficients[0][c] = static_cast<float>(mean);
      coefficients[1][c] = data.gamma[c] * shape.scale_of(variance);
    }
  }
  shape.for_each_block(sample, [&](int64_t block, int64_t at) {
    simd().column_affine(data.y + at, data.x + at, coefficients[0], coefficients[1], data.beta, shape.block(block));
    if (data.epilogue) data.epilogue(at, at + shape.block(block).rows * shape.channels);
  });
}

void normalize(const Call& call, TensorSpan outputs, const Epilogue& epilogue) {
  const Tensor x = channels_last(call.inputs[0]);
  const Tensor gamma = row_major(call.inputs[1]);
  const Tensor beta = row_major(call.inputs[2]);
  const Geometry shape(x, call.attrs.as<NormalizeAttrs>());
  const Forward data{x.data<float>(),
                     gamma.data<float>(),
                     beta.data<float>(),
                     outputs[0].data<float>(),
                     outputs[1].data<float>(),
                     outputs[2].data<float>(),
                     epilogue};
  shape.for_each_sample([&](int64_t sample) {
    if (!shape.is_layer_norm()) return normalize_sample(shape, data, sample);
    const int64_t at = sample * shape.channels;
    simd().layer_norm(data.y + at, data.mean + sample, data.variance + sample, data.x + at, data.gamma, data.beta,
                      shape.channels, shape.eps);
    if (epilogue) epilogue(at, at + shape.channels);
  });
}

struct Reverse {
  const float* x;
  const float* gamma;
  const float* mean;
  const float* variance;
  const float* g;
  float* dx;
  const Epilogue& prologue;
};

/// `dgamma` and `dbeta` get this sample's share.
void differentiate_sample(const Geometry& shape, const Reverse& data, int64_t sample, float* dgamma, float* dbeta) {
  ChannelTable coefficients(4, shape.channels);
  float* mean = coefficients[0];
  for (int64_t group = 0; group < shape.groups; ++group) {
    std::fill_n(mean + group * shape.group_size, shape.group_size, data.mean[sample * shape.groups + group]);
  }
  ChannelTable sums(shape.blocks, shape.channels);
  ChannelTable products(shape.blocks, shape.channels);
  shape.for_each_block(sample, [&](int64_t block, int64_t at) {
    if (data.prologue) data.prologue(at, at + shape.block(block).rows * shape.channels);
    simd().column_products(sums[block], products[block], data.g + at, data.x + at, mean, shape.block(block));
  });
  sums.sum_into(dbeta);
  products.sum_into(dgamma);

  for (int64_t group = 0; group < shape.groups; ++group) {
    const int64_t first = group * shape.group_size;
    const float scale = shape.scale_of(data.variance[sample * shape.groups + group]);
    double shift = 0;
    double slope = 0;
    for (int64_t c = first; c < first + shape.group_size; ++c) {
      dgamma[c] *= scale;
      shift += data.gamma[c] * dbeta[c];
      slope += data.gamma[c] * dgamma[c];
      coefficients[1][c] = data.gamma[c] * scale;
    }
    const double weight = -scale / shape.group_elements();
    std::fill_n(coefficients[2] + first, shape.group_size, static_cast<float>(slope * scale * weight));
    std::fill_n(coefficients[3] + first, shape.group_size, static_cast<float>(shift * weight));
  }
  shape.for_each_block(sample, [&](int64_t block, int64_t at) {
    simd().column_combine(data.dx + at, data.g + at, data.x + at, mean, coefficients[1], coefficients[2],
                          coefficients[3], shape.block(block));
  });
}

void normalize_grad(const Call& call, TensorSpan outputs, const Epilogue& prologue) {
  if (prologue && !call.inputs[4].layout().steps_like(Layout::channels_last(call.inputs[4].shape()))) {
    finish(call.inputs[4], prologue);  // it is about to be copied whole
    return normalize_grad(call, outputs, {});
  }
  const Tensor x = channels_last(call.inputs[0]);
  const Tensor gamma = row_major(call.inputs[1]);
  const Tensor g = channels_last(call.inputs[4]);
  const Geometry shape(x, call.attrs.as<NormalizeAttrs>());
  const Reverse data{x.data<float>(),
                     gamma.data<float>(),
                     call.inputs[2].data<float>(),
                     call.inputs[3].data<float>(),
                     g.data<float>(),
                     outputs[0].data<float>(),
                     prologue};

  const int64_t samples_per_share = shape.is_layer_norm() ? 32 : 1;
  const int64_t shares = ceil_div(shape.samples, samples_per_share);
  ChannelTable dgamma(shares, shape.channels);
  ChannelTable dbeta(shares, shape.channels);
  parallel_for(shares, 2 * x.numel() / shares, [&](int64_t first, int64_t last) {
    for (int64_t sample = first * samples_per_share; sample < std::min(last * samples_per_share, shape.samples);
         ++sample) {
      const int64_t share = sample / samples_per_share;
      const int64_t at = sample * shape.channels;
      if (shape.is_layer_norm()) {
        if (prologue) prologue(at, at + shape.channels);
        simd().layer_norm_grad(data.dx + at, dgamma[share], dbeta[share], data.g + at, data.x + at, data.gamma,
                               shape.channels, data.mean[sample], shape.scale_of(data.variance[sample]));
      } else {
        differentiate_sample(shape, data, sample, dgamma[share], dbeta[share]);
      }
    }
  });
  dgamma.sum_into(outputs[1].data<float>());
  dbeta.sum_into(outputs[2].data<float>());
}

}  // namespace

void add_normalize_kernels(KernelTable& table) {
  table["normalize"] = {run_alone<normalize>, accepts_float32, input_bit(0), normalize};
  table["normalize_grad"] = {run_alone<normalize_grad>, accepts_float32, input_bit(0) | input_bit(4), nullptr,
                             normalize_grad};
}

}  // namespace sorus::cpu
