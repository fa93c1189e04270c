#include "backend/cpu/gemm.h"

#include <unistd.h>

#include "base/parallel.h"

// Each thread packs a block of b that fills part of its second-level cache, and streams that past six rows of a at a
// time. Nothing is generated or cached per shape, so shapes that keep changing cost nothing extra.

namespace sorus::cpu {
namespace {

constexpr int64_t kStripRows = 48;
constexpr int64_t kMostDepth = 512;

MatrixView moved(MatrixView x, int64_t down, int64_t across) {
  if (x.data != nullptr) x.data += down * x.down + across * x.across;
  return x;
}

PanelProduct part_of(PanelProduct p, int64_t row, int64_t rows, int64_t column, int64_t columns) {
  return {rows,
          columns,
          p.depth,
          moved(p.a, row, 0),
          moved(p.b, 0, column),
          p.c + row * p.c_down + column,
          p.c_down,
          moved(p.start, row, column)};
}

/// The size of equal blocks, in whole `unit`s, that cover `total` with none larger than `most`.
int64_t even_blocks(int64_t total, int64_t most, int64_t unit) {
  const int64_t units = ceil_div(total, unit);
  return ceil_div(units, ceil_div(units, std::max<int64_t>(most / unit, 1))) * unit;
}

/// A few rows times a transposed matrix, as in text generation: packing would cost more than the product.
void multiply_by_dots(const PanelProduct& p) {
  constexpr int64_t kColumns = 16;
  for (int64_t column = 0; column < p.columns; column += kColumns) {
    const int64_t count = std::min(kColumns, p.columns - column);
    for (int64_t row = 0; row < p.rows; ++row) {
      std::array<float, kColumns> dots{};
      simd().dot_rows(dots.data(), moved(p.a, row, 0).data, moved(p.b, 0, column).data, p.b.across, {count, p.depth});
      const float* start = moved(p.start, row, column).data;
      for (int64_t i = 0; i < count; ++i)
        p.c[row * p.c_down + column + i] = dots[i] + (start != nullptr ? start[i] : 0);
    }
  }
}

/// `packed`, unless null, is the panel in which this part of b begins.
void gemm_on_this_thread(const PanelProduct& p, MatrixView packed, int64_t first_row, const Epilogue& rows_done) {
  const SimdKernels& kernels = simd();
  if (!packs_operand(p)) {
    multiply_by_dots(p);
    if (rows_done) rows_done(first_row, first_row + p.rows);
    return;
  }
  const int64_t width = kernels.panel_width;
  const int64_t depth_block = even_blocks(p.depth, kMostDepth, 16);
  // With few rows, b is hardly used again, so each panel is packed just before its turn.
  const int64_t most_columns =
      p.rows <= kStripRows ? width : cache_bytes() / 2 / (depth_block * int64_t{sizeof(float)});
  const int64_t column_block = even_blocks(p.columns, most_columns, width);
  const bool packs_a = p.a.across != 1 && p.a.down == 1 && p.columns > width;
  const Storage memory(host_allocator(), (column_block + (packs_a ? kStripRows : 0)) * depth_block * sizeof(float));
  auto* panels = static_cast<float*>(memory.data());
  float* strip = panels + column_block * depth_block;

  for (int64_t column = 0; column < p.columns; column += column_block) {
    const int64_t columns = std::min(column_block, p.columns - column);
    for (int64_t k = 0; k < p.depth; k += depth_block) {
      const int64_t depth = std::min(depth_block, p.depth - k);
      if (packed.data == nullptr) kernels.pack_panels(panels, moved(p.b, k, column), {depth, columns});
      const int64_t strip_rows = even_blocks(p.rows, kStripRows, 6);
      for (int64_t row = 0; row < p.rows; row += strip_rows) {
        PanelProduct part = part_of(p, row, std::min(strip_rows, p.rows - row), column, columns);
        part.depth = depth;
        part.a = moved(part.a, 0, k);
        part.b = packed.data != nullptr ? moved(packed, k, column / width) : MatrixView{panels, width, width * depth};
        if (k > 0) part.start = {part.c, part.c_down, 1};
        if (packs_a) {
          kernels.copy_rows(strip, kStripRows, part.a.data, part.a.across, {depth, part.rows});
          part.a = {strip, 1, kStripRows};
        }
        kernels.multiply_panels(part);
        const bool is_final = column + columns == p.columns && k + depth == p.depth;
        if (is_final && rows_done) rows_done(first_row + row, first_row + row + part.rows);
      }
    }
  }
}

}  // namespace

int64_t cache_bytes() {
  static const int64_t bytes = [] {
    constexpr int64_t kUsual = 512 << 10;
#ifdef _SC_LEVEL2_CACHE_SIZE
    const int64_t reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return reported > 0 ? std::clamp<int64_t>(reported, kUsual / 2, 4 * kUsual) : kUsual;
#else
    return kUsual;
#endif
  }();
  return bytes;
}

int64_t batch_offset(const Tensor& x, const Tensor& out, int64_t item) {
  int64_t offset = 0;
  for (int64_t back = 3; back <= x.rank(); ++back) {
    const int64_t size = out.size(-back);
    if (x.size(-back) > 1) offset += item % size * x.strides()[x.rank() - back];
    item /= size;
  }
  return offset;
}

MatrixView matrix_for(const Tensor& x, const Tensor& out, int64_t item, int64_t row) {
  const int64_t down = x.strides()[x.rank() - 2];
  return {x.data<float>() + batch_offset(x, out, item) + row * down, down, x.strides().back()};
}

bool packs_operand(const PanelProduct& p) { return p.rows > 4 || p.a.across != 1 || p.b.down != 1 || p.depth < 32; }

void gemm(const PanelProduct& p, const Epilogue& rows_done, const PackedMatrix* packed) {
  const MatrixView ready = packed != nullptr ? packed->panels() : MatrixView{};
  constexpr int64_t kProductsPerUnitOfWork = 24;
  // A pass over b is the least that a product costs, however few its rows.
  const int64_t column_cost = ceil_div(std::max<int64_t>(p.rows, 16) * p.depth, kProductsPerUnitOfWork);
  const int64_t width = simd().panel_width;
  const int64_t panels = ceil_div(p.columns, width);
  const int64_t threads = kernel_threads();
  // Threads that split the rows each pack all of b, which pays only if each has many.
  const bool panels_split_evenly = panels >= threads && (panels % threads == 0 || panels >= 6 * threads);
  if (threads == 1 || p.rows >= 128 * threads || (!panels_split_evenly && p.rows >= 12 * threads)) {
    parallel_for(p.rows, column_cost * p.columns / p.rows + 1, [&](int64_t first, int64_t last) {
      gemm_on_this_thread(part_of(p, first, last - first, 0, p.columns), ready, first, rows_done);
    });
    return;
  }
  parallel_for(panels, column_cost * width, [&](int64_t first, int64_t last) {
    gemm_on_this_thread(part_of(p, 0, p.rows, first * width, std::min(last * width, p.columns) - first * width),
                        moved(ready, 0, first), 0, {});
  });
  if (rows_done) parallel_for(p.rows, 2 * p.columns, rows_done);
}

PackedMatrix::PackedMatrix(MatrixView b, Block block)
    : width_(simd().panel_width),
      rows_(block.rows),
      memory_(host_allocator(), ceil_div(block.columns, width_) * width_ * rows_ * sizeof(float)) {
  parallel_for(ceil_div(block.columns, width_), width_ * rows_, [&](int64_t first, int64_t last) {
    simd().pack_panels(static_cast<float*>(memory_.data()) + first * width_ * rows_, moved(b, 0, first * width_),
                       {rows_, std::min(last * width_, block.columns) - first * width_});
  });
}

}  // namespace sorus::cpu
