"""Scores of a classifier that count right and wrong answers."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from sorus.nn._checks import flag, real_number, whole_number
from sorus.train.metrics.metric import Array, EvaluationBase, rearrange_inputs

__all__ = [
    "F1", "Accuracy", "Fbeta", "Precision", "Recall", "Top1CategoricalAccuracy", "Top5CategoricalAccuracy",
    "TopKCategoricalAccuracy",
]  # fmt: skip

_TINY = sys.float_info.min  # makes 0 / 0 a zero


class _Counts(EvaluationBase):
    _class_num = 0

    def _checked_batch(self, inputs: Sequence[Any]) -> tuple[Array, Array]:
        """Gives scores and labels that fit each other and the earlier batches. One-hot labels become indices."""
        y_pred, y = self._pair(inputs)
        if self._type == "classification" and y.ndim == y_pred.ndim > 1:
            if y.shape[1] == 1 < y_pred.shape[1]:
                y = y[:, 0]
            elif self._check_onehot_data(y):
                y = y.argmax(axis=1)
        self._check_shape(y_pred, y)
        self._check_value(y_pred, y)
        if self._class_num not in (0, y_pred.shape[1]):
            detail = f"this batch has {y_pred.shape[1]} classes, but the earlier ones had {self._class_num}."
            raise self._refusal(ValueError, detail)
        self._class_num = y_pred.shape[1]
        return y_pred, y


class Accuracy(_Counts):
    """The share of samples whose highest score is at their label, or, for 'multilabel', whose every label is right."""

    def __init__(self, eval_type: str = "classification") -> None:
        super().__init__(eval_type)
        self.clear()

    def clear(self) -> None:
        self._correct_num: Any = 0
        self._total_num = self._class_num = 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes scores (N, C, ...) and labels, as indices or in the shape of the scores."""
        y_pred, y = self._checked_batch(inputs)
        right = y_pred.argmax(axis=1) == y if self._type == "classification" else (y_pred == y).all(axis=1)
        self._correct_num += right.sum()
        self._total_num += right.size

    def eval(self) -> Any:
        self._require_data(self._total_num)
        return self._correct_num / self._total_num


class TopKCategoricalAccuracy(_Counts):
    """The share of samples whose label is among the `k` highest scores. Of equal scores the first wins."""

    def __init__(self, k: int) -> None:
        super().__init__("classification")
        self.k = whole_number(k, "k")
        self.clear()

    def clear(self) -> None:
        self._correct_num: Any = 0
        self._samples_num = self._class_num = 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes scores (N, C) and labels: indices (N,) or (N, 1), or one-hot rows."""
        y_pred, y = self._checked_batch(inputs)
        best = np.argsort(-y_pred.astype(np.float64), axis=1, kind="stable")[:, : self.k]
        self._correct_num += (best == y[:, None]).sum()
        self._samples_num += y.size

    def eval(self) -> Any:
        self._require_data(self._samples_num)
        return self._correct_num / self._samples_num


class Top1CategoricalAccuracy(TopKCategoricalAccuracy):
    """`TopKCategoricalAccuracy(1)`."""

    def __init__(self) -> None:
        super().__init__(1)


class Top5CategoricalAccuracy(TopKCategoricalAccuracy):
    """`TopKCategoricalAccuracy(5)`."""

    def __init__(self) -> None:
        super().__init__(5)


class _Positives(_Counts):
    """Counts true, predicted and actual positives: for each class, or, for 'multilabel', for each sample."""

    def __init__(self, eval_type: str = "classification") -> None:
        super().__init__(eval_type)
        self.eps = _TINY
        self.clear()

    def clear(self) -> None:
        self._class_num = 0
        self._counts: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes scores (N, C, ...) and labels, as indices or in the shape of the scores."""
        y_pred, y = self._checked_batch(inputs)
        if self._type == "multilabel":
            self._counts.append(np.stack([np.count_nonzero(each, axis=1).ravel() for each in (y_pred * y, y_pred, y)]))
            return
        chosen, labels = y_pred.argmax(axis=1).ravel(), self._as_classes(y, self._class_num).ravel()
        counts = [np.bincount(each, minlength=self._class_num) for each in (labels[chosen == labels], chosen, labels)]
        self._counts = [sum(self._counts, np.stack(counts))]

    def _score(self, precision_weight: float, recall_weight: float, average: bool) -> Any:
        """The weighted harmonic mean of precision and recall."""
        self._require_data(self._counts)
        true, predicted, actual = np.concatenate(self._counts, axis=1)
        weighted = precision_weight * predicted + recall_weight * actual
        scores = (precision_weight + recall_weight) * true / (weighted + self.eps)
        return scores.mean() if flag(average, "average") else scores


class Precision(_Positives):
    """The share of predicted positives that are true: for each class, or, for 'multilabel', for each sample."""

    def eval(self, average: bool = False) -> Any:
        return self._score(1, 0, average)


class Recall(_Positives):
    """The share of actual positives that were predicted: for each class, or, for 'multilabel', for each sample."""

    def eval(self, average: bool = False) -> Any:
        return self._score(0, 1, average)


class Fbeta(_Positives):
    """For each class, the harmonic mean of precision and recall, where recall weighs `beta` squared times as much."""

    def __init__(self, beta: float) -> None:
        super().__init__()
        real_number(beta, "beta", "(0, inf)")
        self.beta = beta

    def eval(self, average: bool = False) -> Any:
        return self._score(1, self.beta**2, average)


class F1(Fbeta):
    """`Fbeta(1)`."""

    def __init__(self) -> None:
        super().__init__(1.0)
