#include "ops/linalg.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/creation.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/reduce.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

Dims batch_of(const Tensor& x) { return subrange(x.shape(), 0, x.rank() - 2); }
Tensor conjugate(const Tensor& x) { return is_complex(x.dtype()) ? conj(x) : x; }
Tensor adjoint(const Tensor& x) { return conjugate(swap_axes(x, -1, -2)); }
Tensor as_row(const Tensor& x) { return expand_dims(x, -2); }
Tensor as_column(const Tensor& x) { return expand_dims(x, -1); }
Tensor rest_of(const Tensor& x, int64_t axis, int64_t start) { return narrow(x, axis, start, x.size(axis) - start); }
Tensor join(const Tensor& a, const Tensor& b, int64_t axis) { return concat(std::array{a, b}, axis); }

/// Each element's column less its row.
Tensor offsets(const Tensor& x) { return iota(x.size(-1)) - as_column(iota(x.size(-2))); }
Tensor lower_part(const Tensor& x, int last = 0) { return select(less_equal(offsets(x), last), x, 0); }
Tensor upper_part(const Tensor& x, int first = 0) { return select(less(offsets(x), first), 0, x); }
Tensor diagonal_part(const Tensor& x) { return select(equal(offsets(x), 0), x, 0); }
Tensor on_diagonal(const Tensor& values) {
  const Tensor places = iota(values.size(-1));
  return select(equal(places, as_column(places)), as_row(values), 0);
}
/// The Hermitian matrix that has the lower triangle of `x`.
Tensor mirrored(const Tensor& x) {
  const Tensor half = lower_part(x) - diagonal_part(x) * 0.5;
  return half + adjoint(half);
}
/// Zero in place of infinity: a gradient takes no notice of turns within a space of equal eigenvalues.
Tensor inverse_or_zero(const Tensor& x) {
  const Tensor vanishes = equal(x, 0);
  return select(vanishes, 0, reciprocal(select(vanishes, 1, x)));
}
Tensor inverse_gaps(const Tensor& values) { return inverse_or_zero(as_row(values) - as_column(values)); }

constexpr TriangleAttrs kUpper{false, false};
constexpr TriangleAttrs kUnitUpper{false, true};

/// x times the inverse of the adjoint of an upper triangle.
Tensor over_adjoint(const Tensor& x, const Tensor& upper) {
  return adjoint(solve_triangular(upper, adjoint(x), kUpper));
}

Tensor cotangent_or_zeros(const Backward& b, size_t i) {
  return b.cotangents[i] ? b.cotangents[i] : zeros(b.outputs[i].shape(), b.outputs[i].dtype());
}

/// The first k columns of a unitary matrix, with their cotangent. The other columns move only to stay orthogonal.
std::pair<Tensor, Tensor> leading_columns(const Tensor& q, const Tensor& g, int64_t k) {
  if (q.size(-1) == k) return {q, g};
  const Tensor thin = narrow(q, -1, 0, k);
  return {thin, narrow(g, -1, 0, k) - matmul(rest_of(q, -1, k), matmul(adjoint(rest_of(g, -1, k)), thin))};
}

Tensors cholesky_derivative(const Backward& b) {
  const Tensor upper = adjoint(b.outputs[0]);
  return {over_adjoint(solve_triangular(upper, mirrored(matmul(upper, b.grad())) * 0.5, kUpper), upper)};
}

