from concurrent.futures import ThreadPoolExecutor

import numpy as np

import sorus as ms
from sorus import nn


def random_tensor(*shape, seed=0):
    return ms.Tensor(np.random.default_rng(seed).standard_normal(shape, np.float32))


def assert_same(actual, expected):
    if isinstance(expected, (tuple, list)):
        for got, wanted in zip(actual, expected, strict=True):
            assert_same(got, wanted)
    else:
        np.testing.assert_array_equal(actual.copy().asnumpy(), expected.copy().asnumpy(), strict=True)


def in_new_thread(function, *args):
    """Each thread has a cache of its own, so there every segment is new."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()


def kernels_of(function, *args):
    """What each kernel computes, without its result's shape."""
    segments = ms.explain(function)(*args).segments
    return [kernel.partition(" -> ")[0] for segment in segments for kernel in segment.kernels]


class Classifier(nn.Cell):
    """Gives a loss, and counts its calls. All instances start with the same weights."""

    def __init__(self):
        super().__init__()
        ms.set_seed(0)
        self.body = nn.SequentialCell(
            nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Dropout(p=0.2), nn.Dense(64, 3)
        )
        self.loss = nn.CrossEntropyLoss()
        self.calls = 0
        self.set_train()

    def construct(self, images, labels):
        self.calls += 1
        return self.loss(self.body(images), labels)


def batch(step, label=2):
    return random_tensor(4, 2, 4, 4, seed=step), ms.Tensor([0, 1, step % 3, label], ms.int32)
