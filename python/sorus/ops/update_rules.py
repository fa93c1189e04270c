"""The optimizers' update rules.

A rule takes the weight, its other state, the gradient and then the settings, and gives the next weight and state in
the same order. It writes nothing: `update` and `update_rows` run it and do the writing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from sorus import _core
from sorus._errors import error
from sorus.common.dtype import int64
from sorus.ops._arguments import as_number, is_tensor, require_rank, require_shape, require_tensor
from sorus.ops._precision import widened

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

Setting: TypeAlias = "Tensor | float"
States: TypeAlias = "tuple[Tensor, ...]"
Rule: TypeAlias = "Callable[..., States]"


def next_states(rule: Rule, states: Sequence[Tensor], gradient: Tensor, *settings: Any) -> States:
    """Runs a rule in the weight's precision, or in float32 if that is lower."""
    dtype = widened(states[0]).dtype

    def scalar(setting: Any) -> Any:
        if not is_tensor(setting):
            return as_number(setting, "setting")
        if setting.size != 1:
            raise error(ValueError, f"a setting such as the rate must be one number, but got shape {setting.shape}.")
        return _core.cast(_core.reshape(setting, ()), dtype)

    return rule(*(_core.cast(each, dtype) for each in (*states, gradient)), *map(scalar, settings))


def _common_shape(states: Sequence[Tensor]) -> tuple[int, ...]:
    shapes = [require_tensor(state, "state").shape for state in states]
    if len(set(shapes)) > 1:
        raise error(ValueError, f"the weight and its state must have one shape, but got {shapes}.")
    return shapes[0]


def write(states: Sequence[Tensor], values: Sequence[Tensor]) -> States:
    """Gives each state its next value, and gives views of them."""
    for state, value in zip(states, values, strict=True):
        _core.assign(state, value)
    return tuple(map(_core.stop_gradient, states))


def update(rule: Rule, states: Sequence[Tensor], gradient: Tensor, *settings: Any) -> States:
    """Takes one step, in place, and gives views of the states."""
    require_shape(gradient, "gradient", _common_shape(states))
    return write(states, next_states(rule, states, gradient, *settings))


def _checked_rows(weight: Tensor, gradient: Tensor, indices: Tensor) -> Tensor:
    count, *row = require_rank(weight, "var", at_least=1).shape
    require_shape(gradient, "gradient", (*require_rank(indices, "indices", 1).shape, *row))
    return _core.bounded(indices, count, "the 'indices'")


def dense_gradient(weight: Tensor, gradient: Tensor, indices: Tensor) -> Tensor:
    """The gradient of the whole weight, from that of the rows at `indices`."""
    rows = _checked_rows(weight, gradient, indices)
    return _core.scatter(_core.full(weight.shape, 0, gradient.dtype), (rows,), gradient, 0, "add")


def update_rows(rule: Rule, states: Sequence[Tensor], gradient: Tensor, indices: Tensor, *settings: Any) -> States:
    """`update` for the rows at `indices` alone. The gradients of a repeated row add up."""
    shape = _common_shape(states)
    rows = _checked_rows(states[0], gradient, indices)
    last = _core.scatter(_core.full(shape[0], 0, int64), (rows,), _core.arange(0, rows.size, 1, int64), 0, "set")[rows]
    totals = _core.scatter(_core.full(gradient.shape, 0, gradient.dtype), (last,), gradient, 0, "add")[last]
    values = next_states(rule, [state[rows] for state in states], totals, *settings)
    for state, value in zip(states, values, strict=True):
        state[rows] = _core.cast(value, state.dtype)
    return tuple(map(_core.stop_gradient, states))


def _average(old: Tensor, new: Tensor, decay: Setting) -> Tensor:
    return old * decay + new * (1 - decay)


def _shrunk(x: Tensor, amount: Setting) -> Tensor:
    """Moves toward zero by `amount`, and stops there."""
    return x - _core.minimum(_core.maximum(x, -amount), amount)


def gradient_descent(w: Tensor, g: Tensor, lr: Setting) -> States:
    """A step against the gradient."""
    return (w - g * lr,)


def proximal_descent(w: Tensor, g: Tensor, lr: Setting, l1: Setting, l2: Setting) -> States:
    """A step against the gradient, and then the shrinkage of both penalties."""
    return (_shrunk(w - g * lr, lr * _core.relu(_core.full((), l1, w.dtype))) / (1 + lr * l2),)


def momentum(w: Tensor, velocity: Tensor, g: Tensor, lr: Setting, decay: Setting, nesterov: bool) -> States:
    """The velocity gathers gradients."""
    velocity = velocity * decay + g
    return w - (g + velocity * decay if nesterov else velocity) * lr, velocity


def decayed_momentum(
    w: Tensor, velocity: Tensor, g: Tensor, weight_decay: Setting, scale: Setting, lr: Setting, decay: Setting
) -> States:
    """`momentum` on a scaled gradient, to which the weight's decay is added."""
    return momentum(w, velocity, g * scale + w * weight_decay, lr, decay, False)


