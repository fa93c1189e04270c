"""Twenty steps of each optimizer, with groups, decay and schedules, end where MindSpore 2.10's do."""

import numpy as np
import pytest

from sorus import Parameter, Tensor, nn
from sorus.experimental import optim

SHAPES = {"a.weight": (3, 5), "a.bias": (3,), "n.gamma": (4,), "c.weight": (2, 3, 2, 2)}
# The last two columns are the first elements of a.weight and n.gamma.
ENDS = [
    (nn.SGD, {}, 0.121291, 0.422001),
    (nn.SGD, {"momentum": 0.9, "dampening": 0.2}, 0.107210, 0.439547),
    (nn.SGD, {"momentum": 0.9, "nesterov": True, "loss_scale": 4.0}, 0.118237, 0.411483),
    (nn.Momentum, {"momentum": 0.9}, 0.104646, 0.442093),
    (nn.Adam, {}, 0.090135, 0.452310),
    (nn.Adam, {"use_nesterov": True, "loss_scale": 4.0}, 0.075822, 0.450251),
    (nn.Adam, {"use_amsgrad": True}, 0.090135, 0.452309),
    (nn.AdamWeightDecay, {}, -0.037262, 0.606277),
    (nn.AdamOffload, {}, 0.090135, 0.452310),
    (nn.LazyAdam, {}, 0.090135, 0.452310),
    (nn.AdaMax, {"loss_scale": 2.0}, 0.099908, 0.443796),
    (nn.Adagrad, {}, 0.115001, 0.431608),
    (nn.Adadelta, {}, 0.125673, 0.411725),
    (nn.RMSProp, {}, 0.120958, 0.422715),
    (nn.RMSProp, {"momentum": 0.5, "centered": True, "loss_scale": 2.0}, 0.120739, 0.418658),
    (nn.FTRL, {}, 0.006807, 0.154860),
    (nn.ProximalAdagrad, {"l1": 0.1, "l2": 0.2}, 0.098678, 0.412610),
    (nn.ASGD, {}, 0.120898, 0.422832),
    (nn.ASGD, {"t0": 5.0, "lambd": 0.1}, 0.119914, 0.419055),
    (nn.Rprop, {}, 0.066662, 0.472254),
    (nn.Rprop, {"step_sizes": (0.005, 0.02)}, 0.077338, 0.478111),
    (nn.AdaFactor, {"relative_step": False, "scale_parameter": False}, 0.107108, 0.430804),
    (
        nn.AdaFactor,
        {"relative_step": False, "scale_parameter": False, "beta1": 0.0, "loss_scale": 2.0},
        0.110573,
        0.436900,
    ),
    (nn.AdaFactor, {"relative_step": False}, 0.108401, 0.428779),
    (optim.SGD, {}, 0.117180, 0.420103),
    (optim.SGD, {"momentum": 0.9, "dampening": 0.2, "maximize": True}, 0.167122, 0.344858),
    (optim.SGD, {"momentum": 0.9, "nesterov": True}, 0.074867, 0.459079),
    (optim.Adam, {}, 0.046420, 0.454786),
    (optim.Adam, {"eps": 0.001}, 0.055322, 0.452463),
    (optim.AdamW, {"eps": 0.001}, 0.046781, 0.456693),
    (optim.AdamW, {"amsgrad": True, "maximize": True}, 0.204719, 0.359007),
    (optim.Adamax, {"eps": 0.001}, 0.071299, 0.445590),
    (optim.NAdam, {"eps": 0.001}, 0.078204, 0.437817),
    (optim.RAdam, {"eps": 0.001}, 0.116751, 0.422339),
    (optim.Adagrad, {"lr_decay": 0.1, "initial_accumulator_value": 0.1, "eps": 0.001}, 0.106805, 0.426417),
    (optim.Adadelta, {}, 0.125623, 0.411716),
    (optim.RMSprop, {}, -0.216224, 0.600403),
    (optim.RMSprop, {"momentum": 0.5, "centered": True, "eps": 0.001}, -0.500435, 0.746609),
    (optim.Rprop, {}, 0.007594, 0.449286),
    (optim.ASGD, {"t0": 5.0, "lambd": 0.1}, 0.116221, 0.416271),
]


def build(kind, settings, weights):
    a, bias, gamma, c = weights
    if issubclass(kind, optim.Optimizer):
        decay = {} if kind is optim.Rprop else {"weight_decay": 0.1}
        return kind([{"params": [a, bias], "lr": 0.02}, {"params": [gamma, c], **decay}], lr=0.01, **settings)
    if kind in (nn.FTRL, nn.AdaFactor):
        return kind(weights, learning_rate=0.01, weight_decay=0.1, **settings)
    groups = [
        {"params": [a, c], "weight_decay": 0.05, "grad_centralization": True},
        {"params": [bias, gamma], "lr": [0.02 / step for step in range(1, 21)]},
        {"order_params": weights},
    ]
    return kind(groups, learning_rate=nn.ExponentialDecayLR(0.01, 0.5, 5), weight_decay=0.1, **settings)


@pytest.mark.parametrize(("kind", "settings", "weight", "gamma"), ENDS)
def test_twenty_steps(kind, settings, weight, gamma):
    start, noise = np.random.default_rng(0), np.random.default_rng(1)
    weights = [Parameter(start.normal(size=shape).astype(np.float32), name) for name, shape in SHAPES.items()]
    optimizer = build(kind, settings, weights)
    scheduler = optim.lr_scheduler.StepLR(optimizer, 3, 0.7) if isinstance(optimizer, optim.Optimizer) else None
    for _ in range(20):
        optimizer(tuple(Tensor(noise.normal(size=shape).astype(np.float32) * 0.5) for shape in SHAPES.values()))
        if scheduler:
            scheduler.step()
    assert (weights[0][0, 0].item(), weights[2][0].item()) == pytest.approx((weight, gamma), abs=1e-5)
