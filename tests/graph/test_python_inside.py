"""The Python in a `jit` function runs on every call."""

import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sorus as ms
from sorus import nn, ops

from .helpers import Classifier, assert_same, batch, in_new_thread, random_tensor

X = random_tensor(3, 4)


def test_if_and_while_on_tensors():
    @ms.jit
    def collatz_steps(n):
        steps = 0
        while n != 1:
            n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
        return steps

    assert [collatz_steps(ms.Tensor(n)) for n in (1, 6, 27, 6)] == [0, 8, 111, 8]


def test_recursion():
    @ms.jit
    def factorial(n):
        return n * factorial(n - 1) if n > 1 else n

    assert [factorial(ms.Tensor(n)).item() for n in (5, 1, 10)] == [120, 1, 3628800]


def test_print_shows_the_value_at_that_line(capsys):
    @ms.jit
    def count(x):
        print(x * 2)
        x[0] += 1
        print(x)

    x = ms.Tensor([1, 5])
    for _ in range(3):
        count(x)
    assert capsys.readouterr().out.splitlines() == ["[ 2 10]", "[2 5]", "[ 4 10]", "[3 5]", "[ 6 10]", "[4 5]"]


def test_an_exception_keeps_what_came_before_it():
    @ms.jit
    def fail(x):
        x.add_(1)
        raise KeyError(x * 2)

    x = ms.Tensor([0.0])
    for call in (1, 2, 3):
        with pytest.raises(KeyError) as raised:
            fail(x)
        assert (x.item(), raised.value.args[0].item()) == (call, 2 * call)


def test_a_shape_error_is_raised_at_its_line():
    @ms.jit
    def product(x):
        doubled = x * 2
        try:
            return doubled @ x
        except ValueError:
            return doubled @ x.T

    for _ in range(3):
        assert_same(product(X), (X * 2) @ X.T)


def test_numpy_and_random_draw_anew():
    def noisy(x):
        return ms.Tensor(np.tanh((x * random.random()).asnumpy())) + ms.Tensor(np.random.rand(4), ms.float32)

    def run(function):
        random.seed(0)
        np.random.seed(0)
        return [function(X) for _ in range(4)]

    assert_same(run(ms.jit(noisy)), run(noisy))


def test_attributes_and_lists_change(mode):
    class Remembering(nn.Cell):
        def __init__(self):
            super().__init__()
            self.scale, self.outputs = 0, []

        def construct(self, x):
            self.scale += 1
            self.outputs.append(x * self.scale)
            return sum(self.outputs)

    cell = Remembering()
    assert [cell(ms.Tensor(1)).item() for _ in range(4)] == [1, 3, 6, 10]
    cell.scale = 99
    assert cell(ms.Tensor(1)).item() == 110


def test_code_without_a_source_file():
    names = {"ms": ms}
    exec("@ms.jit\ndef double(x):\n    return x + x", names)
    for _ in range(3):
        assert_same(names["double"](X), X + X)


def test_whole_floats_are_sizes(mode):
    assert ms.jit(lambda x: x.reshape(x.size / 2, 2) + ops.zeros((12 / 2, 1)))(X).shape == (6, 2)
    with pytest.raises((TypeError, ValueError), match=r"2\.4"):
        ms.jit(lambda x: x.reshape(x.size / 5, -1))(X)


def test_a_shape_that_depends_on_values():
    positives = ms.jit(lambda x: (x * 2)[x > 0] + 1)
    for seed in range(4):
        x = random_tensor(20, seed=seed)
        assert_same(positives(x), (x * 2)[x > 0] + 1)


def test_a_loop_too_long_for_one_segment():
    def count(x):
        for _ in range(9000):
            x = x + 1
        return x

    explanation = ms.explain(count)(ms.Tensor(0))
    assert explanation.result.item() == 9000
    assert [segment.ended_by for segment in explanation.segments] == ["the limit on a segment's size", "the return"]