def keras_momentum(w: Tensor, velocity: Tensor, g: Tensor, lr: Setting, decay: Setting, nesterov: bool) -> States:
    """The velocity gathers steps, so it remembers earlier rates."""
    return momentum(w, velocity, g * -lr, -1, decay, nesterov)


def sgd(
    w: Tensor,
    velocity: Tensor,
    is_first: Tensor,
    g: Tensor,
    lr: Setting,
    decay: Setting,
    dampening: float,
    weight_decay: float,
    nesterov: bool,
) -> States:
    """Momentum with dampening, whose velocity starts as the first gradient. A `decay` of zero keeps no state."""
    g = g + w * weight_decay if weight_decay else g
    moves = _core.full((), decay, w.dtype) > 0
    gathered = _core.select(is_first > 0, g, velocity * decay + g * (1 - dampening))
    step = _core.select(moves, g + gathered * decay if nesterov else gathered, g)
    return w - step * lr, _core.select(moves, gathered, velocity), _core.select(moves & (is_first > 0), 0, is_first)


def adagrad(w: Tensor, squares: Tensor, g: Tensor, lr: Setting, eps: Setting, gathers: bool) -> States:
    """Divides by the root of all squared gradients so far."""
    squares = squares + g * g if gathers else squares
    return w - g * lr / (_core.sqrt(squares) + eps), squares


def proximal_adagrad(w: Tensor, squares: Tensor, g: Tensor, lr: Setting, l1: Setting, l2: Setting) -> States:
    """`proximal_descent` at Adagrad's rate."""
    squares = squares + g * g
    return *proximal_descent(w, g, _core.rsqrt(squares) * lr, l1, l2), squares


def adagrad_dual_averaging(
    w: Tensor, sums: Tensor, squares: Tensor, g: Tensor, lr: Setting, l1: Setting, l2: Setting, step: Setting
) -> States:
    """The weight is a function of the sums of all gradients and of their squares."""
    sums, squares = sums + g, squares + g * g
    shrunk = _shrunk(sums, step * _core.relu(_core.full((), l1, w.dtype)))
    return shrunk * -lr / (_core.sqrt(squares) + l2 * step * lr), sums, squares


def adadelta(w: Tensor, squares: Tensor, steps: Tensor, g: Tensor, lr: Setting, rho: Setting, eps: Setting) -> States:
    """Scales the gradient by the ratio of the typical step to the typical gradient."""
    squares = _average(squares, g * g, rho)
    step = _core.sqrt((steps + eps) / (squares + eps)) * g
    return w - step * lr, squares, _average(steps, step * step, rho)


def rms_prop(
    w: Tensor, squares: Tensor, velocity: Tensor, g: Tensor, lr: Setting, rho: Setting, decay: Setting, eps: Setting
) -> States:
    """Divides by the root of the average squared gradient."""
    squares = _average(squares, g * g, rho)
    velocity = velocity * decay + g * lr * _core.rsqrt(squares + eps)
    return w - velocity, squares, velocity


def lazy_rms_prop(w: Tensor, squares: Tensor, velocity: Tensor, g: Tensor, *settings: Setting) -> States:
    """`rms_prop`, whose average does not decay where the gradient is zero."""
    w, averaged, velocity = rms_prop(w, squares, velocity, g, *settings)
    return w, _core.select(g == 0, squares, averaged), velocity


def centered_rms_prop(
    w: Tensor,
    mean: Tensor,
    squares: Tensor,
    velocity: Tensor,
    g: Tensor,
    lr: Setting,
    rho: Setting,
    decay: Setting,
    eps: Setting,
) -> States:
    """Divides by the gradient's running standard deviation."""
    mean = _average(mean, g, rho)
    w, squares, velocity = rms_prop(w, squares, velocity, g, lr, rho, decay, eps - mean * mean)
    return w, mean, squares, velocity


def ftrl(
    w: Tensor,
    squares: Tensor,
    linear: Tensor,
    g: Tensor,
    lr: Setting,
    l1: Setting,
    l2: Setting,
    lr_power: Setting,
    l2_shrinkage: float = 0.0,
) -> States:
    """Follows the regularised leader."""
    gathered = squares + g * g
    scale = gathered**-lr_power
    linear = linear + (g + w * (2 * l2_shrinkage) if l2_shrinkage else g) - (scale - squares**-lr_power) / lr * w
    return _core.select(_core.abs(linear) <= l1, 0, -_shrunk(linear, l1) / (scale / lr + 2 * l2)), gathered, linear


def corrected_rate(lr: Setting, beta1_power: Setting, beta2_power: Setting) -> Any:
    """Adam's rate, with the correction for moments that start at zero."""
    return lr * (1 - beta2_power) ** 0.5 / (1 - beta1_power)


def adam(
    w: Tensor,
    m: Tensor,
    v: Tensor,
    g: Tensor,
    beta1_power: Setting,
    beta2_power: Setting,
    lr: Setting,
    beta1: Setting,
    beta2: Setting,
    eps: Setting,
    nesterov: bool,
) -> States:
    """Divides the average gradient by the root of the average squared one."""
    m, v = _average(m, g, beta1), _average(v, g * g, beta2)
    direction = _average(m, g, beta1) if nesterov else m
    return w - direction * corrected_rate(lr, beta1_power, beta2_power) / (_core.sqrt(v) + eps), m, v


