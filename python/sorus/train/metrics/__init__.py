"""Metrics, and their short names for `Model(metrics=...)`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sorus._compat.missing import missing_names
from sorus._errors import describe
from sorus._errors import error as _error  # `metrics.error` is an import path of MindSpore's
from sorus.train.metrics import averages, classification, confusion, curves, occlusion, similarity, surfaces
from sorus.train.metrics.averages import *  # noqa: F403
from sorus.train.metrics.classification import *  # noqa: F403
from sorus.train.metrics.confusion import *  # noqa: F403
from sorus.train.metrics.curves import *  # noqa: F403
from sorus.train.metrics.metric import EvaluationBase as EvaluationBase
from sorus.train.metrics.metric import Metric as Metric
from sorus.train.metrics.metric import rearrange_inputs as rearrange_inputs
from sorus.train.metrics.occlusion import *  # noqa: F403
from sorus.train.metrics.similarity import *  # noqa: F403
from sorus.train.metrics.surfaces import *  # noqa: F403

_NAMED: dict[str, Callable[..., Any]] = {
    "F1": classification.F1,
    "acc": classification.Accuracy,
    "accuracy": classification.Accuracy,
    "auc": curves.auc,
    "bleu_score": similarity.BleuScore,
    "confusion_matrix": confusion.ConfusionMatrix,
    "confusion_matrix_metric": confusion.ConfusionMatrixMetric,
    "cosine_similarity": similarity.CosineSimilarity,
    "dice": averages.Dice,
    "hausdorff_distance": surfaces.HausdorffDistance,
    "loss": averages.Loss,
    "mae": averages.MAE,
    "mean_surface_distance": surfaces.MeanSurfaceDistance,
    "mse": averages.MSE,
    "occlusion_sensitivity": occlusion.OcclusionSensitivity,
    "perplexity": averages.Perplexity,
    "precision": classification.Precision,
    "recall": classification.Recall,
    "roc": curves.ROC,
    "root_mean_square_distance": surfaces.RootMeanSquareDistance,
    "top_1_accuracy": classification.Top1CategoricalAccuracy,
    "top_5_accuracy": classification.Top5CategoricalAccuracy,
    "topk": classification.TopKCategoricalAccuracy,
}


def names() -> list[str]:
    """The short names that `get_metric_fn` knows."""
    return sorted(_NAMED)


def get_metric_fn(name: str, *args: Any, **kwargs: Any) -> Any:
    """Builds the metric of a short name, from the other arguments."""
    if name not in _NAMED:
        raise _error(KeyError, f"the metric's name must be one of {names()}, but got {name!r}.")
    return _NAMED[name](*args, **kwargs)


def get_metrics(metrics: dict[str, Metric] | set[str] | None) -> dict[str, Metric] | None:
    """Gives metrics by name, from such a dict or from a set of short names. None stays None."""
    if isinstance(metrics, set):
        return {name: get_metric_fn(name) for name in sorted(metrics, key=str)}
    if not isinstance(metrics, (dict, type(None))):
        raise _error(TypeError, f"the 'metrics' must be a dict, a set of names or None, but got {describe(metrics)}.")
    for name, given in (metrics or {}).items():
        if not isinstance(name, str) or not isinstance(given, Metric):
            raise _error(TypeError, f"'metrics' must map a str to a Metric, but maps {name!r} to {describe(given)}.")
    return metrics


if not TYPE_CHECKING:  # type checkers follow the star imports, but cannot read a computed list
    __all__ = [
        *averages.__all__, *classification.__all__, *confusion.__all__, *curves.__all__, *occlusion.__all__,
        *similarity.__all__, *surfaces.__all__, "Metric", "get_metric_fn", "get_metrics", "names", "rearrange_inputs",
    ]  # fmt: skip
__getattr__ = missing_names(__name__)
