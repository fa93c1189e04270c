"""Metrics that are a sum over samples, divided by their number."""

from typing import Any

import numpy as np

from sorus.nn._checks import real_number, whole_number
from sorus.train.metrics.metric import Array, Metric, rearrange_inputs

__all__ = ["MAE", "MSE", "Dice", "Loss", "Perplexity"]


class _Average(Metric):
    def __init__(self) -> None:
        super().__init__()
        self.clear()

    def clear(self) -> None:
        self._sum: Any = 0
        self._samples_num = 0

    def eval(self) -> Any:
        self._require_data(self._samples_num)
        return self._sum / self._samples_num

    def _add(self, values: Any, samples: int) -> None:
        self._sum += np.sum(values, dtype=np.float64)
        self._samples_num += samples


class Loss(_Average):
    """The mean of the batches' losses. Each batch weighs the same."""

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes one loss, or a vector of losses, whose mean counts."""
        loss = self._convert_data(*self._counted(inputs, "loss"))
        if loss.ndim > 1:
            raise self._refusal(ValueError, f"the loss must be a scalar or a vector, but has the shape {loss.shape}.")
        self._add(loss.mean(dtype=np.float64), 1)


class _Error(_Average):
    def _measure(self, differences: Array) -> Any:
        return np.abs(differences)

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes predictions and targets, with as many elements."""
        y_pred, y = self._pair(inputs)
        if y_pred.size != y.size or y.ndim == 0:
            raise self._shape_error(y_pred, y, "both inputs must be batches with as many elements")
        self._add(self._measure(y_pred.ravel().astype(np.float64) - y.ravel()), len(y))


class MAE(_Error):
    """The sum of absolute errors, divided by the number of samples, not of elements."""


class MSE(_Error):
    """The sum of squared errors, divided by the number of samples, not of elements."""

    def _measure(self, differences: Array) -> Any:
        return np.square(differences)


class Dice(_Average):
    """The sum of each batch's `2 * sum(p * y) / (sum(p * p) + sum(y * y) + smooth)`, over the number of samples."""

    def __init__(self, smooth: float = 1e-5) -> None:
        super().__init__()
        self.smooth = real_number(smooth, "smooth", "(0, inf)")

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes predictions and targets of one shape (N, ...)."""
        y_pred, y = self._pair(inputs)
        if y_pred.shape != y.shape or y.ndim == 0:
            raise self._shape_error(y_pred, y, "both inputs must have the same shape (N, ...)")
        a, b = (each.ravel().astype(np.float64) for each in (y_pred, y))
        self._add(2 * (a @ b) / (a @ a + b @ b + self.smooth), len(y))


class Perplexity(_Average):
    """The exponential of the labels' mean negative log probability. Labels equal to `ignore_label` do not count."""

    def __init__(self, ignore_label: int | None = None) -> None:
        super().__init__()
        self.ignore_label = None if ignore_label is None else whole_number(ignore_label, "ignore_label", None)

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes probabilities (..., C) and a label for each of their rows."""
        y_pred, y = self._pair(inputs)
        if y_pred.ndim == 0 or y.size * y_pred.shape[-1] != y_pred.size:
            raise self._shape_error(y_pred, y, "probabilities (..., C) need a label for each row", RuntimeError)
        rows = np.flatnonzero(y.ravel() != self.ignore_label)
        chances = y_pred.reshape(y.size, y_pred.shape[-1])[rows, self._as_classes(y.ravel()[rows], y_pred.shape[-1])]
        self._add(-np.log(np.maximum(chances.astype(np.float64), 1e-10)), rows.size)

    def eval(self) -> Any:
        return np.exp(super().eval())
