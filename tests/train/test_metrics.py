import math

import numpy as np
import pytest

import sorus as ms
from sorus import Tensor, nn
from sorus.train import metrics as M

SCORES = [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.5, 0.1, 0.4], [0.2, 0.5, 0.3]]  # predicts 0, 1, 0, 1
LABELS = [0, 1, 2, 0]
TAGS = ([[1, 0, 1], [0, 1, 0], [1, 1, 0], [0, 0, 0]], [[1, 0, 1], [1, 1, 0], [0, 1, 0], [0, 0, 1]])
PAIRS = ([[1.0, 2.0], [3.0, 4.0]], [[1.0, 0.0], [0.0, 4.0]])

# Each is the same over one batch and over two.
ADDITIVE = [
    (M.Accuracy(), (SCORES, LABELS), 0.5),
    (M.Accuracy(), (SCORES, np.eye(3)[LABELS]), 0.5),
    (M.F1(), (SCORES, [[1]] * 4), [0, 2 / 3, 0]),
    (M.Accuracy("multilabel"), TAGS, 0.25),
    (M.Top1CategoricalAccuracy(), (SCORES, LABELS), 0.5),
    (M.TopKCategoricalAccuracy(2), (SCORES, LABELS), 0.75),
    (M.Top5CategoricalAccuracy(), (SCORES, LABELS), 1),
    (M.Top1CategoricalAccuracy(), (np.zeros((4, 40)), LABELS), 0.5),
    (M.Precision(), (SCORES, LABELS), [0.5, 0.5, 0]),
    (M.Recall(), (SCORES, LABELS), [0.5, 1, 0]),
    (M.Precision("multilabel"), TAGS, [1, 1, 0.5, 0]),
    (M.Recall("multilabel"), TAGS, [1, 0.5, 1, 0]),
    (M.F1(), (SCORES, LABELS), [0.5, 2 / 3, 0]),
    (M.Fbeta(2), (SCORES, LABELS), [0.5, 5 / 6, 0]),
    (M.MAE(), PAIRS, 2.5),
    (M.MSE(), PAIRS, 6.5),
    (M.MAE(), (np.uint8([1, 2]), np.uint8([3, 2])), 1),
    (M.Loss(), ([1.0, 2.0, 3.0, 6.0],), 3),
    (M.Perplexity(), (SCORES, LABELS), (0.7 * 0.6 * 0.4 * 0.2) ** -0.25),
    (M.Perplexity(-100), (SCORES, [0, 1, -100, -100]), (0.7 * 0.6) ** -0.5),
    (M.ConfusionMatrix(3), (SCORES, LABELS), [[1, 1, 0], [0, 1, 0], [1, 0, 0]]),
    (M.ConfusionMatrix(3, "target"), (SCORES, LABELS), [[0.5, 0.5, 0], [0, 1, 0], [1, 0, 0]]),
    (M.ConfusionMatrix(3, "prediction"), (SCORES, LABELS), [[0.5, 0.5, 0], [0, 0.5, 0], [0.5, 0, 0]]),
    (M.ConfusionMatrix(2, "all", 0.3), ([0.2, 0.4], [0, 0]), [[0.5, 0.5], [0, 0]]),
    (M.ConfusionMatrixMetric(), TAGS, [4 / 6]),
    (M.ConfusionMatrixMetric(True, "Fall Out"), TAGS, [1 / 6]),
    (M.ConfusionMatrixMetric(False, "mcc"), TAGS, [12 / 240**0.5]),
    (M.ConfusionMatrixMetric(True, "tpr", True), TAGS, 2.5 / 4),
    (M.ConfusionMatrixMetric(True, "tpr", True, "mean_batch"), TAGS, [0.5, 1, 0.5]),
    (M.ConfusionMatrixMetric(True, "tpr", True, "sum_channel"), TAGS, [2, 1, 1, 0]),
    (M.ROC(), ([0.1, 0.4, 0.4, 0.8], [0, 0, 1, 1]), [[0, 0, 0.5, 1], [0, 0.5, 1, 1], [1.8, 0.8, 0.4, 0.1]]),
]


@pytest.mark.parametrize(("metric", "inputs", "expected"), ADDITIVE)
def test_scores_build_up_over_batches(metric, inputs, expected):
    np.testing.assert_allclose(metric(*inputs), expected, atol=1e-12)
    metric.clear()
    with pytest.raises(RuntimeError, match="call 'update'"):
        metric.eval()
    half = len(inputs[0]) // 2
    for part in (slice(half), slice(half, None)):
        metric.update(*(Tensor(each[part]) for each in inputs))
    np.testing.assert_allclose(metric.eval(), expected, atol=1e-6)


def test_other_scores():
    assert M.Dice()(*PAIRS) == pytest.approx(2 * 17 / (30 + 17 + 1e-5) / 2)
    assert M.Accuracy()(Tensor(SCORES, ms.bfloat16), LABELS) == 0.5
    recall = M.Recall()
    recall.update(SCORES, LABELS)
    assert recall.eval(average=True) == pytest.approx(0.5)
    np.testing.assert_allclose(M.CosineSimilarity()([[1.0, 0.0], [3.0, 4.0]]), [[0, 0.6], [0.6, 0]])
    np.testing.assert_allclose(M.CosineSimilarity("dot", "sum", False)([[1, 0], [3, 4]]), [4, 28])
    corpus = (["a b c d".split()], [["a b x c d".split()]])
    assert M.BleuScore(2)(*corpus) == pytest.approx(math.exp(-0.25) * math.sqrt(2 / 3))
    assert M.BleuScore(2, smooth=True)(*corpus) == pytest.approx(math.exp(-0.25) * math.sqrt(3 / 4))
    assert M.BleuScore(3)(*corpus) == 0