Tensors lu_derivative(const Backward& b) {
  const Tensor& packed = b.outputs[0];
  const int64_t rows = packed.size(-2);
  const int64_t k = std::min(rows, packed.size(-1));
  const auto corner = [&](const Tensor& x) { return narrow(narrow(x, -1, 0, k), -2, 0, k); };
  const Tensor square = corner(packed);
  const Tensor left = adjoint(select(equal(offsets(square), 0), 1, lower_part(square)));
  Tensor right = upper_part(square);
  Tensor g = corner(b.grad());
  Tensor beyond;
  if (rows > k) {
    beyond = over_adjoint(rest_of(b.grad(), -2, k), right);
    g = g - upper_part(matmul(adjoint(rest_of(packed, -2, k)), beyond));
  } else {
    // Nothing depends on the last pivot, so a determinant of zero has a gradient too.
    right = select(equal(as_column(iota(k)) + iota(k), 2 * k - 2), 1, right);
  }
  if (packed.size(-1) > k) {
    beyond = solve_triangular(left, rest_of(b.grad(), -1, k), kUnitUpper);
    g = g - lower_part(matmul(beyond, adjoint(rest_of(packed, -1, k))), -1);
  }
  const Tensor inner = lower_part(matmul(left, g), -1) + upper_part(matmul(g, adjoint(right)));
  g = over_adjoint(solve_triangular(left, inner, kUnitUpper), right);
  if (beyond) g = join(g, beyond, rows > k ? -2 : -1);
  const Tensor order = broadcast_to(as_column(row_order(b.outputs[1], rows)), g.shape());
  return {scatter_elements(zeros(g.shape(), g.dtype()), order, g, -2, Merge::Add)};
}

Tensors solve_derivative(const Backward& b) {
  const Tensor g = solve(adjoint(b.inputs[0]), b.grad());
  return {b.wanted[0] ? -matmul(g, adjoint(b.outputs[0])) : Tensor(), g};
}

Tensors solve_triangular_derivative(const Backward& b) {
  const auto [lower, unit] = b.attrs.as<TriangleAttrs>();
  const Tensor g = solve_triangular(adjoint(b.inputs[0]), b.grad(), {!lower, unit});
  if (!b.wanted[0]) return {Tensor(), g};
  const Tensor whole = -matmul(g, adjoint(b.outputs[0]));
  return {lower ? lower_part(whole, unit ? -1 : 0) : upper_part(whole, unit ? 1 : 0), g};
}

Tensors qr_derivative(const Backward& b) {
  const int64_t k = std::min(b.shape(0).back(), b.outputs[0].size(-2));
  auto [q, gq] = leading_columns(b.outputs[0], cotangent_or_zeros(b, 0), k);
  const Tensor r = narrow(b.outputs[1], -2, 0, k);
  const Tensor gr = narrow(cotangent_or_zeros(b, 1), -2, 0, k);
  const bool is_wide = r.size(-1) > k;
  if (is_wide) gq = gq + matmul(q, matmul(rest_of(r, -1, k), adjoint(rest_of(gr, -1, k))));
  const Tensor square = narrow(r, -1, 0, k);
  const Tensor inner = mirrored(matmul(square, adjoint(narrow(gr, -1, 0, k))) - matmul(adjoint(gq), q));
  const Tensor g = over_adjoint(gq + matmul(q, inner), square);
  return {is_wide ? join(g, matmul(q, rest_of(gr, -1, k)), -1) : g};
}

Tensors svd_derivative(const Backward& b) {
  const int64_t k = b.outputs[0].size(-1);
  if (b.cotangents.size() == 1 || (!b.cotangents[1] && !b.cotangents[2])) {
    const Tensors all =
        b.outputs.size() == 1 ? svd(b.inputs[0], Vectors::Thin) : Tensors{{}, b.outputs[1], b.outputs[2]};
    return {matmul(narrow(all[1], -1, 0, k) * as_row(b.grad()), adjoint(narrow(all[2], -1, 0, k)))};
  }
  const Tensor& s = b.outputs[0];
  const auto [u, gu] = leading_columns(b.outputs[1], cotangent_or_zeros(b, 1), k);
  const auto [v, gv] = leading_columns(b.outputs[2], cotangent_or_zeros(b, 2), k);
  const Tensor within_u = matmul(adjoint(u), gu);
  const Tensor within_v = matmul(adjoint(v), gv);
  const Tensor turn_u = within_u - adjoint(within_u);
  const Tensor turn_v = within_v - adjoint(within_v);
  const Tensor over_s = as_row(inverse_or_zero(s));
  Tensor inner =
      (turn_u * as_row(s) + as_column(s) * turn_v) * inverse_gaps(square(s)) + on_diagonal(cotangent_or_zeros(b, 0));
  if (is_complex(u.dtype())) inner = inner + diagonal_part(turn_u) * over_s * 0.5;
  Tensor left = matmul(u, inner);
  if (u.size(-2) > k) left = left + (gu - matmul(u, within_u)) * over_s;
  const Tensor g = matmul(left, adjoint(v));
  return {v.size(-2) > k ? g + matmul(u * over_s, adjoint(gv - matmul(v, within_v))) : g};
}

