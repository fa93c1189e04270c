"""Each reference updates its arrays in place, and the op must leave its inputs the same way."""

import numpy as np

from sorus import Tensor

from ..table import Bad, Case, Op, X

W, S = X(3, 2, state=True), X(3, 2, low=0.5, high=2.0, state=True)
G, ROWS = X(3, 2), np.array([2, 0, 2], np.int32)
ADAM = 0.81, 0.64, 0.1, 0.9, 0.8, 0.01
FTRL = {"lr": 0.1, "l1": 4.0, "l2": 0.3, "lr_power": -0.4}


def soft_threshold(x, amount):
    return np.sign(x) * np.maximum(np.abs(x) - amount, 0)


def blend(average, value, decay):
    average += (1 - decay) * (value - average)


def descent(w, lr, g):
    w -= lr * g


def proximal(w, lr, l1, l2, g):
    w[:] = soft_threshold(w - lr * g, lr * l1) / (1 + lr * l2)


def momentum(w, velocity, lr, g, decay, use_nesterov=False, gradient_scale=1.0):
    velocity[:] = velocity * decay + g * gradient_scale
    w -= lr * (g * gradient_scale + decay * velocity if use_nesterov else velocity)


def keras_momentum(w, velocity, lr, g, decay, use_nesterov=False):
    velocity[:] = velocity * decay - lr * g
    w += decay * velocity - lr * g if use_nesterov else velocity


def sgd(w, g, lr, velocity, decay, is_first, dampening=0.0, weight_decay=0.0, nesterov=False):
    g = g + weight_decay * w
    if decay:
        velocity[:] = np.where(is_first > 0, g, velocity * decay + (1 - dampening) * g)
        is_first[is_first > 0] = 0
        g = g + decay * velocity if nesterov else velocity
    w -= lr * g


def adagrad(w, squares, lr, g, epsilon=0.0, update_slots=True):
    squares += g * g * update_slots
    w -= lr * g / (np.sqrt(squares) + epsilon)


def proximal_adagrad(w, squares, lr, l1, l2, g):
    squares += g * g
    proximal(w, lr / np.sqrt(squares), l1, l2, g)


def dual_averaging(w, sums, squares, g, lr, l1, l2, step):
    sums += g
    squares += g * g
    w[:] = -lr * soft_threshold(sums, l1 * step) / (l2 * step * lr + np.sqrt(squares))


def adadelta(w, squares, steps, lr, rho, eps, g):
    blend(squares, g * g, rho)
    step = np.sqrt(steps + eps) / np.sqrt(squares + eps) * g
    blend(steps, step * step, rho)
    w -= lr * step


def rms_prop(w, squares, velocity, lr, g, rho, momentum, epsilon):
    blend(squares, g * g, rho)
    velocity[:] = momentum * velocity + lr * g / np.sqrt(squares + epsilon)
    w -= velocity


def centered_rms_prop(w, mean, squares, velocity, g, lr, rho, decay, eps):
    blend(mean, g, rho)
    rms_prop(w, squares, velocity, lr, g, rho, decay, eps - mean**2)


def ftrl(w, squares, linear, g, lr, l1, l2, lr_power, l2_shrinkage=0.0):
    linear += g + 2 * l2_shrinkage * w - ((squares + g * g) ** -lr_power - squares**-lr_power) / lr * w
    squares += g * g
    w[:] = -soft_threshold(linear, l1) / (squares**-lr_power / lr + 2 * l2)


def adam(w, m, v, power1, power2, lr, beta1, beta2, eps, g, use_nesterov=False):
    blend(m, g, beta1)
    blend(v, g * g, beta2)
    w -= lr * np.sqrt(1 - power2) / (1 - power1) * (beta1 * m + (1 - beta1) * g if use_nesterov else m) / (v**0.5 + eps)


def adam_change(m, v, *rest):
    change = np.zeros_like(m)
    adam(change, m, v, *rest)
    return change


def adam_weight_decay(w, m, v, lr, beta1, beta2, eps, decay, g, norm=1.0):
    blend(m, g / norm, beta1)
    blend(v, (g / norm) ** 2, beta2)
    w -= lr * (m / (np.sqrt(v) + eps) + decay * w)


def amsgrad(w, m, v, peak, power1, power2, lr, beta1, beta2, eps, g):
    blend(m, g, beta1)
    blend(v, g * g, beta2)
    np.maximum(peak, v, out=peak)
    w -= lr * np.sqrt(1 - power2) / (1 - power1) * m / (np.sqrt(peak) + eps)


