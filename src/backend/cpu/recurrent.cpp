#include "backend/cpu/denormals.h"
#include "backend/cpu/gemm.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/reuse.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"

// Each thread takes its own sequences through all time steps, so that threads never wait for each other.

namespace sorus::cpu {
namespace {

/// The rows of a row-major (steps, batch, width) tensor, or of a (batch, width) one at step zero.
class Rows {
 public:
  explicit Rows(const Tensor& x)
      : values_(row_major(x)), width_(x.rank() > 0 ? x.size(-1) : 0), batch_(x.rank() > 0 ? x.size(-2) : 0) {}
  float* at(int64_t step, int64_t sequence) const {
    return values_.data<float>() + (step * batch_ + sequence) * width_;
  }
  MatrixView from(int64_t step, int64_t sequence) const { return {at(step, sequence), width_, 1}; }
  /// A cotangent that is absent is a scalar zero.
  bool is_absent() const { return values_.rank() == 0; }

 private:
  Tensor values_;
  int64_t width_;
  int64_t batch_;
};

std::shared_ptr<const PackedMatrix> panels_of(const Tensor& b) {
  return packing_of<PackedMatrix>(b, Packing::Panels, [&] {
    return std::make_shared<PackedMatrix>(MatrixView{b.data<float>(), b.strides()[0], b.strides()[1]},
                                          Block{b.size(0), b.size(1)});
  });
}

/// One panel at a time, which the rows then share in the first-level cache.
void multiply_by_panel(PanelProduct p) {
  const int64_t width = simd().panel_width;
  for (int64_t left = p.columns; left > 0; left -= width, p.b.data += p.b.across, p.c += width) {
    p.columns = std::min(left, width);
    simd().multiply_panels(p);
    if (p.start.data != nullptr) p.start.data += width;
  }
}

void lstm(const Call& call, TensorSpan outputs) {
  const Tensor& weight = call.inputs[1];
  const int64_t steps = outputs[0].size(0);
  const int64_t width = weight.size(1);
  const auto packed = panels_of(weight.with_layout(weight.layout().permute({1, 0})));
  const Rows given(call.inputs[0]);
  const Rows first_hidden(call.inputs[2]);
  const Rows first_cell(call.inputs[3]);
  const Rows hidden(outputs[0]);
  const Rows cells(outputs[1]);
  const Rows gates(outputs[2]);
  parallel_for(outputs[0].size(1), steps * width * width, [&](int64_t first, int64_t last) {
    const FlushDenormals flush;
    for (int64_t t = 0; t < steps; ++t) {
      multiply_by_panel({last - first, 4 * width, width,
                         t > 0 ? hidden.from(t - 1, first) : first_hidden.from(0, first), packed->panels(),
                         gates.at(t, first), 4 * width, given.from(t, first)});
      for (int64_t i = first; i < last; ++i) {
        simd().lstm({width, gates.at(t, i), t > 0 ? cells.at(t - 1, i) : first_cell.at(0, i)}, cells.at(t, i),
                    hidden.at(t, i));
      }
    }
  });
}

void lstm_grad(const Call& call, TensorSpan outputs) {
  const Tensor& weight = call.inputs[3];
  const int64_t steps = outputs[0].size(0);
  const int64_t width = weight.size(1);
  const auto packed = panels_of(weight);
  const Rows gates(call.inputs[0]);
  const Rows cells(call.inputs[1]);
  const Rows first_cell(call.inputs[2]);
  const Rows given_hidden(call.inputs[4]);
  const Rows given_cells(call.inputs[5]);
  const Rows dgates(outputs[0]);
  const Rows dhidden(outputs[1]);
  const Rows dcell(outputs[2]);
  parallel_for(outputs[0].size(1), steps * width * width, [&](int64_t first, int64_t last) {
    const FlushDenormals flush;
    const int64_t count = (last - first) * width;
    const auto add = [&](const Rows& sums, const Rows& given, int64_t t) {
      if (given.is_absent()) return;
      float* to = sums.at(0, first);
      simd().tiles[static_cast<int>(ElementOp::Add)](to, to, given.at(t, first), nullptr, count);
    };
    std::fill_n(dhidden.at(0, first), count, 0.0F);
    std::fill_n(dcell.at(0, first), count, 0.0F);
    for (int64_t t = steps; t-- > 0;) {
      add(dhidden, given_hidden, t);
      add(dcell, given_cells, t);
      for (int64_t i = first; i < last; ++i) {
        simd().lstm_grad({width, gates.at(t, i), t > 0 ? cells.at(t - 1, i) : first_cell.at(0, i)}, cells.at(t, i),
                         dhidden.at(0, i), dcell.at(0, i), dgates.at(t, i));
      }
      multiply_by_panel(
          {last - first, width, 4 * width, dgates.from(t, first), packed->panels(), dhidden.at(0, first), width, {}});
    }
  });
}

/// The gates' own cotangent arises only in gradients of gradients.
bool accepts_grad(const Call& call) { return accepts_float32(call) && call.inputs[6].rank() == 0; }

}  // namespace

void add_recurrent_kernels(KernelTable& table) {
  table["lstm"] = {lstm, accepts_float32};
  table["lstm_grad"] = {lstm_grad, accepts_grad};
}

}  // namespace sorus::cpu
