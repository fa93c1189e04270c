import math

import numpy as np
import pytest

import sorus as ms
from sorus import Parameter, Tensor, nn
from sorus.experimental import optim
from sorus.experimental.optim import lr_scheduler as schedulers


@pytest.mark.parametrize(
    ("cell", "listed", "before", "after", "expected"),
    [
        (nn.ExponentialDecayLR, nn.exponential_decay_lr, (1.0, 0.25), (2,), [1, 0.5, 0.25, 0.125]),
        (nn.ExponentialDecayLR, nn.exponential_decay_lr, (1.0, 0.25), (2, True), [1, 1, 0.25, 0.25]),
        (nn.NaturalExpDecayLR, nn.natural_exp_decay_lr, (1.0, math.log(2)), (2,), [1, 0.5, 0.25, 0.125]),
        (nn.NaturalExpDecayLR, nn.natural_exp_decay_lr, (1.0, math.log(2)), (2, True), [1, 1, 0.25, 0.25]),
        (nn.InverseDecayLR, nn.inverse_decay_lr, (1.0, 2.0), (2,), [1, 1 / 2, 1 / 3, 1 / 4]),
        (nn.CosineDecayLR, nn.cosine_decay_lr, (1.0, 3.0), (2,), [3, 2, 1, 1]),
        (nn.PolynomialDecayLR, nn.polynomial_decay_lr, (5.0, 1.0), (2, 2.0), [5, 2, 1, 1]),
        (nn.PolynomialDecayLR, nn.polynomial_decay_lr, (5.0, 1.0), (2, 2.0, True), [5, 2, 1, 1.25]),
        (nn.WarmUpLR, nn.warmup_lr, (1.0,), (2,), [0, 0.5, 1, 1]),
    ],
)
def test_cells_and_lists_agree(cell, listed, before, after, expected):
    assert cell(*before, *after)(Tensor([0, 1, 2, 3], ms.int32)).tolist() == pytest.approx(expected, abs=1e-6)
    assert listed(*before, 8, 2, *after) == pytest.approx(np.repeat(expected, 2))


def test_piecewise_rates():
    assert nn.piecewise_constant_lr([1, 3], [0.5, 0.25]) == [0.5, 0.25, 0.25]
    with pytest.raises(ValueError, match="must not decrease"):
        nn.piecewise_constant_lr([3, 1], [0.5, 0.25])


def descent():
    return optim.SGD([Parameter(0.0, "w")], 1.0)


def warm_then_decay(o):
    return schedulers.SequentialLR(o, [schedulers.LinearLR(o, 0.5, 1, 2), schedulers.ExponentialLR(o, 0.5)], [2])


@pytest.mark.parametrize("jumps", [False, True])
@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("StepLR", (2, 0.5), [1, 1, 0.5, 0.5, 0.25]),
        ("MultiStepLR", ([1, 3, 3], 0.5), [1, 0.5, 0.5, 0.125, 0.125]),
        ("ExponentialLR", (0.5,), [1, 0.5, 0.25, 0.125, 0.0625]),
        ("LinearLR", (0.5, 1.0, 2), [0.5, 0.75, 1, 1, 1]),
        ("ConstantLR", (0.5, 2), [0.5, 0.5, 1, 1, 1]),
        ("ConstantLR", (0.0, 2), [0, 0, 1, 1, 1]),
        ("PolynomialLR", (2, 2.0), [1, 0.25, 0, 0, 0]),
        ("LambdaLR", (lambda epoch: epoch + 2,), [2, 3, 4, 5, 6]),
        ("MultiplicativeLR", (lambda epoch: epoch + 1,), [1, 2, 6, 24, 120]),
        ("CosineAnnealingLR", (2, 0.5), [1, 0.75, 0.5, 0.75, 1]),
        ("CosineAnnealingWarmRestarts", (1, 2), [1, 1, 0.5, 1, 0.853553]),
        ("CyclicLR", (1.0, 3.0, 1, None, "triangular2"), [1, 3, 1, 2, 1]),
    ],
)
def test_schedulers(name, settings, expected, jumps):
    scheduler = getattr(schedulers, name)(descent(), *settings)
    for epoch, rate in enumerate(expected, 1):
        assert scheduler.get_last_lr()[0].item() == pytest.approx(rate, abs=1e-6)
        scheduler.step(epoch if jumps else None)


def test_a_sequence_of_schedulers_drives_the_step():
    optimizer = descent()
    scheduler, places = warm_then_decay(optimizer), []
    for _ in range(4):
        optimizer((Tensor(-1.0),))
        scheduler.step()
        places.append(optimizer.parameters[0].item())
    assert places == [0.5, 1.25, 2.25, 2.75]


def test_a_plateau_cuts_the_rate_after_patience_and_cooldown():
    scheduler, rates = schedulers.ReduceLROnPlateau(descent(), factor=0.5, patience=1, cooldown=1, min_lr=0.375), []
    for metric in [2, 1, 1, 1, 1, 1, 1]:
        scheduler.step(Tensor(metric))
        rates.append(scheduler.get_last_lr()[0].item())
    assert rates == [1, 1, 1, 0.5, 0.5, 0.5, 0.375]


def test_schedulers_refuse_what_they_cannot_drive():
    with pytest.raises(TypeError, match=r"experimental\.optim"):
        schedulers.StepLR(nn.SGD([Parameter(0.0)]), 2)
    with pytest.raises(KeyError, match="initial_lr"):
        schedulers.StepLR(descent(), 2, last_epoch=3)
