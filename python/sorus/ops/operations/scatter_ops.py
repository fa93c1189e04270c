"""The classes of the ops that merge updates into a tensor, or rows into segments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar

from sorus._errors import error
from sorus.ops import functional as F
from sorus.ops._arguments import Ints
from sorus.ops.primitive import Primitive, configurable, plain
from sorus.ops.scattering import index_put, masked_scatter
from sorus.ops.segments import sorted_segments

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

TensorScatterSub = plain("TensorScatterSub", F.tensor_scatter_sub)
TensorScatterMul = plain("TensorScatterMul", F.tensor_scatter_mul)
TensorScatterDiv = plain("TensorScatterDiv", F.tensor_scatter_div)
TensorScatterMax = plain("TensorScatterMax", F.tensor_scatter_max)
TensorScatterMin = plain("TensorScatterMin", F.tensor_scatter_min)
ScatterNonAliasingAdd = plain("ScatterNonAliasingAdd", F.tensor_scatter_add)
IndexFill = plain("IndexFill", F.index_fill)
MaskedScatter = plain("MaskedScatter", masked_scatter)
UnsortedSegmentSum = plain("UnsortedSegmentSum", F.unsorted_segment_sum)
UnsortedSegmentProd = plain("UnsortedSegmentProd", F.unsorted_segment_prod)
UnsortedSegmentMax = plain("UnsortedSegmentMax", F.unsorted_segment_max)
UnsortedSegmentMin = plain("UnsortedSegmentMin", F.unsorted_segment_min)


def _inplace_update_v2(x: Tensor, indices: Ints | Tensor, v: Tensor) -> Tensor:
    """A copy of `x` with the rows of `v` at `indices`."""
    return F.inplace_update(x, v, indices)


def _copy_with_slice(x: Tensor, y: Tensor) -> Tensor:
    """Writes `y` to `x`, which may be a view."""
    return F.assign(x, y)


InplaceUpdateV2 = plain("InplaceUpdateV2", _inplace_update_v2)
CopyWithSlice = plain("CopyWithSlice", _copy_with_slice)


@configurable
class _Scatter(Primitive):
    use_locking: bool = False
    _write: ClassVar[Callable[..., Tensor]]

    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return type(self)._write(input_x, indices, updates)


@configurable
class ScatterUpdate(_Scatter):
    """Overwrites the rows at the indices, in place."""

    use_locking: bool = True
    _write = F.scatter_update


class ScatterAdd(_Scatter):
    """Adds to the rows at the indices, in place."""

    _write = F.scatter_add


class ScatterSub(_Scatter):
    """Subtracts from the rows at the indices, in place."""

    _write = F.scatter_sub


class ScatterMul(_Scatter):
    """Multiplies the rows at the indices, in place."""

    _write = F.scatter_mul


class ScatterDiv(_Scatter):
    """Divides the rows at the indices, in place."""

    _write = F.scatter_div


class ScatterMax(_Scatter):
    """Raises the rows at the indices to at least the updates, in place."""

    _write = F.scatter_max


class ScatterMin(_Scatter):
    """Lowers the rows at the indices to at most the updates, in place."""

    _write = F.scatter_min


@configurable
class ScatterNdUpdate(_Scatter):
    """Overwrites the elements at the coordinates, in place."""

    use_locking: bool = True
    _write = F.scatter_nd_update


class ScatterNdAdd(_Scatter):
    """Adds to the elements at the coordinates, in place."""

    _write = F.scatter_nd_add


class ScatterNdSub(_Scatter):
    """Subtracts from the elements at the coordinates, in place."""

    _write = F.scatter_nd_sub


class ScatterNdMul(_Scatter):
    """Multiplies the elements at the coordinates, in place."""

    _write = F.scatter_nd_mul


class ScatterNdDiv(_Scatter):
    """Divides the elements at the coordinates, in place."""

    _write = F.scatter_nd_div


class ScatterNdMax(_Scatter):
    """Raises the elements at the coordinates to at least the updates, in place."""

    _write = F.scatter_nd_max


class ScatterNdMin(_Scatter):
    """Lowers the elements at the coordinates to at most the updates, in place."""

    _write = F.scatter_nd_min


@configurable
class TensorScatterElements(Primitive):
    """A copy with the updates put, or merged by `reduction`, where `GatherD` would read."""

    axis: int = 0
    reduction: str = "none"

    def __call__(self, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return F.tensor_scatter_elements(data, indices, updates, self.axis, self.reduction)


@configurable
class ScatterAddWithAxis(Primitive):
    """A copy with the updates added where `GatherD` would read."""

    axis: int = 0

    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return F.tensor_scatter_elements(input_x, indices, updates, self.axis, "add")


@configurable
class IndexAdd(Primitive):
    """Adds the entries of `y` to those of `x` at `indices`, in place."""

    axis: int
    use_lock: bool = True
    check_index_bound: bool = True

    def __call__(self, x: Tensor, indices: Tensor, y: Tensor) -> Tensor:
        return F.index_add(x, indices, y, self.axis, self.use_lock, self.check_index_bound)


@configurable
class InplaceIndexAdd(Primitive):
    """Another name for `IndexAdd`."""

    axis: int

    def __call__(self, var: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return F.index_add(var, indices, updates, self.axis)


@configurable
class IndexPut(Primitive):
    """A copy of `x1` with `x2` put, or with `accumulate` added, at `x1[indices]`."""

    accumulate: int = 0

    def __call__(self, x1: Tensor, x2: Tensor, indices: Sequence[Tensor]) -> Tensor:
        if self.accumulate not in (0, 1):
            raise error(ValueError, f"the 'accumulate' must be 0 or 1, but got {self.accumulate!r}.")
        return index_put(x1, x2, indices, bool(self.accumulate))


@configurable
class _ByRows(Primitive):
    indices: Ints
    _merge: ClassVar[Callable[..., Tensor]]

    def __call__(self, x: Tensor, input_v: Tensor) -> Tensor:
        return type(self)._merge(x, input_v, self.indices)


class InplaceUpdate(_ByRows):
    """A copy with the given rows at `indices`."""

    _merge = F.inplace_update


class InplaceAdd(_ByRows):
    """A copy with the given rows added at `indices`."""

    _merge = F.inplace_add


class InplaceSub(_ByRows):
    """A copy with the given rows subtracted at `indices`."""

    _merge = F.inplace_sub


@configurable
class _Segment(Primitive):
    _mode: ClassVar[str]

    def __call__(self, input_x: Tensor, segment_ids: Tensor) -> Tensor:
        return sorted_segments(input_x, segment_ids, self._mode)


class SegmentSum(_Segment):
    """The sum of each run of rows with one id. The ids ascend, and one that is skipped gives 0."""

    _mode = "add"


class SegmentProd(_Segment):
    """The product of each run of rows with one id. The ids ascend, and one that is skipped gives 1."""

    _mode = "mul"


class SegmentMean(_Segment):
    """The average of each run of rows with one id. The ids ascend, and one that is skipped gives 0."""

    _mode = "mean"


class SegmentMax(_Segment):
    """The largest value of each run of rows with one id. The ids ascend, and one that is skipped gives 0."""

    _mode = "max"


class SegmentMin(_Segment):
    """The smallest value of each run of rows with one id. The ids ascend, and one that is skipped gives 0."""

    _mode = "min"


__all__ = [
    "CopyWithSlice", "IndexAdd", "IndexFill", "IndexPut", "InplaceAdd", "InplaceIndexAdd", "InplaceSub",
    "InplaceUpdate", "InplaceUpdateV2", "MaskedScatter", "ScatterAdd", "ScatterAddWithAxis", "ScatterDiv", "ScatterMax",
    "ScatterMin", "ScatterMul", "ScatterNdAdd", "ScatterNdDiv", "ScatterNdMax", "ScatterNdMin", "ScatterNdMul",
    "ScatterNdSub", "ScatterNdUpdate", "ScatterNonAliasingAdd", "ScatterSub", "ScatterUpdate", "SegmentMax",
    "SegmentMean", "SegmentMin", "SegmentProd", "SegmentSum", "TensorScatterDiv", "TensorScatterElements",
    "TensorScatterMax", "TensorScatterMin", "TensorScatterMul", "TensorScatterSub", "UnsortedSegmentMax",
    "UnsortedSegmentMin", "UnsortedSegmentProd", "UnsortedSegmentSum",
]  # fmt: skip
