"""Matrix products. Both sides must have the same dtype."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sorus import _core
from sorus._errors import error
from sorus.ops._arguments import Ints, as_axis, as_int, as_ints, require_rank, require_shape, require_tensor

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The product over the last two axes, whose leading axes broadcast. A vector stands for a row or a column."""
    return _core.matmul(input, other)


def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return _core.matmul(require_rank(input, "input", 2), require_rank(mat2, "mat2", 2))


def bmm(input_x: Tensor, mat2: Tensor) -> Tensor:
    """The products of batches of matrices."""
    return _core.matmul(require_rank(input_x, "input_x", at_least=2), require_rank(mat2, "mat2", at_least=2))


def dense(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    return _core.linear(input, weight, bias)


def bias_add(input_x: Tensor, bias: Tensor) -> Tensor:
    """Adds one number to each channel, on axis 1."""
    require_shape(bias, "bias", require_rank(input_x, "input_x", at_least=2).shape[1:2])
    return input_x + _core.reshape(bias, (bias.size, *[1] * (input_x.ndim - 2)))


def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of each element of one vector times each of another."""
    return require_rank(input, "input", 1)[:, None] * require_rank(vec2, "vec2", 1)


def _as_matrix(x: Tensor, rows: Sequence[int], columns: Sequence[int]) -> Tensor:
    shape = [math.prod(x.shape[axis] for axis in axes) for axes in (rows, columns)]
    return _core.reshape(_core.permute(x, (*rows, *columns)), shape)


def tensor_dot(x1: Tensor, x2: Tensor, axes: int | Sequence[Ints]) -> Tensor:
    """Sums products over paired axes: two lists of them, or the last `axes` of `x1` and the first of `x2`."""
    if not isinstance(axes, (tuple, list)):
        count = as_int(axes, "axes", at_least=0)
        require_rank(x1, "x1", at_least=count)
        return tensor_dot(x1, x2, (range(-count, 0), range(count)))
    if len(axes) != 2:
        raise error(ValueError, f"the 'axes' must be an int or two lists of axes, but got {axes}.")
    left = [as_axis(axis, require_tensor(x1, "x1").ndim) for axis in as_ints(axes[0], "axes")]
    right = [as_axis(axis, require_tensor(x2, "x2").ndim) for axis in as_ints(axes[1], "axes")]
    if [x1.shape[axis] for axis in left] != [x2.shape[axis] for axis in right]:
        raise error(ValueError, f"axes {left} of {x1.shape} and axes {right} of {x2.shape} must have the same sizes.")
    rows = [axis for axis in range(x1.ndim) if axis not in left]
    columns = [axis for axis in range(x2.ndim) if axis not in right]
    product = _core.matmul(_as_matrix(x1, rows, left), _as_matrix(x2, right, columns))
    return _core.reshape(product, [x1.shape[axis] for axis in rows] + [x2.shape[axis] for axis in columns])


def dot(input: Tensor, other: Tensor) -> Tensor:
    """Sums products over the last axis of `input` and the last but one of `other`, or its only one."""
    return tensor_dot(input, other, (-1, -2 if require_tensor(other, "other").ndim > 1 else 0))


__all__ = ["bias_add", "bmm", "dense", "dot", "matmul", "mm", "outer", "tensor_dot"]
