// Distances between all pairs of rows, and the cheapest way to pair rows with columns.

#include "backend/cpu/distance.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "backend/cpu/strided.h"
#include "base/error.h"
#include "base/parallel.h"
#include "ir/linalg_attributes.h"

namespace sorus::cpu {
namespace {

/// Takes (batch, n, width) and, transposed so that the inner loop runs over its points, (batch, width, m).
template <class T>
void distances(const Tensor& a, const Tensor& b, const Tensor& out, T order) {
  const int64_t width = a.size(2);
  const int64_t m = b.size(2);
  const auto fold = [&](const auto& step, const auto& finish) {
    parallel_for(a.size(0) * a.size(1), m * (width + 1), [&](int64_t first, int64_t last) {
      constexpr int64_t kBlock = 256;  // of points, which stay in the cache from row to row
      for (int64_t start = 0; start < m; start += kBlock) {
        const int64_t count = std::min(kBlock, m - start);
        for (int64_t row = first; row < last; ++row) {
          T* __restrict sums = out.data<T>() + row * m + start;
          std::fill_n(sums, count, T(0));
          const T* point = a.data<T>() + row * width;
          const T* __restrict others = b.data<T>() + row / a.size(1) * width * m + start;
          for (int64_t k = 0; k < width; ++k, others += m) {
            const T value = point[k];
            for (int64_t j = 0; j < count; ++j) sums[j] = step(sums[j], std::abs(value - others[j]));
          }
          for (int64_t j = 0; j < count; ++j) sums[j] = finish(sums[j]);
        }
      }
    });
  };
  const auto same = [](T sum) { return sum; };
  if (order == 0) return fold([](T sum, T gap) { return sum + (gap > 0 ? 1 : gap); }, same);
  if (order == 1) return fold([](T sum, T gap) { return sum + gap; }, same);
  if (order == 2) return fold([](T sum, T gap) { return sum + gap * gap; }, [](T sum) { return std::sqrt(sum); });
  if (std::isinf(order)) return fold([](T most, T gap) { return gap > most || gap != gap ? gap : most; }, same);
  fold([=](T sum, T gap) { return sum + std::pow(gap, order); }, [=](T sum) { return std::pow(sum, 1 / order); });
}

void distances(const Call& call, TensorSpan outputs) {
  const double order = call.attrs.as<DistanceAttrs>().order;
  const Tensor a = row_major(call.inputs[0]);
  const Tensor b = row_major(call.inputs[1].with_layout(call.inputs[1].layout().permute({0, 2, 1})));
  if (a.dtype() == DType::Float32) return distances(a, b, outputs[0], static_cast<float>(order));
  distances(a, b, outputs[0], order);
}

/// The gradient of the first points. The inputs are both sets of points, the distances and their cotangents.
template <class T>
void distances_grad(const Tensors& inputs, const Tensor& out, T order) {
  const int64_t width = out.size(2);
  const int64_t m = inputs[1].size(1);
  const auto gather = [&](const auto& slope) {
    parallel_for(out.size(0) * out.size(1), m * width, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        T* __restrict sums = out.data<T>() + row * width;
        std::fill_n(sums, width, T(0));
        const T* __restrict point = inputs[0].data<T>() + row * width;
        const T* __restrict other = inputs[1].data<T>() + row / out.size(1) * m * width;
        const T* lengths = inputs[2].data<T>() + row * m;
        const T* cotangents = inputs[3].data<T>() + row * m;
        for (int64_t j = 0; j < m; ++j, other += width) {
          const T length = lengths[j];
          const T cotangent = cotangents[j];
          if (length == 0) continue;
          for (int64_t k = 0; k < width; ++k) sums[k] += slope(point[k] - other[k], length, cotangent);
        }
      }
    });
  };
  const auto sign = [](T gap) { return static_cast<T>(gap > 0) - static_cast<T>(gap < 0); };
  if (order == 1) return gather([=](T gap, T /*length*/, T g) { return sign(gap) * g; });
  if (order == 2) return gather([](T gap, T length, T g) { return gap * (g / length); });
  if (std::isinf(order))
    return gather([=](T gap, T length, T g) { return std::abs(gap) == length ? sign(gap) * g : 0; });
  gather(
      [=](T gap, T length, T g) { return gap == 0 ? 0 : sign(gap) * g * std::pow(std::abs(gap) / length, order - 1); });
}

void distances_grad(const Call& call, TensorSpan outputs) {
  const double order = call.attrs.as<DistanceAttrs>().order;
  Tensors inputs;
  for (const Tensor& input : call.inputs) inputs.push_back(row_major(input));
  if (outputs[0].dtype() == DType::Float32) return distances_grad(inputs, outputs[0], static_cast<float>(order));
  distances_grad(inputs, outputs[0], order);
}

/// Adds one row at a time along a shortest augmenting path, with potentials that keep the reduced costs non-negative.
void assign_rows(const double* costs, int64_t rows, int64_t columns, int64_t* column_of) {
  constexpr double kNever = std::numeric_limits<double>::infinity();
  std::vector<double> row_potential(rows);
  std::vector<double> column_potential(columns);
  std::vector<int64_t> row_of(columns, -1);
  std::vector<int64_t> reached_from(columns);
  for (int64_t start = 0; start < rows; ++start) {
    std::vector<double> length(columns, kNever);
    std::vector<char> settled(columns);
    double radius = 0;
    int64_t nearest = -1;
    for (int64_t row = start; row >= 0; row = row_of[nearest]) {
      const double base = radius - row_potential[row];
      radius = kNever;
      for (int64_t j = 0; j < columns; ++j) {
        if (settled[j] != 0) continue;
        const double through = base + costs[row * columns + j] - column_potential[j];
        if (through < length[j]) {
          length[j] = through;
          reached_from[j] = row;
        }
        if (length[j] < radius || (length[j] == radius && radius < kNever && row_of[j] < 0 && row_of[nearest] >= 0)) {
          radius = length[j];
          nearest = j;
        }
      }
      if (radius == kNever) fail(ErrorKind::Value, "every assignment has an infinite cost.");
      settled[nearest] = 1;
    }
    row_potential[start] += radius;
    for (int64_t j = 0; j < columns; ++j) {
      if (settled[j] == 0 || j == nearest) continue;
      row_potential[row_of[j]] += radius - length[j];
      column_potential[j] -= radius - length[j];
    }
    for (int64_t row = -1; row != start;) {
      row = row_of[nearest] = reached_from[nearest];
      std::swap(column_of[row], nearest);
    }
  }
}

void assignment(const Call& call, TensorSpan outputs) {
  const Tensor costs = row_major(call.inputs[0]);
  const int64_t rows = costs.size(-2);
  const int64_t columns = costs.size(-1);
  const double* values = costs.data<double>();
  if (!std::all_of(values, values + costs.numel(), [](double cost) { return cost > -INFINITY; })) {
    fail(ErrorKind::Value, "a cost is NaN, or infinitely good.");
  }
  std::fill_n(outputs[0].data<int64_t>(), outputs[0].numel(), -1);
  for (int64_t start = 0; start < outputs[0].numel(); start += rows) {
    assign_rows(values + start * columns, rows, columns, outputs[0].data<int64_t>() + start);
  }
}

}  // namespace

void add_distance_kernels(KernelTable& table) {
  table["distances"] = {distances};
  table["distances_grad"] = {distances_grad};
  table["assignment"] = {assignment};
}

}  // namespace sorus::cpu
