#include "backend/cpu/denormals.h"
#include "backend/cpu/gemm.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/reuse.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

// Each thread takes its own sequences through all time steps, so that threads never wait for each other.

namespace sorus::cpu {
namespace {

/// The sequences [first, last) of the batch.
struct Share {
  int64_t first;
  int64_t last;
};

/// The rows of a row-major (steps, batch, width) tensor, or of a (batch, width) one at step zero.
class Rows {
 public:
  explicit Rows(const Tensor& x)
      : values_(row_major(x)), width_(x.rank() > 0 ? x.size(-1) : 0), batch_(x.rank() > 0 ? x.size(-2) : 0) {}
  int64_t width() const { return width_; }
  float* at(int64_t step, int64_t sequence) const {
    return values_.data<float>() + (step * batch_ + sequence) * width_;
  }
  MatrixView from(int64_t step, int64_t sequence) const { return {at(step, sequence), width_, 1}; }
  int64_t count(Share share) const { return (share.last - share.first) * width_; }

  void clear(Share share) const { std::fill_n(at(0, share.first), count(share), 0.0F); }
  /// Adds one step of a cotangent, which if absent is a scalar zero.
  void add(const Rows& given, int64_t step, Share share) const {
    if (given.values_.rank() == 0) return;
    float* sums = at(0, share.first);
    simd().tiles[static_cast<int>(ElementOp::Add)](sums, sums, given.at(step, share.first), nullptr, count(share));
  }

 private:
  Tensor values_;
  int64_t width_;
  int64_t batch_;
};

/// A state after each step, and before the first.
class States : public Rows {
 public:
  States(const Tensor& after, const Tensor& first) : Rows(after), first_(first) {}
  MatrixView before(int64_t step, int64_t sequence) const {
    return step > 0 ? from(step - 1, sequence) : first_.from(0, sequence);
  }

 private:
  Rows first_;
};

/// The matrix that every step multiplies by.
class Weight {
 public:
  explicit Weight(const Tensor& b)
      : size_{b.size(0), b.size(1)}, packed_(packing_of<PackedMatrix>(b, Packing::Panels, [&] {
          return std::make_shared<PackedMatrix>(MatrixView{b.data<float>(), b.strides()[0], b.strides()[1]}, size_);
        })) {}
  static Weight transposed(const Tensor& b) { return Weight(b.with_layout(b.layout().permute({1, 0}))); }

  /// One step of `c` = start + a b, a panel at a time, which the rows then share in the first-level cache.
  void multiply(MatrixView a, MatrixView start, const Rows& c, int64_t step, Share share) const {
    PanelProduct p{share.last - share.first, 0,         size_.rows, a, packed_->panels(),
                   c.at(step, share.first),  c.width(), start};
    const int64_t width = simd().panel_width;
    for (int64_t left = size_.columns; left > 0; left -= width, p.b.data += p.b.across, p.c += width) {
      p.columns = std::min(left, width);
      simd().multiply_panels(p);
      if (p.start.data != nullptr) p.start.data += width;
    }
  }