def test_the_area_under_each_class_is_the_chance_of_a_right_order():
    rng = np.random.default_rng(0)
    scores, labels = rng.random((30, 3)), rng.integers(3, size=30)
    false, true, _ = M.ROC(3)(scores, labels)
    for label in range(3):
        chance = (scores[labels == label, label, None] > scores[labels != label, label]).mean()
        assert M.auc(false[label], true[label]) == pytest.approx(chance)
    assert M.auc([2, 1, 0], [1, 1, 3]) == M.auc([1, 2, 0], [1, 1, 3], reorder=True) == 3


@pytest.mark.parametrize(("kind", "order"), [("euclidean", 2), ("taxicab", 1), ("chessboard", np.inf)])
def test_surface_distances_match_a_search_of_all_pairs(kind, order):
    a, b = np.random.default_rng(0).integers(12, size=(2, 5, 9, 7))  # so sparse that every pixel is on the surface
    pairs = np.linalg.norm(np.argwhere(a == 3)[:, None] - np.argwhere(b == 3), order, axis=2)
    there, back = pairs.min(axis=1), pairs.min(axis=0)
    assert M.HausdorffDistance(kind)(a, b, 3) == pytest.approx(max(there.max(), back.max()))
    assert M.HausdorffDistance(kind, 80.0, True, False)(a, b, 3) == pytest.approx(np.percentile(there, 80))
    assert M.MeanSurfaceDistance(False, kind)(a, b, 3) == pytest.approx(there.mean())
    assert M.MeanSurfaceDistance(True, kind)(a, b, 3) == pytest.approx((there.mean() + back.mean()) / 2)
    assert M.RootMeanSquareDistance(False, kind)(a, b, 3) == pytest.approx(np.sqrt(np.mean(there**2)))


def test_the_inside_of_a_segment_is_not_its_surface():
    square, dot = np.ones((5, 5)), np.pad([[1]], 2)
    assert M.HausdorffDistance(directed=True)(dot, square, 1) == 2
    assert M.HausdorffDistance()(dot * 0, square, 1) == np.inf


def test_occlusion_finds_what_a_score_depends_on():
    net = nn.Dense(4, 2, Tensor([[0.0, 0, 0, 0], [1, 2, 4, 8]]), has_bias=False)
    image = np.ones((1, 4), np.float32)
    np.testing.assert_allclose(M.OcclusionSensitivity(margin=1, n_batch=3)(net, image, [1]), [1, 3, 6, 12])
    np.testing.assert_allclose(M.OcclusionSensitivity(0.5, 1, b_box=[1, 2])(net, image, [1]), [1.5, 3])


def test_a_subclass_gets_the_inputs_that_its_indexes_pick():
    class Gap(nn.Metric):
        def clear(self):
            self.gap = 0

        @nn.rearrange_inputs
        def update(self, *inputs):
            self.gap += (self._convert_data(inputs[0]) - self._convert_data(inputs[1])).sum()

        def eval(self):
            return self.gap

    assert Gap().set_indexes([2, 0])([1], None, Tensor([5])) == 4
    with pytest.raises(TypeError, match="abstract"):
        nn.Metric()


def test_names():
    assert all(getattr(nn, name) is getattr(ms, name) is getattr(ms.train, name) for name in M.__all__ if name[0] < "a")
    assert nn.metrics.Accuracy is M.Accuracy
    assert "top_5_accuracy" in M.names()
    assert M.get_metric_fn("topk", 3).k == 3
    assert {name: type(each) for name, each in M.get_metrics({"acc", "mae"}).items()} == {
        "acc": M.Accuracy,
        "mae": M.MAE,
    }


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: M.Accuracy()(SCORES), ValueError, r"takes \(y_pred, y\), but got 1"),
        (lambda: M.Accuracy()(SCORES, [0, 1]), ValueError, r"\(4, 3\) and 'y' has \(2,\)"),
        (lambda: M.Accuracy()(SCORES, 3), TypeError, "a Tensor, a list or an array"),
        (lambda: M.Accuracy("multilabel")(SCORES, SCORES), ValueError, "holds 0.7"),
        (lambda: M.Accuracy("binary"), TypeError, "'binary'"),
        (lambda: M.Accuracy().set_indexes((0, 1)), ValueError, "list of ints"),
        (lambda: M.Accuracy().set_indexes([0, 2])(SCORES, LABELS), IndexError, "2 inputs"),
        (lambda: M.F1()(SCORES, [0, 1, 2, 3]), ValueError, "For 'F1', there are 3 classes, and 3 is not"),
        (lambda: M.Fbeta(0), ValueError, "'beta'"),
        (lambda: M.Loss()(SCORES), ValueError, r"\(4, 3\)"),
        (lambda: M.MSE()(SCORES, LABELS), ValueError, "as many elements"),
        (lambda: M.ROC()([0.1, 0.2], [1, 1]), ValueError, "2 of 2 are positive"),
        (lambda: M.auc([0, 2, 1], [1, 1, 1]), ValueError, "'reorder'"),
        (lambda: M.HausdorffDistance()(*TAGS, 7), ValueError, "7 is in neither"),
        (lambda: M.get_metric_fn("speed"), KeyError, "'speed'"),
        (lambda: M.get_metrics(["acc"]), TypeError, "a set of names"),
        (lambda: M.get_metrics({"acc": M.Accuracy}), TypeError, "a str to a Metric"),
    ],
)
def test_mistakes_are_explained(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