Tensors eigh_derivative(const Backward& b) {
  const Tensors all = b.outputs.size() == 1 ? eigh(b.inputs[0], Vectors::Full) : Tensors{b.outputs[0], b.outputs[1]};
  const Tensor& v = all[1];
  Tensor inner = cast(on_diagonal(cotangent_or_zeros(b, 0)), v.dtype());
  if (b.cotangents.size() > 1 && b.cotangents[1]) {
    const Tensor within = matmul(adjoint(v), b.cotangents[1]);
    inner = inner + (within - adjoint(within)) * inverse_gaps(all[0]) * 0.5;
  }
  return {matmul(matmul(v, inner), adjoint(v))};
}

Tensors eig_derivative(const Backward& b) {
  const Tensors all = b.outputs.size() == 1 ? eig(b.inputs[0], Vectors::Full) : Tensors{b.outputs[0], b.outputs[1]};
  const Tensor rows = adjoint(all[1]);
  Tensor inner = on_diagonal(cotangent_or_zeros(b, 0));
  if (b.cotangents.size() > 1 && b.cotangents[1]) {
    const Tensor within = matmul(rows, b.cotangents[1]);
    const Tensor stretch = sum(real(diagonal_part(within)), Dims{-2}, true);
    inner = inner + (within - matmul(rows, all[1]) * stretch) * conj(inverse_gaps(all[0]));
  }
  const Tensor g = solve(rows, matmul(inner, rows));
  return {is_complex(b.dtype(0)) ? g : real(g)};
}

/// f([[a, g], [0, a]]) has the derivative of f at a, in the direction g, as its upper right block.
template <Tensor (*Function)(const Tensor&)>
Tensors matrix_function_derivative(const Backward& b) {
  const Tensor a = adjoint(b.inputs[0]);
  const int64_t n = a.size(-1);
  if (n == 0) return {};
  // A large cotangent would cost accuracy, as the steps follow the norm of the whole.
  const Tensor size = amax(abs(stop_gradient(b.grad())), Dims{-2, -1}, true);
  const Tensor unit = select(equal(size, 0), 1, size);
  const Tensor whole = Function(join(join(a, b.grad() / unit, -1), join(zeros(a.shape(), a.dtype()), a, -1), -2));
  return {narrow(rest_of(whole, -1, n), -2, 0, n) * unit};
}

/// Results with the batch axes of the first input.
Specs batched(const Call& call, std::initializer_list<std::pair<DType, Dims>> results) {
  Specs specs;
  for (const auto& [dtype, shape] : results) {
    specs.push_back({dtype, Layout::row_major(joined(batch_of(call.inputs[0]), shape))});
  }
  return specs;
}

struct Sizes {
  explicit Sizes(const Call& call)
      : dtype(call.inputs[0].dtype()), m(call.inputs[0].size(-2)), n(call.inputs[0].size(-1)), k(std::min(m, n)) {}
  DType dtype;
  int64_t m, n, k;
};

Vectors vectors_of(const Call& call) { return call.attrs.as<VectorsAttrs>().vectors; }

Specs infer_like_second(const Call& call) { return row_major_result(call.inputs[1].dtype(), call.inputs[1].shape()); }

template <bool HasPivots>
Specs infer_packed(const Call& call) {
  const auto [dtype, m, n, k] = Sizes(call);
  return batched(call, {{dtype, {m, n}}, {HasPivots ? DType::Int32 : dtype, {k}}});
}

