"""Update rules that only optimizers use, in the form of `sorus.ops.update_rules`."""

from sorus import _core
from sorus.common.tensor import Tensor
from sorus.ops.update_rules import Setting, States


def _norm(x: Tensor) -> Tensor:
    return _core.sqrt(_core.sum(x * x, None, False))


def lamb(
    w: Tensor,
    m: Tensor,
    v: Tensor,
    g: Tensor,
    lr: Setting,
    decay: Setting,
    beta1: float,
    beta2: float,
    eps: float,
    bias1: Setting,
    bias2: Setting,
) -> States:
    """Adam's direction, with the decay, scaled to the length of the weight."""
    m, v = m * beta1 + g * (1 - beta1), v * beta2 + g * g * (1 - beta2)
    step = m / bias1 / (_core.sqrt(v / bias2) + eps) + w * decay
    w_norm, step_norm = _norm(w), _norm(step)
    return w - step * (_core.select((w_norm > 0) & (step_norm > 0), w_norm / step_norm, 1) * lr), m, v


def rprop(
    w: Tensor,
    previous: Tensor,
    size: Tensor,
    g: Tensor,
    lr: Setting,
    is_first: Setting,
    minus: float,
    plus: float,
    least: float,
    most: float,
) -> States:
    """Each step grows while the gradient keeps its sign. A change of sign shrinks it, and skips one step."""
    agreement = _core.sign(g) * _core.sign(previous)
    size = _core.select(_core.full((), is_first, w.dtype) > 0, lr, size)
    size = _core.select(agreement > 0, size * plus, _core.select(agreement < 0, size * minus, size))
    size = _core.minimum(_core.maximum(size, least), most)
    g = _core.select(agreement < 0, 0, g)
    return w - _core.sign(g) * size, g, size


def averaged_descent(
    w: Tensor,
    average: Tensor,
    eta: Tensor,
    mu: Tensor,
    g: Tensor,
    lr: Setting,
    step: Setting,
    lambd: float,
    alpha: float,
    t0: float,
) -> States:
    """Descends at the rate `eta`, and joins the weight to its average with the share `mu`. Both are one number."""
    rate = _core.reshape(_core.select(_core.full((), step, w.dtype) == 1, lr, eta), ())
    share = _core.reshape(mu, ())
    w = w * (1 - rate * lambd) - g * rate
    average = _core.select(share == 1, w, average + (w - average) * share)
    return w, average, lr / _core.pow(1 + lr * lambd * step, alpha), 1 / _core.maximum(step - t0, 1)