def adam_weight_decay(
    w: Tensor,
    m: Tensor,
    v: Tensor,
    g: Tensor,
    lr: Setting,
    beta1: Setting,
    beta2: Setting,
    eps: Setting,
    decay: Setting,
) -> States:
    """Adam without its correction, and with a decay that does not enter the moments."""
    return adam(w * (1 - lr * decay), m, v, g, 0, 0, lr, beta1, beta2, eps, False)


def amsgrad(
    w: Tensor,
    m: Tensor,
    v: Tensor,
    peak: Tensor,
    g: Tensor,
    beta1_power: Setting,
    beta2_power: Setting,
    lr: Setting,
    beta1: Setting,
    beta2: Setting,
    eps: Setting,
) -> States:
    """Adam with the largest second moment so far."""
    m, v = _average(m, g, beta1), _average(v, g * g, beta2)
    peak = _core.maximum(peak, v)
    return w - m * corrected_rate(lr, beta1_power, beta2_power) / (_core.sqrt(peak) + eps), m, v, peak


def ada_max(
    w: Tensor,
    m: Tensor,
    peak: Tensor,
    g: Tensor,
    beta1_power: Setting,
    lr: Setting,
    beta1: Setting,
    beta2: Setting,
    eps: Setting,
) -> States:
    """Adam with a decaying maximum in place of the root mean square."""
    m, peak = _average(m, g, beta1), _core.maximum(peak * beta2, _core.abs(g))
    return w - m * corrected_rate(lr, beta1_power, 0) / (peak + eps), m, peak


def add_sign(
    w: Tensor, m: Tensor, g: Tensor, lr: Setting, alpha: Setting, sign_decay: Setting, beta: Setting
) -> States:
    """Adds `sign_decay` to the factor `alpha` where the gradient agrees with its average, and else subtracts it."""
    m = _average(m, g, beta)
    return w - (_core.sign(g) * _core.sign(m) * sign_decay + alpha) * g * lr, m


def power_sign(
    w: Tensor, m: Tensor, g: Tensor, lr: Setting, logbase: Setting, sign_decay: Setting, beta: Setting
) -> States:
    """`add_sign`, but the factor is a power."""
    m = _average(m, g, beta)
    return w - _core.exp(_core.sign(g) * _core.sign(m) * (logbase * sign_decay)) * g * lr, m


def divided_by_norm(gradient: Tensor, global_norm: Setting) -> Tensor:
    """A norm of nearly zero leaves the gradient as it is."""
    exact = widened(require_tensor(gradient, "gradient"))
    norm = _core.reshape(_core.full(1, global_norm, exact.dtype), ())
    return exact / _core.select(norm < 1e-10, 1, norm)


def _root_mean_square(x: Tensor) -> Tensor:
    return _core.sqrt(_core.mean(x * x, None, False))


def ada_factor(
    w: Tensor,
    m: Tensor,
    rows: Tensor,
    columns: Tensor,
    squares: Tensor,
    g: Tensor,
    lr: Setting,
    beta1: Setting,
    beta2: Setting,
    eps: Setting,
    least_scale: Setting,
    clip: Setting,
    decay: Setting,
    scales_rate: bool,
    keeps_m: bool,
) -> States:
    """A matrix uses `rows` and `columns`, and a vector `squares`."""
    fresh = g * g + eps
    if w.ndim >= 2:
        rows = _average(rows, _core.mean(fresh, -1, False), beta2)
        columns = _average(columns, _core.mean(fresh, -2, False), beta2)
        step = g * _core.rsqrt(rows / _core.mean(rows, -1, True))[..., None] * _core.rsqrt(columns)[..., None, :]
    else:
        squares = _average(squares, fresh, beta2)
        step = g * _core.rsqrt(squares)
    rate = _core.maximum(_root_mean_square(w), least_scale) * lr if scales_rate else lr
    step = step * (rate / _core.maximum(_root_mean_square(step) / clip, 1))
    if keeps_m:
        step = m = _average(m, step, beta1)
    return w * (1 - decay * rate) - step, m, rows, columns, squares


def lars_gradient(
    w: Tensor,
    g: Tensor,
    w_squares: Setting,
    g_squares: Setting,
    decay: Setting,
    lr: Setting,
    trust: float,
    eps: float,
    clips: bool,
) -> States:
    """Gives a gradient for another rule to use. A layer whose weight or gradient is all zeros is not scaled."""
    w_norm, g_norm = (_core.sqrt(_core.full((), squares, w.dtype)) for squares in (w_squares, g_squares))
    ratio = _core.select((w_norm > 0) & (g_norm > 0), w_norm * trust / (g_norm + w_norm * decay + eps), 1)
    return ((g + w * decay) * (_core.minimum(ratio / lr, 1) if clips else ratio),)