Specs infer_qr(const Call& call) {
  const auto [dtype, m, n, k] = Sizes(call);
  const int64_t inner = vectors_of(call) == Vectors::Full ? m : k;
  return batched(call, {{dtype, {m, inner}}, {dtype, {inner, n}}});
}

Specs infer_svd(const Call& call) {
  const auto [dtype, m, n, k] = Sizes(call);
  if (vectors_of(call) == Vectors::None) return batched(call, {{DType::Float64, {k}}});
  const bool full = vectors_of(call) == Vectors::Full;
  return batched(call, {{DType::Float64, {k}}, {dtype, {m, full ? m : k}}, {dtype, {n, full ? n : k}}});
}

template <DType Values>
Specs infer_spectrum(const Call& call) {
  const auto [dtype, m, n, k] = Sizes(call);
  if (vectors_of(call) == Vectors::None) return batched(call, {{Values, {n}}});
  return batched(call, {{Values, {n}}, {is_complex(Values) ? Values : dtype, {n, n}}});
}

constexpr Reads kFactors = output_bit(0) | output_bit(1) | output_bit(2);
constexpr Reads kSystem = input_bit(0) | output_bit(0);

const Primitive kCholesky{.name = "cholesky",
                          .infer = infer_like_first,
                          .derivative = cholesky_derivative,
                          .reads = {kFactors},
                          .can_fail = true};
const Primitive kLu{.name = "lu", .infer = infer_packed<true>, .derivative = lu_derivative, .reads = {kFactors}};
const Primitive kRowOrder{
    .name = "row_order", .infer = infer_from_attrs, .differentiable_outputs = 0, .can_fail = true};
const Primitive kSolve{.name = "solve",
                       .infer = infer_like_second,
                       .derivative = solve_derivative,
                       .reads = {kSystem, kSystem},
                       .can_fail = true};
const Primitive kSolveTriangular{.name = "solve_triangular",
                                 .infer = infer_like_second,
                                 .derivative = solve_triangular_derivative,
                                 .reads = {kSystem, kSystem}};
const Primitive kReflectors{.name = "reflectors",
                            .infer = infer_packed<false>,
                            .derivative = [](const Backward&) -> Tensors {
                              fail(ErrorKind::NotImplemented, "geqrf has no gradient. Use qr, which has one.");
                            },
                            .differentiable_outputs = 2};
const Primitive kQr{
    .name = "qr", .infer = infer_qr, .derivative = qr_derivative, .reads = {kFactors}, .differentiable_outputs = 2};
const Primitive kMatrixExp{.name = "matrix_exp",
                           .infer = infer_like_first,
                           .derivative = matrix_function_derivative<matrix_exp>,
                           .reads = {input_bit(0)}};
const Primitive kMatrixLog{.name = "matrix_log",
                           .infer = infer_like_first,
                           .derivative = matrix_function_derivative<matrix_log>,
                           .reads = {input_bit(0)},
                           .can_fail = true};

/// A factorisation that gives either its values alone, or `outputs` results.
struct Spectral {
  Spectral(std::string_view name, Specs (*infer)(const Call&), Tensors (*derivative)(const Backward&), int outputs)
      : values{.name = name, .infer = infer, .derivative = derivative, .reads = {kSystem}, .can_fail = true},
        whole(values) {
    whole.reads = {kFactors};
    whole.differentiable_outputs = outputs;
  }
  const Primitive& giving(Vectors vectors) const { return vectors == Vectors::None ? values : whole; }

  Primitive values;
  Primitive whole;
};
const Spectral kSvd("svd", infer_svd, svd_derivative, 3);
const Spectral kEigh("eigh", infer_spectrum<DType::Float64>, eigh_derivative, 2);
const Spectral kEig("eig", infer_spectrum<DType::Complex128>, eig_derivative, 2);

Tensor matrices(const Tensor& x) {
  require_rank_at_least(x, 2, "a matrix");
  return x;
}

