#include "ops/sparse.h"

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/movement.h"
#include "ops/reduce.h"

namespace sorus::ops {
namespace {

const Primitive kSparseMatmul{
    .name = "sparse_matmul",
    .infer = infer_from_attrs,
    .derivative = [](const Backward& b) -> Tensors {
      const Tensor& rows = b.inputs[2];
      const Tensor& columns = b.inputs[3];
      Tensors gradients(2);
      if (b.wanted[0]) gradients[0] = sum(mul(take(b.grad(), rows, 0), take(b.inputs[1], columns, 0)), Dims{1});
      // NOLINTNEXTLINE(readability-suspicious-call-argument): the transpose
      if (b.wanted[1]) gradients[1] = sparse_matmul(b.inputs[0], b.grad(), columns, rows, b.shape(1)[0]);
      return gradients;
    },
    .reads = {inputs_from(1), input_bit(0) | inputs_from(2)},
    .can_fail = true,
};

}  // namespace

Tensor sparse_matmul(const Tensor& values, const Tensor& dense, const Tensor& rows, const Tensor& columns,
                     int64_t height) {
  require_floating(values.dtype(), "'values'");
  require_same_dtype(values, "'values'", dense, "'dense'");
  if (values.rank() != 1 || dense.rank() != 2 || height < 0) {
    fail(ErrorKind::ShapeMismatch, "values of shape ", values.shape(), " in ", height, " rows cannot multiply ",
         dense.shape(), ".");
  }
  Tensors inputs{contiguous(widen(values)), contiguous(widen(dense))};
  for (const Tensor& index : {rows, columns}) {
    require_integer(index.dtype(), "the indices");
    require_shape(index, values.shape(), "the indices");
    inputs.push_back(cast(index, DType::Int64));
  }
  const ResultAttrs result{inputs[0].dtype(), {height, dense.size(1)}};
  return cast(apply(kSparseMatmul, inputs, Attrs(result))[0], values.dtype());
}

}  // namespace sorus::ops
