import numpy as np
import pytest
from tests.autodiff.test_vmap import close, noise

import sorus as ms
from sorus import nn, ops

JACOBIANS = pytest.mark.parametrize("jacobian", [ms.jacfwd, ms.jacrev])


def test_vjp_runs_forward_once_for_any_number_of_products():
    calls, x, y = [], noise(3), noise(3, seed=1)
    output, product, aux = ms.vjp(lambda x, y: calls.append(1) or (x * y, x + y), x, y, has_aux=True)
    close(output, x * y)
    close(aux, x + y)
    for v in (noise(3, seed=2), noise(3, seed=3)):
        close(ops.stack(product(v)), ops.stack([v * y, v * x]))
    assert calls == [1]


def test_vjp_with_weights():
    net, x, v = nn.Dense(3, 2), noise(4, 3), noise(4, 2)
    (of_x,), (of_weight, of_bias) = ms.vjp(net, x, weights=net.trainable_params())[1](v)
    close(of_x, v @ net.weight)
    close(of_weight, v.T @ x)
    close(of_bias, v.sum(0))


def test_jvp_gives_zeros_for_outputs_that_do_not_move():
    x, v = noise(3), noise(3, seed=1)
    _, (moving, still) = ms.jvp(lambda x: (x.sin(), x.argmax()), x, v)
    close(moving, x.cos() * v)
    assert still.item() == 0
    close(ops.linearize(ops.exp, x)[1](v), x.exp() * v)
    with pytest.raises(ValueError, match=r"For 'jvp'.*\(3,\).*\(2,\)"):
        ms.jvp(ops.sin, x, noise(2))


def test_jvp_can_be_differentiated():
    x, v = noise(3), noise(3, seed=1)
    of_x, of_v = ms.grad(lambda x, v: ms.jvp(ops.sin, x, v)[1], (0, 1))(x, v)
    close(of_x, -x.sin() * v)
    close(of_v, x.cos())


@JACOBIANS
def test_blocks_come_by_output_and_then_by_input(jacobian):
    a, x = noise(2, 3), noise(3, seed=1)
    first, second = jacobian(lambda a, x: (a @ x, (x * x).sum()), (0, 1))(a, x)
    blocks = *first, *second
    for got, wanted in zip(blocks, (np.eye(2)[:, :, None] * x.asnumpy(), a, np.zeros((2, 3)), 2 * x), strict=True):
        close(got, wanted)


@pytest.mark.parametrize("wrap", [lambda function: function, ms.jit])
@pytest.mark.parametrize("outer", [ms.jacfwd, ms.jacrev])
@JACOBIANS
def test_hessians_of_a_batch(jacobian, outer, wrap):
    a, x = noise(3, 3), noise(4, 3, seed=1)
    hessians = wrap(ms.vmap(outer(jacobian(lambda x: x @ a @ x + (x**3).sum()))))
    for _ in range(3):
        close(hessians(x), a + a.T + 6 * x[:, None] * ops.eye(3))


def test_higher_derivatives_along_a_curve():
    x = noise(2, 2)
    value, third = ops.derivative(ops.sin, x, 3)
    close(value, x.sin())
    close(third, -x.cos())
    series = noise(2, 2, 2, seed=1)
    _, orders = ops.jet(ops.exp, x, series)
    close(orders, x.exp() * ops.stack([series[0], series[0] ** 2 + series[1]]))