Tensor squares(const Tensor& x) {
  if (matrices(x).size(-1) != x.size(-2)) {
    fail(ErrorKind::ShapeMismatch, "the matrix must be square, but got the shape ", x.shape(), ".");
  }
  return x;
}

Tensor in_double(const Tensor& x) { return cast(x, is_complex(x.dtype()) ? DType::Complex128 : DType::Float64); }

Tensor in_precision_of(DType given, const Tensor& result) {
  const DType parts = is_inexact(given) ? real_type(given) : DType::Float32;
  if (parts == DType::Float64 || !is_inexact(result.dtype())) return result;
  return cast(result, is_complex(result.dtype()) ? DType::Complex64 : parts);
}

Tensors factorise(const Primitive& primitive, const Tensor& a, const Attrs& attrs = {}) {
  Tensors results = apply(primitive, std::array{in_double(a)}, attrs);
  for (Tensor& result : results) result = in_precision_of(a.dtype(), result);
  return results;
}

Tensor solve_with(const Primitive& primitive, const Tensor& a, const Tensor& b, const Attrs& attrs = {}) {
  require_same_dtype(a, "the matrix", b, "the right-hand side");
  if (squares(a).size(-1) != matrices(b).size(-2)) {
    fail(ErrorKind::ShapeMismatch, "a matrix of shape ", a.shape(), " needs a right-hand side with ", a.size(-1),
         " rows, but got the shape ", b.shape(), ".");
  }
  const Dims batch = broadcast_shapes(batch_of(a), batch_of(b));
  const auto spread = [&](const Tensor& x) {
    return broadcast_to(in_double(x), joined(batch, {x.size(-2), x.size(-1)}));
  };
  return in_precision_of(a.dtype(), apply_one(primitive, {spread(a), spread(b)}, attrs));
}

}  // namespace

Tensor cholesky(const Tensor& a) { return factorise(kCholesky, squares(a))[0]; }
Tensors lu(const Tensor& a) { return factorise(kLu, matrices(a)); }
Tensor solve(const Tensor& a, const Tensor& b) { return solve_with(kSolve, a, b); }
Tensor solve_triangular(const Tensor& a, const Tensor& b, TriangleAttrs part) {
  return solve_with(kSolveTriangular, a, b, Attrs(part));
}
Tensors reflectors(const Tensor& a) { return factorise(kReflectors, matrices(a)); }
Tensors qr(const Tensor& a, Vectors vectors) { return factorise(kQr, matrices(a), Attrs(VectorsAttrs{vectors})); }
Tensors svd(const Tensor& a, Vectors vectors) {
  return factorise(kSvd.giving(vectors), matrices(a), Attrs(VectorsAttrs{vectors}));
}
Tensors eigh(const Tensor& a, Vectors vectors) {
  return factorise(kEigh.giving(vectors), squares(a), Attrs(VectorsAttrs{vectors}));
}
Tensors eig(const Tensor& a, Vectors vectors) {
  return factorise(kEig.giving(vectors), squares(a), Attrs(VectorsAttrs{vectors}));
}
Tensor matrix_exp(const Tensor& a) { return factorise(kMatrixExp, squares(a))[0]; }
Tensor matrix_log(const Tensor& a) {
  return in_precision_of(a.dtype(), apply_one(kMatrixLog, {cast(squares(a), DType::Complex128)}));
}

Tensor row_order(const Tensor& pivots, int64_t rows) {
  require_integer(pivots.dtype(), "the pivots");
  require_rank_at_least(pivots, 1, "the pivots");
  if (pivots.size(-1) > rows) {
    fail(ErrorKind::ShapeMismatch, "pivots of shape ", pivots.shape(), " are too many for ", rows, " rows.");
  }
  const Dims shape = joined(subrange(pivots.shape(), 0, pivots.rank() - 1), {rows});
  return apply_one(kRowOrder, {cast(pivots, DType::Int64)}, Attrs(ResultAttrs{DType::Int64, shape}));
}

}  // namespace sorus::ops
