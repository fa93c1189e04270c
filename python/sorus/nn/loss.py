"""Losses as Cells. A `reduction` is "mean", "sum" or "none"."""

from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.common.dtype import float32
from sorus.common.tensor import Tensor
from sorus.nn._checks import choice, flag, real_number, whole_number
from sorus.nn.cell import Cell
from sorus.ops._arguments import require_tensor

__all__ = [
    "BCELoss", "BCEWithLogitsLoss", "CrossEntropyLoss", "L1Loss", "LossBase", "MSELoss", "NLLLoss", "SmoothL1Loss",
    "SoftmaxCrossEntropyWithLogits",
]  # fmt: skip


def _optional_tensor(value: Any, name: str) -> Tensor | None:
    if value is not None and not isinstance(value, Tensor):
        raise error(TypeError, f"the '{name}' must be a Tensor or None, but got {describe(value)}.")
    return value


class LossBase(Cell):
    """The base of losses. A subclass's `construct` passes its elementwise losses to `get_loss`."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = choice(reduction, "reduction", ("mean", "sum", "none"))
        self.average, self.reduce = reduction != "sum", reduction != "none"

    def get_axis(self, x: Tensor) -> tuple[int, ...]:
        """All the axes of `x`."""
        return tuple(range(x.ndim))

    def get_loss(self, x: Tensor, weights: Tensor | float = 1.0) -> Tensor:
        """Weighs and reduces elementwise losses."""
        dtype = x.dtype
        if isinstance(weights, Tensor) or weights != 1:
            x = (x if dtype.is_floating_point else _core.cast(x, float32)) * weights
        if self.reduce:
            x = _core.mean(x, None, False) if self.average else _core.sum(x, None, False)
        return _core.cast(x, dtype)


class MSELoss(LossBase):
    """Squared differences."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.mse_loss(logits, labels, self.reduction)


class L1Loss(LossBase):
    """Absolute differences."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.l1_loss(logits, labels, self.reduction)


class SmoothL1Loss(LossBase):
    """Absolute differences, rounded off within `beta` of zero. By default they are not reduced."""

    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.beta = real_number(beta, "beta", "[0, inf)")

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.smooth_l1_loss(logits, labels, self.beta, self.reduction)


class _ClassLoss(LossBase):
    def __init__(self, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = _optional_tensor(weight, "weight")
        self.ignore_index = whole_number(ignore_index, "ignore_index", None)


class NLLLoss(_ClassLoss):
    """`ops.nll_loss` as a Cell."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.nll_loss(logits, labels, self.weight, self.ignore_index, self.reduction)


class CrossEntropyLoss(_ClassLoss):
    """`ops.cross_entropy` as a Cell."""

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(weight, ignore_index, reduction)
        self.label_smoothing = real_number(label_smoothing, "label_smoothing", "[0, 1]")

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.cross_entropy(logits, labels, self.weight, self.ignore_index, self.reduction, self.label_smoothing)


class SoftmaxCrossEntropyWithLogits(LossBase):
    """The cross-entropy of (batch, classes) logits against probabilities or, if `sparse`, against class numbers."""

    def __init__(self, sparse: bool = False, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.sparse = flag(sparse, "sparse")

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.sparse:
            return self.get_loss(_core.cross_entropy(logits, labels, None))
        if require_tensor(logits, "logits").ndim != 2 or require_tensor(labels, "labels").shape != logits.shape:
            raise error(
                ValueError,
                f"the logits and labels must both be (batch, classes), but got {logits.shape} and {labels.shape}. "
                "For class numbers, pass sparse=True.",
            )
        return ops.cross_entropy(logits, _core.cast(labels, logits.dtype), reduction=self.reduction)


class BCELoss(LossBase):
    """`ops.binary_cross_entropy` as a Cell."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = _optional_tensor(weight, "weight")

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.binary_cross_entropy(logits, labels, self.weight, self.reduction)


class BCEWithLogitsLoss(LossBase):
    """`ops.binary_cross_entropy_with_logits` as a Cell."""

    def __init__(self, reduction: str = "mean", weight: Tensor | None = None, pos_weight: Tensor | None = None) -> None:
        super().__init__(reduction)
        self.weight = _optional_tensor(weight, "weight")
        self.pos_weight = _optional_tensor(pos_weight, "pos_weight")

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return ops.binary_cross_entropy_with_logits(input, target, self.weight, self.pos_weight, self.reduction)


__getattr__ = missing_names(__name__)
