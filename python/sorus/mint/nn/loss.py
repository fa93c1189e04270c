"""Losses."""

from sorus.common.tensor import Tensor
from sorus.mint.nn import functional as F
from sorus.mint.nn._layer import Layer
from sorus.nn._checks import choice


def _reduction(name: str, *others: str) -> str:
    return choice(name, "reduction", ("none", "mean", "sum", *others))


class L1Loss(Layer):
    """Absolute differences."""

    def __init__(self, reduction: str = "mean") -> None:
        self._keep(reduction=_reduction(reduction))

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return F.l1_loss(logits, labels, self.reduction)


class MSELoss(Layer):
    """Squared differences."""

    def __init__(self, reduction: str = "mean") -> None:
        self._keep(reduction=_reduction(reduction))

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.mse_loss(input, target, self.reduction)


class SmoothL1Loss(Layer):
    """Absolute differences, rounded off to a parabola within `beta` of zero."""

    def __init__(self, reduction: str = "mean", beta: float = 1.0) -> None:
        self._keep(reduction=_reduction(reduction), beta=beta)

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.smooth_l1_loss(input, target, self.reduction, self.beta)


class BCELoss(Layer):
    """The cross-entropy of probabilities against targets of the same shape."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean") -> None:
        self._keep(weight=weight, reduction=_reduction(reduction))

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.binary_cross_entropy(input, target, self.weight, self.reduction)


class BCEWithLogitsLoss(Layer):
    """`BCELoss` of `sigmoid(input)`. `pos_weight` scales the positive term."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean", pos_weight: Tensor | None = None) -> None:
        self._keep(weight=weight, reduction=_reduction(reduction), pos_weight=pos_weight)

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(input, target, self.weight, self.reduction, self.pos_weight)


class NLLLoss(Layer):
    """Minus the log-probability, with classes on axis 1, of each label other than `ignore_index`."""

    def __init__(self, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean") -> None:
        self._keep(weight=weight, ignore_index=ignore_index, reduction=_reduction(reduction))

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.nll_loss(input, target, self.weight, self.ignore_index, self.reduction)


class CrossEntropyLoss(Layer):
    """The cross-entropy of logits, with classes on axis 1, against labels or probabilities."""

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        self._keep(
            weight=weight, ignore_index=ignore_index, reduction=_reduction(reduction), label_smoothing=label_smoothing
        )

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.cross_entropy(input, target, self.weight, self.ignore_index, self.reduction, self.label_smoothing)


class KLDivLoss(Layer):
    """The Kullback-Leibler divergence of log-probabilities from probabilities, or with `log_target` their logs."""

    def __init__(self, reduction: str = "mean", log_target: bool = False) -> None:
        self._keep(reduction=_reduction(reduction, "batchmean"), log_target=log_target)

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.kl_div(input, target, self.reduction, self.log_target)


class SoftMarginLoss(Layer):
    """`log(1 + exp(-labels * logits))`, for labels of 1 or -1."""

    def __init__(self, reduction: str = "mean") -> None:
        self._keep(reduction=_reduction(reduction))

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return F.soft_margin_loss(logits, labels, self.reduction)


class CosineEmbeddingLoss(Layer):
    """Draws together the pairs of rows whose target is 1, and parts those with -1 to a cosine of `margin`."""

    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        self._keep(margin=margin, reduction=_reduction(reduction))

    def construct(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        return F.cosine_embedding_loss(input1, input2, target, self.margin, self.reduction)


__all__ = [
    "BCELoss", "BCEWithLogitsLoss", "CosineEmbeddingLoss", "CrossEntropyLoss", "KLDivLoss", "L1Loss", "MSELoss",
    "NLLLoss", "SmoothL1Loss", "SoftMarginLoss",
]  # fmt: skip
