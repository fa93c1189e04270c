#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "backend/cpu/kernels.h"
#include "backend/cpu/strided.h"
#include "base/error.h"
#include "base/parallel.h"
#include "ir/sequence_attributes.h"

namespace sorus::cpu {
namespace {

void bounded(const Call& call, TensorSpan outputs) {
  const auto& [limit, name] = call.attrs.as<BoundAttrs>();
  const Tensor x = row_major(call.inputs[0]);
  const int64_t* values = x.data<int64_t>();
  auto* out = outputs[0].data<int64_t>();
  for (int64_t i = 0; i < x.numel(); ++i) {
    if (values[i] < 0 || values[i] >= limit) {
      fail(ErrorKind::OutOfRange, name, " must be in [0, ", limit, "), but got ", values[i], ".");
    }
    out[i] = values[i];
  }
}

struct Lattice {
  int64_t steps;
  int64_t strides;
  int64_t states;
};

/// Calls `visit(lattice, one sample's moves, its states)`, with float or double elements.
template <class Visit>
void for_each_lattice(const Tensor& given, const Tensor& output, const Visit& visit) {
  const Tensor moves = row_major(given);
  const Lattice lattice{moves.size(1), moves.size(2), moves.size(3)};
  const int64_t size = lattice.steps * lattice.strides * lattice.states;
  const auto run = [&]<class T>(T* states) {
    parallel_for(moves.size(0), 8 * size, [&](int64_t first, int64_t last) {
      for (int64_t b = first; b < last; ++b) {
        visit(lattice, moves.data<T>() + b * size, states + b * (lattice.steps + 1) * lattice.states);
      }
    });
  };
  moves.dtype() == DType::Float32 ? run(output.data<float>()) : run(output.data<double>());
}

template <class T>
void sum_paths(const Lattice& lattice, const T* moves, T* sums) {
  constexpr T kImpossible = -std::numeric_limits<T>::infinity();
  const auto [steps, strides, states] = lattice;
  std::fill_n(sums, states, kImpossible);
  sums[0] = 0;
  for (int64_t t = 0; t < steps; ++t, moves += strides * states, sums += states) {
    for (int64_t s = 0; s < states; ++s) {
      const int64_t reach = std::min(strides, s + 1);
      const auto term = [&](int64_t k) { return sums[s - k] + moves[k * states + s]; };
      int64_t best = 0;
      for (int64_t k = 1; k < reach; ++k) best = term(k) > term(best) ? k : best;
      const T largest = term(best);
      T total = 1;
      for (int64_t k = 0; k < reach; ++k) {
        if (k != best && term(k) != kImpossible) total += std::exp(term(k) - largest);
      }
      sums[states + s] = total == 1 ? largest : largest + std::log(total);
    }
  }
}

void path_sums(const Call& call, TensorSpan outputs) {
  for_each_lattice(call.inputs[0], outputs[0],
                   [](const Lattice& lattice, const auto* moves, auto* sums) { sum_paths(lattice, moves, sums); });
}

void lattice_flow(const Call& call, TensorSpan outputs) {
  const bool backward = call.attrs.as<FlowAttrs>().backward;
  copy_elements(call.inputs[0], outputs[0]);
  for_each_lattice(call.inputs[1], outputs[0], [&](const Lattice& lattice, const auto* shares, auto* values) {
    const auto [steps, strides, states] = lattice;
    for (int64_t turn = 0; turn < steps; ++turn) {
      const int64_t t = backward ? steps - 1 - turn : turn;
      for (int64_t k = 0; k < std::min(strides, states); ++k) {
        auto* sources = values + t * states;
        auto* targets = sources + states + k;
        auto* __restrict to = backward ? sources : targets;
        const auto* from = backward ? targets : sources;
        const auto* share = shares + (t * strides + k) * states + k;
        for (int64_t s = 0; s < states - k; ++s) to[s] += share[s] * from[s];
      }
    }
  });
}

void edit_distances(const Call& call, TensorSpan outputs) {
  const Tensor differs = row_major(call.inputs[0]);
  const int64_t n = differs.size(1);
  const int64_t m = differs.size(2);
  parallel_for(differs.size(0), 4 * (n + 1) * (m + 1), [&](int64_t first, int64_t last) {
    for (int64_t b = first; b < last; ++b) {
      const bool* costs = differs.data<bool>() + b * n * m;
      int64_t* above = outputs[0].data<int64_t>() + b * (n + 1) * (m + 1);
      std::iota(above, above + m + 1, int64_t{0});
      for (int64_t i = 0; i < n; ++i, above += m + 1, costs += m) {
        int64_t* row = above + m + 1;
        row[0] = i + 1;
        for (int64_t j = 0; j < m; ++j) {
          row[j + 1] = std::min(above[j] + (costs[j] ? 1 : 0), std::min(above[j + 1], row[j]) + 1);
        }
      }
    }
  });
}

}  // namespace

void add_sequence_kernels(KernelTable& table) {
  table["bounded"] = {bounded};
  table["path_sums"] = {path_sums};
  table["lattice_flow"] = {lattice_flow};
  table["edit_distances"] = {edit_distances};
}

}  // namespace sorus::cpu
