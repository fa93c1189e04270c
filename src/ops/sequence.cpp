#include "ops/sequence.h"

#include <limits>

#include "dispatch/apply.h"
#include "ir/sequence_attributes.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

const Primitive kBounded{.name = "bounded", .infer = infer_like_first, .differentiable_outputs = 0, .can_fail = true};

/// For each move of a lattice, the value of the state that it leaves.
Tensor at_sources(const Tensor& states, int64_t strides, double outside) {
  const int64_t count = states.size(2);
  const Tensor padded = pad(states, {0, 0, strides - 1}, {0, -1, 0}, outside);
  Tensors shifted;
  for (int64_t k = 0; k < strides; ++k) shifted.push_back(narrow(padded, 2, strides - 1 - k, count));
  return stack(shifted, 2);
}

/// For each move, the value of the state that it reaches.
Tensor at_targets(const Tensor& states) { return expand_dims(narrow(states, 1, 1, states.size(1) - 1), 2); }

Tensor flow(const Tensor& supply, const Tensor& shares, bool backward);

/// Each state holds its supply, and a share of each state that a move joins to it. One direction is the other's
/// transpose.
const Primitive kFlow{
    .name = "lattice_flow",
    .infer = infer_like_first,
    .derivative = [](const Backward& b) -> Tensors {
      const bool backward = b.attrs.as<FlowAttrs>().backward;
      const Tensor opposite = flow(b.grad(), b.inputs[1], !backward);
      if (!b.wanted[1]) return {opposite};
      const Tensor& sources = backward ? opposite : b.outputs[0];
      const Tensor& targets = backward ? b.outputs[0] : opposite;
      return {opposite, at_sources(sources, b.shape(1)[2], 0) * at_targets(targets)};
    },
    .reads = {input_bit(1), input_bit(1) | output_bit(0)},
};

Tensor flow(const Tensor& supply, const Tensor& shares, bool backward) {
  return apply_one(kFlow, {supply, shares}, Attrs(FlowAttrs{backward}));
}

const Primitive kPathSums{
    .name = "path_sums",
    .infer =
        [](const Call& call) {
          const Tensor& moves = call.inputs[0];
          return row_major_result(moves.dtype(), {moves.size(0), moves.size(1) + 1, moves.size(3)});
        },
    .derivative = [](const Backward& b) -> Tensors {
      const Tensor& moves = b.inputs[0];
      const Tensor& sums = b.outputs[0];
      const Tensor totals = at_targets(select(equal(sums, kImpossible), 0, sums));
      const Tensor shares = exp(at_sources(sums, moves.size(2), kImpossible) + moves - totals);
      return {shares * at_targets(flow(b.grad(), shares, true))};
    },
    .reads = {input_bit(0) | output_bit(0)},
};

const Primitive kEditDistances{
    .name = "edit_distances",
    .infer =
        [](const Call& call) {
          const Tensor& differs = call.inputs[0];
          return row_major_result(DType::Int64, {differs.size(0), differs.size(1) + 1, differs.size(2) + 1});
        },
    .differentiable_outputs = 0,
};

}  // namespace

Tensor bounded(const Tensor& x, int64_t limit, const std::string& name) {
  require_integer(x.dtype(), name);
  return apply_one(kBounded, {cast(x, DType::Int64)}, Attrs(BoundAttrs{limit, name}));
}

Tensor path_sums(const Tensor& moves) {
  require_floating(moves.dtype(), "the moves");
  if (moves.rank() != 4 || moves.size(2) == 0 || moves.size(3) == 0) {
    fail(ErrorKind::Value, "the moves must be (batch, steps, strides, states), but got ", moves.shape(), ".");
  }
  return cast(apply_one(kPathSums, {widen(moves)}), moves.dtype());
}

Tensor edit_distances(const Tensor& differs) {
  if (differs.rank() != 3) {
    fail(ErrorKind::Value, "the comparisons must be (batch, n, m), but got ", differs.shape(), ".");
  }
  return apply_one(kEditDistances, {cast(differs, DType::Bool)});
}

}  // namespace sorus::ops
