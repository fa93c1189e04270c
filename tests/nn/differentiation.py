"""Gradient checks for whole layers. `run(*inputs)` gives a sequence of tensors."""

import numpy as np

import sorus as ms
from sorus import Tensor


def draw(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape)


def randomise(layer, scale=0.5):
    for seed, parameter in enumerate(layer.trainable_params()):
        parameter.set_data(Tensor(draw(*parameter.shape, seed=seed) * scale, parameter.dtype))
    return layer


def weighted_sum(tensors):
    return sum((x * Tensor(draw(*x.shape, seed=100 + seed), x.dtype)).sum() for seed, x in enumerate(tensors))


def gradients(run, layer):
    """A function that gives the gradients of a weighted sum of `run`'s results: the inputs', then the parameters'."""

    def differentiate(*inputs):
        positions = tuple(range(len(inputs)))
        of_inputs, of_weights = ms.grad(lambda *xs: weighted_sum(run(*xs)), positions, layer.trainable_params())(
            *inputs
        )
        return [*(of_inputs if isinstance(of_inputs, tuple) else [of_inputs]), *of_weights]

    return differentiate


def in_mode(function, mode):
    """In graph mode, gives the result of a call that runs compiled, which a first call does not."""
    if mode == "eager":
        return function
    compiled = ms.jit(function)
    return lambda *inputs: [compiled(*inputs) for _ in range(3)][-1]


def check_against_finite_differences(run, layer, inputs, mode, step=1e-6):
    """Compares each gradient with a central difference along a random direction."""
    inputs = [Tensor(x) for x in inputs]
    found = in_mode(gradients(run, layer), mode)(*inputs)
    for seed, (x, gradient) in enumerate(zip([*inputs, *layer.trainable_params()], found, strict=True)):
        centre, direction = x.asnumpy().copy(), draw(*x.shape, seed=200 + seed)
        values = []
        for distance in (step, -step, 0):
            x[...] = Tensor(centre + distance * direction)
            values.append(float(weighted_sum(run(*inputs))))
        slope = (values[0] - values[1]) / (2 * step)
        np.testing.assert_allclose((gradient.asnumpy() * direction).sum(), slope, rtol=1e-6, atol=1e-7)


def check_float32_against_float64(build, inputs, mode):
    """`build(dtype)` gives `run` and its layer. Errors are measured against each tensor's largest element."""
    results = []
    for dtype, how in ((ms.float32, mode), (ms.float64, "eager")):
        run, layer = build(dtype)
        tensors = [Tensor(x, dtype) for x in inputs]
        results.append([*in_mode(run, how)(*tensors), *in_mode(gradients(run, layer), how)(*tensors)])
    for narrow, wide in zip(*results, strict=True):
        assert narrow.dtype == ms.float32
        np.testing.assert_allclose(narrow.asnumpy(), wide.asnumpy(), rtol=0, atol=3e-5 * np.abs(wide.asnumpy()).max())