def ada_max(w, m, peak, power1, lr, beta1, beta2, eps, g):
    blend(m, g, beta1)
    np.maximum(beta2 * peak, np.abs(g), out=peak)
    w -= lr / (1 - power1) * m / (peak + eps)


def by_agreement(factor):
    def step(w, m, lr, base, sign_decay, beta, g):
        blend(m, g, beta)
        w -= lr * factor(base, sign_decay * np.sign(g * m)) * g

    return step


def lars(w, g, w_squares, g_squares, decay, lr, use_clip=False):
    ratio = 0.001 * w_squares**0.5 / (g_squares**0.5 + decay * w_squares**0.5 + 1e-5)
    return (min(ratio / lr, 1) if use_clip else ratio) * (g + decay * w)


def ada_factor(eps, clip, beta1, beta2, decay, lr, g, w, m, rows, columns, squares, norm=1.0, **enabled):
    g = g / norm
    if w.ndim > 1:
        blend(rows, (g * g + eps[0]).mean(1), beta2)
        blend(columns, (g * g + eps[0]).mean(0), beta2)
        squares = np.outer(rows, columns) / rows.mean()
    else:
        blend(squares, g * g + eps[0], beta2)
    step = g / np.sqrt(squares)
    step /= max(1, np.sqrt(np.mean(step**2)) / clip)
    if enabled:
        lr *= max(eps[1], np.sqrt(np.mean(w**2)))
        blend(m, lr * step, beta1)
    w -= m + lr * decay * w if enabled else lr * step


def summed(g, rows):
    return np.eye(3)[rows].T @ g


def on_rows(step):
    """The dense step, undone for the rows that are not named."""

    def reference(*args, **options):
        *rest, g, rows = args
        before = [(each, each[1].copy()) for each in rest if isinstance(each, np.ndarray)]
        step(*rest, summed(g, rows), **options)
        for each, row in before:
            each[1] = row

    return reference


def record(name, step, *cases, errors=()):
    """Compares all tensor inputs after the call, and the first result with the weight, or what `step` gives."""

    def reference(*args, **options):
        result, arrays = step(*args, **options), [each for each in args if isinstance(each, np.ndarray)]
        return arrays["AdaFactor" in name] if result is None else result, *arrays

    def call(op, *args, **options):
        result = op(**options)(*args)
        return result[0] if isinstance(result, tuple) else result, *(each for each in args if isinstance(each, Tensor))

    return Op(name, reference, cases, ("float16", "float32", "float64"), differentiable=False, errors=errors, call=call)