 private:
  Block size_;
  std::shared_ptr<const PackedMatrix> packed_;
};

/// `states` is (steps, batch, width).
template <class Function>
void for_each_share(const Tensor& states, const Function& function) {
  parallel_for(states.size(1), states.size(0) * states.size(2) * states.size(2), [&](int64_t first, int64_t last) {
    const FlushDenormals flush;
    function(Share{first, last}, states.size(0));
  });
}

void lstm(const Call& call, TensorSpan outputs) {
  const Rows given(call.inputs[0]);
  const Weight weight = Weight::transposed(call.inputs[1]);
  const States hidden(outputs[0], call.inputs[2]);
  const States cells(outputs[1], call.inputs[3]);
  const Rows gates(outputs[2]);
  for_each_share(outputs[0], [&](Share share, int64_t steps) {
    for (int64_t t = 0; t < steps; ++t) {
      weight.multiply(hidden.before(t, share.first), given.from(t, share.first), gates, t, share);
      for (int64_t i = share.first; i < share.last; ++i) {
        simd().lstm({cells.width(), gates.at(t, i), cells.before(t, i).data}, cells.at(t, i), hidden.at(t, i));
      }
    }
  });
}

void lstm_grad(const Call& call, TensorSpan outputs) {
  const Rows gates(call.inputs[0]);
  const States cells(call.inputs[1], call.inputs[2]);
  const Weight weight(call.inputs[3]);
  const Rows given_hidden(call.inputs[4]);
  const Rows given_cells(call.inputs[5]);
  const Rows dgates(outputs[0]);
  const Rows dhidden(outputs[1]);
  const Rows dcell(outputs[2]);
  for_each_share(call.inputs[1], [&](Share share, int64_t steps) {
    dhidden.clear(share);
    dcell.clear(share);
    for (int64_t t = steps; t-- > 0;) {
      dhidden.add(given_hidden, t, share);
      dcell.add(given_cells, t, share);
      for (int64_t i = share.first; i < share.last; ++i) {
        simd().lstm_grad({cells.width(), gates.at(t, i), cells.before(t, i).data}, cells.at(t, i), dhidden.at(0, i),
                         dcell.at(0, i), dgates.at(t, i));
      }
      weight.multiply(dgates.from(t, share.first), {}, dhidden, 0, share);
    }
  });
}

void gru(const Call& call, TensorSpan outputs) {
  const Rows given(call.inputs[0]);
  const Weight weight = Weight::transposed(call.inputs[1]);
  const States hidden(outputs[0], call.inputs[2]);
  const Tensor bias = row_major(call.inputs[3]);
  const Rows gates(outputs[1]);
  for_each_share(outputs[0], [&](Share share, int64_t steps) {
    for (int64_t t = 0; t < steps; ++t) {
      weight.multiply(hidden.before(t, share.first), {bias.data<float>(), 0, 1}, gates, t, share);
      for (int64_t i = share.first; i < share.last; ++i) {
        simd().gru({hidden.width(), gates.at(t, i), hidden.before(t, i).data}, given.at(t, i), hidden.at(t, i));
      }
    }
  });
}

void gru_grad(const Call& call, TensorSpan outputs) {
  const Rows gates(call.inputs[0]);
  const States hidden(call.inputs[1], call.inputs[2]);
  const Weight weight(call.inputs[3]);
  const Rows given_hidden(call.inputs[4]);
  const Rows dgiven(outputs[0]);
  const Rows dshare(outputs[1]);
  const Rows dhidden(outputs[2]);
  for_each_share(call.inputs[1], [&](Share share, int64_t steps) {
    dhidden.clear(share);
    for (int64_t t = steps; t-- > 0;) {
      dhidden.add(given_hidden, t, share);
      for (int64_t i = share.first; i < share.last; ++i) {
        simd().gru_grad({hidden.width(), gates.at(t, i), hidden.before(t, i).data}, dhidden.at(0, i), dgiven.at(t, i),
                        dshare.at(t, i));
      }
      weight.multiply(dshare.from(t, share.first), dhidden.from(0, share.first), dhidden, 0, share);
    }
  });
}

template <ElementOp Activation>
void rnn(const Call& call, TensorSpan outputs) {
  const Rows given(call.inputs[0]);
  const Weight weight = Weight::transposed(call.inputs[1]);
  const States hidden(outputs[0], call.inputs[2]);
  for_each_share(outputs[0], [&](Share share, int64_t steps) {
    for (int64_t t = 0; t < steps; ++t) {
      weight.multiply(hidden.before(t, share.first), given.from(t, share.first), hidden, t, share);
      float* sums = hidden.at(t, share.first);
      simd().tiles[static_cast<int>(Activation)](sums, sums, nullptr, nullptr, hidden.count(share));
    }
  });
}

template <ElementOp Gradient>
void rnn_grad(const Call& call, TensorSpan outputs) {
  const Rows hidden(call.inputs[0]);
  const Weight weight(call.inputs[1]);
  const Rows given_hidden(call.inputs[2]);
  const Rows dsums(outputs[0]);
  const Rows dhidden(outputs[1]);
  for_each_share(call.inputs[0], [&](Share share, int64_t steps) {
    dhidden.clear(share);
    for (int64_t t = steps; t-- > 0;) {
      dhidden.add(given_hidden, t, share);
      simd().tiles[static_cast<int>(Gradient)](dsums.at(t, share.first), dhidden.at(0, share.first),
                                               hidden.at(t, share.first), nullptr, hidden.count(share));
      weight.multiply(dsums.from(t, share.first), {}, dhidden, 0, share);
    }
  });
}

/// The last input is the gates' own cotangent, which arises only in gradients of gradients.
bool accepts_gated_grad(const Call& call) { return accepts_float32(call) && call.inputs.back().rank() == 0; }

}  // namespace

void add_recurrent_kernels(KernelTable& table) {
  table["lstm"] = {lstm, accepts_float32};
  table["lstm_grad"] = {lstm_grad, accepts_gated_grad};
  table["gru"] = {gru, accepts_float32};
  table["gru_grad"] = {gru_grad, accepts_gated_grad};
  table["rnn_tanh"] = {rnn<ElementOp::Tanh>, accepts_float32};
  table["rnn_tanh_grad"] = {rnn_grad<ElementOp::TanhGrad>, accepts_float32};
  table["rnn_relu"] = {rnn<ElementOp::Relu>, accepts_float32};
  table["rnn_relu_grad"] = {rnn_grad<ElementOp::ReluGrad>, accepts_float32};
}

}  // namespace sorus::cpu
