import numpy as np
import pytest

from sorus import Parameter, Tensor, nn

RATES = [0.1 / step for step in range(1, 21)]
GRADIENTS = np.random.default_rng(0).normal(size=(20, 3)).astype(np.float32)


class Harmonic(nn.LearningRateSchedule):
    def construct(self, global_step):
        return 0.1 / (global_step + 1)


def ones(name="w"):
    return Parameter(np.ones(3, np.float32), name)


def adam(rate, t, g, w, m=0, v=0):
    g = g + 0.1 * w
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    return w - rate * np.sqrt(1 - 0.999**t) / (1 - 0.9**t) * m / (np.sqrt(v) + 1e-8), m, v


def decoupled(rate, t, g, w, m=0, v=0):
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    return w - rate * (m / (np.sqrt(v) + 1e-6) + 0.1 * w), m, v


def dampened(rate, t, g, w, v=0):
    v = 0.9 * v + (g + 0.1 * w) * (1 if t == 1 else 0.7)
    return w - rate * v, v


def nesterov(rate, t, g, w, v=0):
    g = g / 4 + 0.1 * w
    v = 0.9 * v + g
    return w - rate * (g + 0.9 * v), v


@pytest.mark.parametrize("schedule", [lambda: RATES, lambda: Tensor(RATES), Harmonic])
@pytest.mark.parametrize(
    ("kind", "settings", "step"),
    [
        (nn.Adam, {}, adam),
        (nn.AdamWeightDecay, {}, decoupled),
        (nn.SGD, {"momentum": 0.9, "dampening": 0.3}, dampened),
        (nn.Momentum, {"momentum": 0.9, "use_nesterov": True, "loss_scale": 4.0}, nesterov),
    ],
)
def test_twenty_steps(kind, settings, step, schedule):
    weight, state = ones(), (np.ones(3),)
    optimizer = kind([weight], schedule(), weight_decay=0.1, **settings)
    for t, (rate, gradient) in enumerate(zip(RATES, GRADIENTS, strict=True), 1):
        optimizer((Tensor(gradient),))
        state = step(rate, t, gradient, *state)
    np.testing.assert_allclose(weight.asnumpy(), state[0], atol=1e-5)
    assert optimizer.global_step.tolist() == [20]


def test_decay_skips_beta_and_gamma_only_without_groups():
    zeros = (Tensor(np.zeros(3, np.float32)),) * 2
    weight, gamma = ones(), ones("norm.gamma")
    nn.Momentum([weight, gamma], 1.0, 0.0, 0.5)(zeros)
    assert (weight[0].item(), gamma[0].item()) == (0.5, 1)
    nn.Momentum([{"params": [weight], "weight_decay": 0}, {"params": [gamma]}], 1.0, 0.0, 0.5)(zeros)
    assert (weight[0].item(), gamma[0].item()) == (0.5, 0.5)


@pytest.mark.parametrize("rate", [0.5, [0.5]])
def test_groups_have_their_own_rate_and_may_be_reordered(rate):
    a, b = ones("a"), ones("b")
    optimizer = nn.Adam([{"params": [a], "lr": rate}, {"params": [b]}, {"order_params": [b, a]}], 0.25)
    optimizer((Tensor([1.0] * 3), Tensor([-1.0] * 3)))
    assert (a[0].item(), b[0].item()) == pytest.approx((1.5, 0.75), abs=1e-5)


def test_state_has_the_names_that_checkpoints_use():
    assert list(nn.Adam([ones()]).parameters_dict()) == [
        "global_step", "learning_rate", "w", "beta1_power", "beta2_power", "moment1.w", "moment2.w",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("rest", "kind"), [((), RuntimeError), ((Tensor([1.0]),), ValueError), ((Tensor([1, 1, 1]),), TypeError)]
)
def test_bad_gradients_change_nothing(rest, kind):
    optimizer = nn.SGD([ones("a"), ones("b")])
    before = [p.tolist() for p in optimizer.get_parameters()]
    with pytest.raises(kind, match="'SGD'"):
        optimizer((Tensor([1.0] * 3), *rest))
    assert [p.tolist() for p in optimizer.get_parameters()] == before


def test_a_list_of_rates_runs_out():
    optimizer = nn.SGD([ones()], [0.1])
    optimizer((Tensor(GRADIENTS[0]),))
    with pytest.raises(IndexError, match="run out"):
        optimizer((Tensor(GRADIENTS[1]),))


def test_equal_names_are_refused():
    with pytest.raises(ValueError, match="named 'w'"):
        nn.Adam([ones(), ones()])


@pytest.mark.parametrize("sens", [None, 2.0])
def test_a_training_step_runs_the_network_once(sens):
    net, calls = nn.Dense(1, 1, 1.0, has_bias=False), []
    net.register_forward_hook(lambda *_: calls.append(1))
    step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.MSELoss()), nn.SGD(net.trainable_params(), 0.125), sens)
    assert step(Tensor([[2.0]]), Tensor([[1.0]])).item() == 1
    assert (net.weight.item(), len(calls)) == (1 - 0.5 * (sens or 1), 1)