def test_threads_share_one_function_and_its_weights():
    weight = ms.Parameter(random_tensor(200, 200), name="weight")
    function = ms.value_and_grad(lambda x: ops.tanh(x @ weight).mean(), None, weight)
    jitted, barrier = ms.jit(function), threading.Barrier(4)
    inputs = [random_tensor(200, 200, seed=seed) for seed in range(4)]

    def work(x):
        barrier.wait(60)
        return [jitted(x) for _ in range(10)]

    with ThreadPoolExecutor(4) as pool:
        for x, results in zip(inputs, list(pool.map(work, inputs)), strict=True):
            loss, gradient = function(x)
            for result in results:
                assert result[0].item() == pytest.approx(loss.item(), abs=1e-6)
                np.testing.assert_allclose(result[1].asnumpy(), gradient.asnumpy(), atol=1e-7)
    assert ms._graph.scope.possible == 0


@pytest.mark.parametrize("read", [lambda x: x.copy(), lambda x: ms.Tensor(x.asnumpy()), ms.jit(lambda x: x * 1)])
def test_a_thread_reads_a_tensor_that_another_has_pending(read):
    @ms.jit
    def hand_over(x):
        pending = x * 2 + 1
        return in_new_thread(read, pending), pending * 3

    for _ in range(3):
        assert_same(hand_over(X), [X * 2 + 1, (X * 2 + 1) * 3])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_inside_a_scope():
    @ms.jit
    def split(x):
        pending = x * 2
        if (child := os.fork()) == 0:
            status = 1
            try:
                status = int((pending + 1).mean().item())
            finally:
                os._exit(status)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), pending.mean()

    for value in (3, 4, 5):
        status, mean = split(ops.ones((256, 256)) * value)
        assert (status, mean.item()) == (2 * value + 1, 2 * value)


class ForwardThenGrad(nn.Cell):
    """The training step of programs written for graph mode, which do not call `set_grad`."""

    def __init__(self, network):
        super().__init__(auto_prefix=False)
        self.network, self.optimizer = network, nn.Momentum(network.trainable_params(), 0.01, 0.9)
        self.grad = ops.GradOperation(get_by_list=True, sens_param=True)

    def construct(self, *inputs):
        loss = self.network(*inputs)
        gradients = self.grad(self.network, self.optimizer.parameters)(*inputs, ops.ones_like(loss))
        return ops.depend(loss, self.optimizer(gradients))


class Around(nn.Cell):
    def __init__(self, inner):
        super().__init__(auto_prefix=False)
        self.inner = inner

    def construct(self, *inputs):
        return self.inner(*inputs)


def as_jit(cell):
    return ms.jit(lambda *inputs: cell(*inputs))


@pytest.mark.parametrize("mode", ["graph"], indirect=True)
@pytest.mark.parametrize(
    "nest",
    [
        lambda step: step,
        lambda step: step.set_train(),
        Around,
        lambda step: Around(Around(step)).set_train(),
        as_jit,
        lambda step: as_jit(Around(step).set_train()),
    ],
)
@pytest.mark.parametrize("is_evaluated_first", [False, True])
def test_forward_then_grad_runs_forward_once(nest, is_evaluated_first, mode):
    def trained(network, step):
        if is_evaluated_first:
            as_jit(network.set_train(False))(*batch(9))
            network.set_train()
        losses = []
        for number in range(4):
            network.calls = 0
            losses.append(step(*batch(number)))
            assert network.calls == 1, f"step {number}"
        return [*losses, *network.get_parameters()]

    network = Classifier()
    actual = trained(network, nest(ForwardThenGrad(network)))
    ms.set_context(mode=ms.PYNATIVE_MODE)
    network = Classifier()
    assert_same(actual, trained(network, nn.TrainOneStepCell(network, ForwardThenGrad(network).optimizer)))


def test_forward_runs_again_if_a_weight_changed_before_grad():
    dense = nn.Dense(4, 2).set_train()

    @ms.jit
    def step(x):
        dense(x)
        ops.assign(dense.weight, dense.weight + 1)
        return ms.grad(dense)(x)

    for _ in range(3):
        assert_same(step(X), ms.grad(dense)(X))
