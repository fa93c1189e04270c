"""A physics-informed network: it learns how a rod cools from the heat equation alone, with no samples of the answer.

The temperature u(x, t) obeys u_t = DIFFUSIVITY * u_xx for x and t in [0, 1]. It starts as sin(pi x), and is zero at
both ends. The loss holds a second derivative of the network, so training takes a third.

sorus run examples/heat_equation.py
"""

import argparse
import math

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops

DIFFUSIVITY = 0.2
POINTS, WIDTH = 256, 32


class Temperature(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        hidden = [nn.Dense(inputs, WIDTH, "xavier_uniform", activation="tanh") for inputs in (2, WIDTH, WIDTH)]
        self.layers = nn.SequentialCell(*hidden, nn.Dense(WIDTH, 1))

    def construct(self, x: Tensor, t: Tensor) -> Tensor:
        return self.layers(2 * ops.cat([x, t], 1) - 1)


def train(u: Temperature, steps: int) -> None:
    # Each point's temperature depends on that point alone, so the gradient of their sum holds each one's derivative.
    u_t, u_xx = ms.grad(u, 1), ms.grad(ms.grad(u, 0), 0)

    def loss_of(x: Tensor, t: Tensor) -> Tensor:
        inside = u_t(x, t) - DIFFUSIVITY * u_xx(x, t)
        at_start = u(x, ops.zeros_like(t)) - ops.sin(math.pi * x)
        at_ends = u(x.round(), t)
        return inside.square().mean() + at_start.square().mean() + at_ends.square().mean()

    optimizer = nn.Adam(u.trainable_params(), nn.CosineDecayLR(1e-5, 1e-2, steps))
    gradient_of = ms.value_and_grad(loss_of, None, optimizer.parameters)

    @ms.jit
    def step(x: Tensor, t: Tensor) -> Tensor:
        loss, gradients = gradient_of(x, t)
        optimizer(gradients)
        return loss

    for number in range(1, steps + 1):
        loss = step(ops.rand(POINTS, 1), ops.rand(POINTS, 1))
        if number % 500 == 0 or number in (1, steps):
            print(f"step {number}: loss {loss.item():.2e}", flush=True)


def largest_error(u: Temperature) -> float:
    x, t = np.mgrid[0:1:51j, 0:1:51j].reshape(2, -1, 1)
    exact = np.sin(np.pi * x) * np.exp(-DIFFUSIVITY * np.pi**2 * t)
    return np.abs(u(Tensor(x, ms.float32), Tensor(t, ms.float32)).asnumpy() - exact).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=3000)
    args = parser.parse_args()

    ms.set_seed(0)
    u = Temperature()
    train(u, args.steps)
    print(f"largest error against the exact solution: {largest_error(u):.4f}")


if __name__ == "__main__":
    main()
