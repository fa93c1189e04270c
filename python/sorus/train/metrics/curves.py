"""The receiver operating characteristic, and the area under a curve."""

from typing import Any

import numpy as np

from sorus._errors import describe, error
from sorus.nn._checks import whole_number
from sorus.train.metrics.metric import Array, Metric, rearrange_inputs

__all__ = ["ROC", "auc"]


class ROC(Metric):
    """False and true positive rates, and the falling thresholds that give them: for many classes, a list of each."""

    def __init__(self, class_num: int | None = None, pos_label: int | None = None) -> None:
        super().__init__()
        self.class_num = None if class_num is None else whole_number(class_num, "class_num")
        self.pos_label = None if pos_label is None else whole_number(pos_label, "pos_label", None)
        self.clear()

    def clear(self) -> None:
        self._scores: list[Array] = []
        self._positives: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes scores and labels of one shape, for two classes; or else scores (N, C, ...) and labels (N, ...)."""
        y_pred, y = self._pair(inputs)
        if y_pred.ndim == y.ndim > 1 and (self.class_num or 1) > 1 and self._check_onehot_data(y):
            y = y.argmax(axis=1)
        if y_pred.shape == y.shape:
            scores, positives = (
                y_pred.reshape(1, -1),
                y.reshape(1, -1) == (1 if self.pos_label is None else self.pos_label),
            )
        elif y_pred.ndim > 1 and y.shape == y_pred.shape[:1] + y_pred.shape[2:]:
            if self.pos_label is not None:
                raise self._refusal(
                    ValueError, f"with scores for each class, 'pos_label' must be None, not {self.pos_label}."
                )
            scores = np.moveaxis(y_pred, 1, 0).reshape(y_pred.shape[1], y.size)
            positives = y.ravel() == np.arange(len(scores))[:, None]
        else:
            raise self._shape_error(y_pred, y, "labels (N, ...) need scores (N, ...) or (N, C, ...)")
        expected = len(self._scores[0]) if self._scores else self.class_num or len(scores)
        if len(scores) != expected:
            raise self._shape_error(y_pred, y, f"there must be scores for {expected} classes")
        self._scores.append(scores.copy())
        self._positives.append(positives)

    def eval(self) -> tuple[Any, ...]:
        self._require_data(self._scores)
        curves = list(map(self._curve, np.hstack(self._scores), np.hstack(self._positives)))
        return curves[0] if len(curves) == 1 else tuple(map(list, zip(*curves, strict=True)))

    def _curve(self, scores: Array, positives: Array) -> tuple[Array, Array, Array]:
        if positives.all() or not positives.any():
            detail = f"a curve needs both kinds of samples, but {positives.sum()} of {positives.size} are positive."
            raise self._refusal(ValueError, detail)
        levels, level_of = np.unique(scores, return_inverse=True)
        false, true = (
            np.bincount(level_of[kind], minlength=levels.size + 1)[::-1].cumsum() / kind.sum()
            for kind in (~positives, positives)
        )
        return false, true, np.append(levels, levels[-1] + 1)[::-1]


def auc(x: Array, y: Array, reorder: bool = False) -> Any:
    """The area under the straight lines between points. `x` must rise or fall throughout, unless `reorder` sorts it."""
    for name, values in (("x", x), ("y", y)):
        if not isinstance(values, (np.ndarray, list)):
            raise error(TypeError, f"the '{name}' must be an array or a list, but got {describe(values)}.")
    x, y = np.squeeze(x).astype(np.float64), np.squeeze(y).astype(np.float64)
    if x.ndim != 1 or x.shape != y.shape or x.size < 2:
        raise error(
            ValueError, f"'x' and 'y' must be vectors of one length, 2 or more, but got {x.shape} and {y.shape}."
        )
    if reorder:
        order = np.lexsort((y, x))
        x, y = x[order], y[order]
    widths = np.diff(x)
    if (widths < 0).any() and (widths > 0).any():
        raise error(ValueError, f"the 'x' must rise or fall throughout unless 'reorder' is set, but got {x}.")
    return np.abs(widths) @ (y[1:] + y[:-1]) / 2
