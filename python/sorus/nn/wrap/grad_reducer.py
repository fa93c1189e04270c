"""The sum of gradients over the processes that train together."""

from collections.abc import Iterable, Sequence

from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, whole_number
from sorus.nn.cell import Cell

__all__ = ["DistributedGradReducer"]


class DistributedGradReducer(Cell):
    """Adds up each gradient over all processes, of which there is one. With `mean`, it then divides by `degree`."""

    _keeps_precision = True

    def __init__(
        self,
        parameters: Iterable[Parameter],
        mean: bool | None = None,
        degree: int | None = None,
        fusion_type: int = 1,
        group: str = "hccl_world_group",
    ) -> None:
        super().__init__(auto_prefix=False)
        self.mean = False if mean is None else flag(mean, "mean")
        self.degree = 1 if degree is None else whole_number(degree, "degree")
        self.allreduce_filter = tuple(not parameter.layerwise_parallel for parameter in parameters)
        self.fusion_type, self.group = fusion_type, group

    def construct(self, grads: Sequence[Tensor]) -> tuple[Tensor, ...]:
        if len(grads) != len(self.allreduce_filter):
            raise error(ValueError, f"there are {len(self.allreduce_filter)} parameters, but {len(grads)} gradients.")
        if not self.mean or self.degree == 1:
            return tuple(grads)
        return tuple(g / self.degree if shared else g for g, shared in zip(grads, self.allreduce_filter, strict=True))


__getattr__ = missing_names(__name__)