FACTOR = (0.01, 0.001), 0.5, 0.9, 0.8, 0.03, 0.1
VECTOR = X(3, low=0.5, high=2.0, state=True)
FACTORED = G, W, W, VECTOR, X(2, low=0.5, high=2.0, state=True), S
ENABLED = {"enable_scale_parameter": True, "enable_first_moment": True, "enable_weight_decay": True}
OPS = [
    record(
        "ApplyGradientDescent",
        descent,
        Case(W, 0.1, G),
        Case(W, X(1), G),
        errors=[
            Bad(ValueError, Case(W, 0.1, X(2)), "(3, 2)", "(2,)"),
            Bad(ValueError, Case(W, X(2), G), "one number", "(2,)"),
        ],
    ),
    record("ApplyProximalGradientDescent", proximal, Case(W, 0.5, 2.0, 0.3, G)),
    record(
        "ApplyMomentum",
        momentum,
        Case(W, W, 0.1, G, 0.9),
        Case(W, W, 0.1, G, 0.9, use_nesterov=True, gradient_scale=0.5),
        errors=[Bad(ValueError, Case(W, X(2), 0.1, G, 0.9), "(3, 2)", "(2,)")],
    ),
    record(
        "FusedWeightScaleApplyMomentum",
        lambda decay, scale, w, velocity, lr, g, rate: momentum(w, velocity, lr, g * scale + w * decay, rate),
        Case(0.2, 0.5, W, W, 0.1, G, 0.9),
    ),
    record("ApplyKerasMomentum", keras_momentum, Case(W, W, 0.1, G, 0.9), Case(W, W, 0.1, G, 0.9, use_nesterov=True)),
    record(
        "SGD",
        sgd,
        Case(W, G, 0.1, W, 0.9, W, dampening=0.2, weight_decay=0.1),
        Case(W, G, 0.1, W, 0.9, W, nesterov=True),
        Case(W, G, 0.1, W, 0.0, W),
    ),
    record("ApplyAdagrad", adagrad, Case(W, S, 0.1, G), Case(W, S, 0.1, G, update_slots=False)),
    record("ApplyAdagradV2", adagrad, Case(W, S, 0.1, G, epsilon=0.5)),
    record("ApplyProximalAdagrad", proximal_adagrad, Case(W, S, 0.5, 2.0, 0.3, G)),
    record("ApplyAdagradDA", dual_averaging, Case(W, W, S, G, 0.5, 0.4, 0.3, 2)),
    record("ApplyAdadelta", adadelta, Case(W, S, S, 0.5, 0.9, 0.1, G)),
    record("ApplyRMSProp", rms_prop, Case(W, S, W, 0.1, G, 0.9, 0.5, 0.1)),
    record(
        "ApplyCenteredRMSProp",
        centered_rms_prop,
        Case(W, X(3, 2, low=-0.5, high=0.5, state=True), S, W, G, 0.1, 0.9, 0.5, 0.1),
    ),
    record("ApplyFtrl", ftrl, Case(W, S, W, G, *FTRL.values())),
    record("Adam", adam, Case(W, W, S, *ADAM, G), Case(W, W, S, *ADAM, G, use_nesterov=True)),
    record("AdamNoUpdateParam", adam_change, Case(W, S, *ADAM, G)),
    record("AdamWeightDecay", adam_weight_decay, Case(W, W, S, *ADAM[2:], 0.3, G)),
    record("FusedCastAdamWeightDecay", adam_weight_decay, Case(W, W, S, *ADAM[2:], 0.3, G, 2.0)),
    record(
        "ApplyAdamWithAmsgrad",
        lambda *args: amsgrad(*args[:-1], 0.9, 0.999, 1e-8, args[-1]),
        Case(W, W, S, S, *ADAM[:3], G),
    ),
    record("ApplyAdamWithAmsgradV2", amsgrad, Case(W, W, S, S, *ADAM, G)),
    record("ApplyAdaMax", ada_max, Case(W, W, S, *ADAM[1:], G)),
    record("ApplyAddSign", by_agreement(np.add), Case(W, W, 0.1, 1.0, 0.7, 0.9, G)),
    record("ApplyPowerSign", by_agreement(lambda base, sign: np.exp(base * sign)), Case(W, W, 0.1, 2.0, 0.7, 0.9, G)),
    record("LARSUpdate", lars, Case(W, G, 9.0, 4.0, 0.1, 0.01), Case(W, G, 9.0, 4.0, 0.1, 0.01, use_clip=True)),
    record("FusedAdaFactor", ada_factor, Case(*FACTOR, *FACTORED, **ENABLED), Case(*FACTOR, X(3), *[VECTOR] * 5)),
    record("FusedAdaFactorWithGlobalNorm", ada_factor, Case(*FACTOR, *FACTORED, 2.0)),
    record(
        "SparseApplyAdagrad",
        on_rows(lambda w, squares, g, lr: adagrad(w, squares, lr, g)),
        Case(W, S, G, ROWS, lr=0.1),
        errors=[
            Bad(IndexError, Case(W, S, G, ROWS + 1, lr=0.1), "[0, 3)"),
            Bad(ValueError, Case(W, S, G, ROWS[:2], lr=0.1), "(2, 2)", "(3, 2)"),
        ],
    ),
    record(
        "SparseApplyAdagradV2",
        on_rows(lambda w, squares, g, lr, epsilon: adagrad(w, squares, lr, g, epsilon)),
        Case(W, S, G, ROWS, lr=0.1, epsilon=0.5),
    ),
    *(
        record(f"{kind}ProximalAdagrad", on_rows(proximal_adagrad), Case(W, S, 0.5, 2.0, 0.3, G, ROWS))
        for kind in ("SparseApply", "FusedSparse")
    ),
    record(
        "SparseApplyAdadelta",
        on_rows(lambda *args, epsilon: adadelta(*args[:-1], epsilon, args[-1])),
        Case(W, S, S, 0.5, 0.9, G, ROWS, epsilon=0.1),
    ),
    record("SparseApplyRMSProp", on_rows(rms_prop), Case(W, S, W, 0.1, G, ROWS, rho=0.9, momentum=0.5, epsilon=0.1)),
    *(record(f"{kind}Ftrl", on_rows(ftrl), Case(W, S, W, G, ROWS, **FTRL)) for kind in ("SparseApply", "FusedSparse")),
    record("SparseApplyFtrlV2", on_rows(ftrl), Case(W, S, W, G, ROWS, l2_shrinkage=0.2, **FTRL)),
    record("FusedSparseAdam", lambda *args: adam(*args[:-2], summed(*args[-2:])), Case(W, W, S, *ADAM, G, ROWS)),
    record("FusedSparseLazyAdam", on_rows(adam), Case(W, W, S, *ADAM, G, ROWS)),
]
