"""Losses that ask for a margin between right and wrong."""

from collections.abc import Callable

from sorus import _core, ops
from sorus._errors import describe, error
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, real_number
from sorus.nn.loss.base import LossBase, optional_tensor
from sorus.ops._arguments import require_rank

__all__ = [
    "CosineEmbeddingLoss", "HingeEmbeddingLoss", "MarginRankingLoss", "MultiLabelSoftMarginLoss", "MultiMarginLoss",
    "MultilabelMarginLoss", "SoftMarginLoss", "TripletMarginLoss", "TripletMarginWithDistanceLoss",
]  # fmt: skip


class CosineEmbeddingLoss(LossBase):
    """`ops.cosine_embedding_loss` as a Cell."""

    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.margin = real_number(margin, "margin", "[-1, 1]")

    def construct(self, logits_x1: Tensor, logits_x2: Tensor, labels: Tensor) -> Tensor:
        return ops.cosine_embedding_loss(logits_x1, logits_x2, labels, self.margin, self.reduction)


class HingeEmbeddingLoss(LossBase):
    """`ops.hinge_embedding_loss` as a Cell."""

    def __init__(self, margin: float = 1.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.margin = real_number(margin, "margin")

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.hinge_embedding_loss(logits, labels, self.margin, self.reduction)


class MarginRankingLoss(LossBase):
    """`ops.margin_ranking_loss` as a Cell."""

    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.margin = real_number(margin, "margin")

    def construct(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        return ops.margin_ranking_loss(input1, input2, target, self.margin, self.reduction)


class SoftMarginLoss(LossBase):
    """`ops.soft_margin_loss` as a Cell."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.soft_margin_loss(logits, labels, self.reduction)


class MultiLabelSoftMarginLoss(LossBase):
    """`ops.multilabel_soft_margin_loss` as a Cell."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = weight

    def construct(self, x: Tensor, target: Tensor) -> Tensor:
        return ops.multilabel_soft_margin_loss(x, target, self.weight, self.reduction)


class MultilabelMarginLoss(LossBase):
    """`ops.multilabel_margin_loss` as a Cell."""

    def construct(self, x: Tensor, target: Tensor) -> Tensor:
        return ops.multilabel_margin_loss(x, target, self.reduction)


class MultiMarginLoss(LossBase):
    """`ops.multi_margin_loss` as a Cell. A call's own `weight` replaces the Cell's."""

    def __init__(self, p: int = 1, margin: float = 1.0, reduction: str = "mean", weight: Tensor | None = None) -> None:
        super().__init__(reduction)
        if real_number(p, "p") not in (1, 2):
            raise error(ValueError, f"the 'p' must be 1 or 2, but got {p}.")
        self.p, self.margin, self.weight = p, real_number(margin, "margin"), optional_tensor(weight, "weight")

    def construct(self, x: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        weight = self.weight if weight is None else weight
        return ops.multi_margin_loss(x, target, self.p, self.margin, weight, self.reduction)


class TripletMarginLoss(LossBase):
    """`ops.triplet_margin_loss` as a Cell. A call's own `margin` counts while the Cell's is 1."""

    def __init__(
        self,
        p: float = 2,
        swap: bool = False,
        eps: float = 1e-6,
        reduction: str = "mean",
        margin: Tensor | float = 1.0,
    ) -> None:
        super().__init__(reduction)
        self.p, self.swap, self.eps = real_number(p, "p"), flag(swap, "swap"), real_number(eps, "eps")
        self.margin = margin if isinstance(margin, Tensor) else real_number(margin, "margin")

    def construct(self, x: Tensor, positive: Tensor, negative: Tensor, margin: Tensor | float = 1.0) -> Tensor:
        if isinstance(self.margin, Tensor) or self.margin != 1:
            margin = self.margin
        return ops.triplet_margin_loss(x, positive, negative, margin, self.p, self.eps, self.swap, self.reduction)


def _euclidean(a: Tensor, b: Tensor) -> Tensor:
    return ops.vector_norm(a - b, 2, 1)


class TripletMarginWithDistanceLoss(LossBase):
    """`TripletMarginLoss` for any `distance_function`, by default the Euclidean one along axis 1."""

    def __init__(
        self,
        distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
        swap: bool = False,
        reduction: str = "mean",
        margin: float = 1.0,
    ) -> None:
        super().__init__(reduction)
        if not (distance_function is None or callable(distance_function)):
            raise error(TypeError, f"the 'distance_function' must be callable, but got {describe(distance_function)}.")
        self.distance_function = _euclidean if distance_function is None else distance_function
        self.swap = flag(swap, "swap")
        self.margin = margin if isinstance(margin, Tensor) else real_number(margin, "margin")

    def construct(self, x: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        for name, sample in (("x", x), ("positive", positive), ("negative", negative)):
            require_rank(sample, name, at_least=1)
        apart = self.distance_function(x, negative)
        if self.swap:
            apart = _core.minimum(apart, self.distance_function(positive, negative))
        return self.get_loss(_core.relu(self.distance_function(x, positive) - apart + self.margin))
