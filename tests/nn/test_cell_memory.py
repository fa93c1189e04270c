import contextlib
import copy
import pickle

import numpy as np
import pytest

import sorus as ms
from sorus import Tensor, _core, nn, ops


def random(*shape):
    return Tensor(np.random.default_rng(0).normal(size=shape).astype(np.float32))


class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.drop = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout(p=0.3)
        self.calls = 0

    def construct(self, x):
        self.calls += 1
        y = self.drop(ops.tanh(self.norm(self.conv(x))))
        self.side = (y * y).mean()
        y[:, 0] = y[:, 1] * 2
        total = ops.zeros(y.shape[2:])
        total[1:] += y[0, 0, 1:]
        return ops.max_pool2d(y * total, 2).reshape(2, -1).softmax(-1) ** 2


@pytest.mark.parametrize("wrap", [lambda f: f, ms.jit])
def test_recompute_changes_no_gradient_and_repeats_no_effect(wrap):
    results = []
    for recomputes in (False, True):
        ms.set_seed(1)
        net = Block().set_train()
        if recomputes:
            net.recompute()
        step = wrap(ms.grad(lambda x, net=net: net(x).sum() + net.side, 0, net.trainable_params()))
        of_input, of_weights = [step(random(2, 3, 4, 4)) for _ in range(3)][-1]
        results.append([of_input, *of_weights, net.norm.moving_mean])
        assert net.calls == 3
    for plain, again in zip(*results, strict=True):
        np.testing.assert_allclose(again.asnumpy(), plain.asnumpy(), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("wrap", [lambda f: f, ms.jit])
def test_recompute_saves_memory(wrap):
    x, weight = random(4096, 64), random(64, 64)

    def block(y):
        for _ in range(6):
            y = ops.tanh(y @ weight)
        return y

    def peak(call):
        def loss(y):
            for _ in range(8):
                y = call(y)
            return y.sum()

        step = wrap(ms.grad(loss))
        before = _core.memory_usage()[0]
        _core.reset_memory_peaks(True, False)
        for _ in range(3):
            step(x)
        return _core.memory_usage()[2] - before

    assert peak(lambda y: ms.recompute(block, y)) < 0.5 * peak(block)


def test_recompute_serves_closures_higher_orders_and_every_transform():
    def function(call):
        return lambda x: call(lambda y: call(ops.sin, y * x) * ops.exp(x), x * 2).sum()

    plain, again, x = function(lambda f, y: f(y)), function(ms.recompute), random(3)
    for transform in (ms.grad, lambda f: ms.grad(ms.grad(f)), ms.jacrev, ms.jacfwd, lambda f: ms.vmap(ms.grad(f))):
        np.testing.assert_allclose(transform(again)(x).asnumpy(), transform(plain)(x).asnumpy(), rtol=1e-5)


def test_recompute_enters_the_two_contexts():
    events = []

    @contextlib.contextmanager
    def noting(name):
        events.append(name)
        yield

    def contexts():
        return noting("first"), noting("again")

    ms.grad(lambda x: ms.recompute(ops.exp, x, use_reentrant=False, context_fn=contexts))(random(2))
    assert events == ["first", "again"]
    with pytest.raises(ValueError, match="'speed'"):
        nn.ReLU().recompute(speed=True)


def test_saved_tensors_hooks_replace_what_is_kept():
    with ms.saved_tensors_hooks(lambda x: x.asnumpy().copy(), lambda array: Tensor(array * 2)):
        assert ms.grad(lambda x: x * x)(Tensor(3.0)).item() == 12
    assert ms.grad(lambda x: x * x)(Tensor(3.0)).item() == 6
    cube = ms.register_saved_tensors_hooks(lambda x: [x], lambda box: box[0])(lambda x: x * x * x)
    assert ms.grad(ms.grad(cube))(Tensor(3.0)).item() == 18
    cell = nn.Tanh()
    cell.register_saved_tensors_hooks(lambda x: x, lambda x: x[:1])
    with pytest.raises(ValueError, match=r"unpack_hook.*\(2,\)"):
        ms.grad(cell)(random(2))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
@pytest.mark.parametrize("level", ["O1", "O2", "auto"])
def test_copies_keep_their_settings(duplicate, level):
    net = ms.amp.auto_mixed_precision(nn.SequentialCell(nn.Dense(3, 3), nn.BatchNorm1d(3)), level)
    net.recompute()
    expected = net.compile_and_run(random(2, 3))
    assert duplicate(net)(random(2, 3)).tolist() == expected.tolist()
