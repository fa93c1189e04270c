"""The classes behind `mint`'s functions, which libraries import from `ops.auto_generate`."""

from typing import Any

from sorus import mint, ops
from sorus.ops.primitive import Primitive, configurable, plain

_FUNCTIONS: dict[str, Any] = {
    "AddExt": lambda input, other, alpha=1: mint.add(input, other, alpha=alpha),
    "SubExt": lambda input, other, alpha=1: mint.sub(input, other, alpha=alpha),
    "SumExt": lambda input, dim=None, keepdim=False, dtype=None: mint.sum(input, dim, keepdim, dtype=dtype),
    "MeanExt": lambda input, dim=None, keepdim=False, dtype=None: mint.mean(input, dim, keepdim, dtype=dtype),
    "CumsumExt": lambda input, dim, dtype=None: mint.cumsum(input, dim, dtype=dtype),
    "SortExt": lambda input, dim=-1, descending=False, stable=False: mint.sort(input, dim=dim, descending=descending),
    "ZerosLikeExt": lambda input, dtype=None: ops.zeros_like(input, dtype=dtype),
    "OnesLikeExt": lambda input, dtype=None: ops.ones_like(input, dtype=dtype),
    "SplitWithSize": lambda input_x, split_size, dim=0: ops.split(input_x, list(split_size), dim),
    "Scatter": lambda input, dim, index, src: ops.scatter(input, dim, index, src),
    "TopkExt": mint.topk, "MatMulExt": ops.matmul, "BatchMatMulExt": ops.bmm, "FmodScalar": ops.fmod,
    "IndexSelect": ops.index_select, "Outer": ops.outer, "SiLU": ops.silu, "Swiglu": lambda *args: ops.swiglu(*args),
}  # fmt: skip
for _name, _function in _FUNCTIONS.items():
    globals()[_name] = plain(_name, _function)
    globals()[_name].__module__ = __name__


@configurable
class StackExt(Primitive):
    """Joins tensors along a new axis."""

    dim: int = 0

    def __call__(self, tensors: Any) -> Any:
        return ops.stack(tensors, self.dim)


OneHotExt = ops.OneHot

__all__ = [*_FUNCTIONS, "OneHotExt", "StackExt"]
