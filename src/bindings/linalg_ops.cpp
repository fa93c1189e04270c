#include "bindings/arguments.h"
#include "bindings/module.h"
#include "ops/distance.h"
#include "ops/fourier.h"
#include "ops/linalg.h"

namespace sorus::bindings {

template <>
Vectors Argument<Vectors>::from(nb::handle object, const char* name) {
  return choose<Vectors>(Argument<std::string>::from(object, name), name,
                         {{"none", Vectors::None}, {"thin", Vectors::Thin}, {"full", Vectors::Full}});
}

void bind_linalg_ops(nanobind::module_& m) {
  define(m, "cholesky", ops::cholesky, "input");
  define(m, "lu", ops::lu, "input");
  define(m, "row_order", ops::row_order, "pivots", "rows");
  define(m, "solve", ops::solve, "matrix", "rhs");
  define(
      m, "solve_triangular",
      [](const Tensor& a, const Tensor& b, bool lower, bool unit) {
        return ops::solve_triangular(a, b, {lower, unit});
      },
      "matrix", "rhs", "lower", "unit_diagonal");
  define(m, "reflectors", ops::reflectors, "input");
  define(m, "qr", ops::qr, "input", "vectors");
  define(m, "svd", ops::svd, "input", "vectors");
  define(m, "eigh", ops::eigh, "input", "vectors");
  define(m, "eig", ops::eig, "input", "vectors");
  define(m, "matrix_exp", ops::matrix_exp, "input");
  define(m, "matrix_log", ops::matrix_log, "input");
  define(m, "distances", ops::distances, "x1", "x2", "p");
  define(m, "assignment", ops::assignment, "cost_matrix");
  define(
      m, "fourier",
      [](const Tensor& x, int64_t axis, int64_t n, int64_t count, double scale, bool inverse, bool hermitian) {
        const auto half = hermitian ? FourierAttrs::Half::Input : FourierAttrs::Half::Neither;
        return ops::fourier(x, {axis, n, count, scale, inverse, hermitian, half});
      },
      "input", "dim", "n", "count", "scale", "inverse", "hermitian");
}

}  // namespace sorus::bindings
