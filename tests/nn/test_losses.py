import numpy as np
import pytest
from scipy import special

import sorus as ms
from sorus import Tensor, nn, ops

X, Y, Z = np.random.default_rng(0).normal(size=(3, 2, 3)).astype(np.float32)
CHANCES, SIGNS, LABELS = special.softmax(X, 1), np.sign(Z), np.array([1, 2])
SHARES, WEIGHT = special.softmax(Y, 1), np.array([1, 2, 3], np.float32)
FOCAL = -((1 - CHANCES) ** 2) * np.log(CHANCES)
DICE = 1 - 2 * (CHANCES * SHARES).sum(0) / ((CHANCES**2 + SHARES**2).sum(0) + 1e-5)
COUNTS = np.array([0, 1, 4], np.float32)


def distance(a, b):
    return np.linalg.norm(a - b, axis=1)


def check(actual, expected):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual.asnumpy(), expected, rtol=1e-5, atol=1e-5)


VALUES = [
    (nn.MAELoss("sum"), [X, Y], np.abs(X - Y).sum()),
    (nn.RMSELoss(), [X, Y], np.sqrt(((X - Y) ** 2).mean())),
    (nn.HuberLoss("none", 0.5), [X, Y], special.huber(0.5, X - Y)),
    (nn.GaussianNLLLoss(), [X, Y, SHARES], (np.log(SHARES) + (X - Y) ** 2 / SHARES).mean() / 2),
    (nn.PoissonNLLLoss(full=True, reduction="none"), [X, COUNTS], np.exp(X) - COUNTS * X + [0, 0, 3.157263]),
    (nn.PoissonNLLLoss(False, eps=0.1), [SHARES, COUNTS], (SHARES - COUNTS * np.log(SHARES + 0.1)).mean()),
    (nn.KLDivLoss("batchmean"), [np.log(CHANCES), SHARES], special.rel_entr(SHARES, CHANCES).sum() / 2),
    (nn.SoftmaxCrossEntropyWithLogits(True), [X, np.array([1, -1])], [-np.log(CHANCES[0, 1]), 0]),
    (nn.DiceLoss(1.0), [COUNTS, WEIGHT], 1 - 28 / 32),
    (nn.MultiClassDiceLoss(), [X, SHARES], DICE.mean()),
    (nn.MultiClassDiceLoss(Tensor(WEIGHT[:, None]), 1), [X, SHARES], [DICE @ [1, 0, 3] / 3]),
    (nn.FocalLoss(Tensor(WEIGHT), reduction="none"), [X, LABELS[:, None]], (FOCAL * WEIGHT)[[0, 1], LABELS]),
    (nn.FocalLoss(Tensor(WEIGHT)), [X, SHARES], (FOCAL * WEIGHT * SHARES).mean()),
    (nn.CosineEmbeddingLoss(0.25, "none"), [X, X, np.array([1, -1])], [0, 0.75]),
    (nn.HingeEmbeddingLoss(0.5, "none"), [X, SIGNS], np.where(SIGNS > 0, X, (0.5 - X).clip(0))),
    (nn.MarginRankingLoss(0.5, "none"), [X, Y, SIGNS], (0.5 - SIGNS * (X - Y)).clip(0)),
    (nn.SoftMarginLoss(), [X, SIGNS], np.log1p(np.exp(-SIGNS * X)).mean()),
    (nn.MultiLabelSoftMarginLoss(2.0, "none"), [X, SHARES], 2 * (np.log1p(np.exp(X)) - SHARES * X).mean(1)),
    (nn.MultiMarginLoss(2, 1.5, weight=Tensor(WEIGHT)), [WEIGHT[None], LABELS[:1]], 2 * (0.5**2 + 2.5**2) / 3),
    (nn.MultilabelMarginLoss(), [WEIGHT[None], np.array([[1, -1, 0]])], 2 / 3),
    (nn.TripletMarginLoss(margin=5.0), [X, Y, Z], (distance(X, Y) - distance(X, Z) + 5).mean()),
    (
        nn.TripletMarginWithDistanceLoss(swap=True, reduction="none", margin=5.0),
        [X, Y, Z],
        distance(X, Y) - np.minimum(distance(X, Z), distance(Y, Z)) + 5,
    ),
    (
        nn.CTCLoss(reduction="none"),
        [np.log(CHANCES), LABELS, np.array(2), np.array(2)],
        -np.log(CHANCES[0, 1] * CHANCES[1, 2]),
    ),
]


@pytest.mark.parametrize(("loss", "inputs", "expected"), VALUES, ids=[case[0].cls_name for case in VALUES])
def test_values(loss, inputs, expected):
    check(loss(*map(Tensor, inputs)), expected)


def test_sampling_every_class_gives_the_full_softmax():
    table, bias = np.concatenate((Y, Z)), np.arange(4, dtype=np.float32)
    sample = (Tensor([3, 1, 0, 2]), ops.ones((2, 1)), ops.ones(4))
    inputs = [Tensor(each) for each in (table, bias, LABELS, X)]
    check(nn.SampledSoftmaxLoss(4, 4, 1, sample)(*inputs), -special.log_softmax(X @ table.T + bias, 1)[[0, 1], LABELS])
    assert ms.grad(nn.SampledSoftmaxLoss(2, 4))(*inputs).isfinite().all()


def test_a_subclass_uses_the_inherited_members():
    class Cubic(nn.LossBase):
        def construct(self, logits, labels):
            return self.get_loss(self.reduce_sum(self.mul(logits, labels) ** 3, 1), 2.0)

    check(Cubic("sum")(Tensor(X), Tensor(Y)), 2 * ((X * Y) ** 3).sum())


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: nn.HuberLoss("batchmean"), "reduction"),
        (lambda: nn.CosineEmbeddingLoss(2.0), "margin"),
        (lambda: nn.SampledSoftmaxLoss(5, 4), "num_classes"),
        (lambda: nn.MultiClassDiceLoss(activation="none"), "activation"),
        (lambda: nn.DiceLoss()(Tensor(X), Tensor(WEIGHT)), r"\(3,\)"),
        (lambda: nn.FocalLoss()(Tensor(X), Tensor(LABELS)), r"\(2, 3\) and \(2,\)"),
    ],
)
def test_bad_arguments(call, words):
    with pytest.raises(ValueError, match=words):
        call()
