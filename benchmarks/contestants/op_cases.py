"""The hundred-odd ops that public MindSpore programs use most, each as Sorus and as PyTorch spell it.

Left out are those whose time does not grow with the tensor, such as `shape`, `reshape` and `transpose`. A single
letter is an input of about a million elements, and a lambda's float inputs get gradients where its result has one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Case = Callable[..., Any]


def inputs() -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)

    def normal(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape, np.float32)

    return {
        "x": normal(1024, 1024),
        "y": normal(1024, 1024),
        "p": rng.uniform(0.05, 0.95, (1024, 1024)).astype(np.float32),
        "v": normal(1024),
        "b": normal(64, 128, 128),
        "c": normal(16, 64, 32, 32),
        "w": normal(64, 64, 3, 3),
        "g": rng.uniform(-1, 1, (16, 32, 32, 2)).astype(np.float32),
        "m": rng.random((1024, 1024)) < 0.5,
        "n": rng.random((1024, 1024)) < 0.5,
        "i": rng.integers(0, 1024, 1024),
        "j": rng.permuted(np.tile(np.arange(1024), (1024, 1)), axis=1),
        "k": rng.integers(1, 128, (128, 16)),
        "s": np.full(128, 64),
        "u": np.full(128, 16),
        "r": rng.permutation(1024)[:, None],
    }


def cases(o: Any, t: Any, f: Any) -> dict[str, tuple[Case, Case]]:
    """`o` is sorus.ops, `t` is torch and `f` its functional module. Each side needs only its own."""
    size = (1024, 1024)

    def unary(name: str) -> tuple[Case, Case]:
        return lambda x: getattr(o, name)(x), lambda x: getattr(t, name)(x)

    def on_positive(name: str) -> tuple[Case, Case]:
        return lambda p: getattr(o, name)(p), lambda p: getattr(t, name)(p)

    def binary(name: str) -> tuple[Case, Case]:
        return lambda x, p: getattr(o, name)(x, p), lambda x, p: getattr(t, name)(x, p)

    def both(case: Case) -> tuple[Case, Case]:
        return case, case

    return {
        **{name: unary(name) for name in "exp abs sigmoid tanh square cos sin relu floor neg sign isnan round".split()},
        **{name: unary(name) for name in ["zeros_like", "ones_like", "triu", "tril"]},
        **{name: on_positive(name) for name in ["sqrt", "log", "reciprocal", "rsqrt", "log2"]},
        **{name: binary(name) for name in ["add", "sub", "mul", "div", "minimum", "maximum", "atan2", "matmul"]},
        **{name: binary(name) for name in ["eq", "ne", "less", "greater", "less_equal", "greater_equal"]},
        "pow": both(lambda p: p**1.5),
        "astype": (lambda x: x.half(), lambda x: x.half()),
        "mean": both(lambda x: x.mean(1)),
        "sum": both(lambda x: x.sum(0)),
        "max": (lambda x: o.max(x, 1)[0], lambda x: t.max(x, 1)[0]),
        "min": (lambda x: o.amin(x, 0), lambda x: t.amin(x, 0)),
        "prod": (lambda p: o.prod(p + 0.55, 1), lambda p: t.prod(p + 0.55, 1)),
        "std": (lambda x: o.std(x, 1), lambda x: t.std(x, 1, correction=0)),
        "var": (lambda x: o.var(x, 0), lambda x: t.var(x, 0, correction=0)),
        "norm": (lambda x: o.norm(x, dim=1), lambda x: t.linalg.norm(x, dim=1)),
        "all": both(lambda m: m.all(1)),
        "any": both(lambda m: m.any(0)),
        "argmax": (lambda x: o.argmax(x, 1), lambda x: t.argmax(x, 1)),
        "cumsum": (lambda x: o.cumsum(x, 1), lambda x: t.cumsum(x, 1)),
        "sort": (lambda x: o.sort(x)[0], lambda x: t.sort(x)[0]),
        "argsort": (lambda x: o.argsort(x), lambda x: t.argsort(x)),
        "topk": (lambda x: o.topk(x, 10)[0], lambda x: t.topk(x, 10)[0]),
        "unique": (lambda j: o.unique(j.reshape(-1))[0], lambda j: t.unique(j.reshape(-1), return_inverse=True)[0]),
        "nonzero": both(lambda m: m.nonzero()),
        "zeros": (lambda: o.zeros(size), lambda: t.zeros(size)),
        "ones": (lambda: o.ones(size), lambda: t.ones(size)),
        "full": (lambda: o.full(size, 1.5), lambda: t.full(size, 1.5)),
        "arange": (lambda: o.arange(1 << 20), lambda: t.arange(1 << 20)),
        "linspace": (lambda: o.linspace(0.0, 1.0, 1 << 20), lambda: t.linspace(0, 1, 1 << 20)),
        "eye": (lambda: o.eye(1024), lambda: t.eye(1024)),
        "one_hot": (lambda i: o.one_hot(i, 1024), lambda i: f.one_hot(i, 1024)),
        "randn": (lambda: o.randn(size), lambda: t.randn(size)),
        "rand": (lambda: o.rand(size), lambda: t.rand(size)),
        "randint": (lambda: o.randint(0, 100, size), lambda: t.randint(0, 100, size)),
        "multinomial": (lambda p: o.multinomial(p, 1), lambda p: t.multinomial(p, 1, True)),
        "dropout": (lambda x: o.dropout(x, 0.1), lambda x: f.dropout(x, 0.1)),
        "concat": (lambda x, y: o.cat((x, y), 1), lambda x, y: t.cat((x, y), 1)),
        "stack": (lambda x, y: o.stack((x, y), 0), lambda x, y: t.stack((x, y), 0)),
        "split": (lambda x: o.split(x, 256, 1)[1], lambda x: t.split(x, 256, 1)[1]),
        "slice": both(lambda x: x[100:900, ::2]),
        "broadcast_to": both(lambda v: v.broadcast_to(size)),
        "contiguous": both(lambda x: x.T.contiguous()),
        "tile": (lambda x: o.tile(x[:512, :512], (2, 2)), lambda x: t.tile(x[:512, :512], (2, 2))),
        "repeat_interleave": both(lambda x: x.repeat_interleave(2, 0)),
        "pad": (lambda c: o.pad(c, (1, 1, 1, 1)), lambda c: f.pad(c, (1, 1, 1, 1))),
        "flip": (lambda x: o.flip(x, (1,)), lambda x: t.flip(x, (1,))),
        "roll": (lambda x: o.roll(x, 3, 1), lambda x: t.roll(x, 3, 1)),
        "gather": (lambda x, i: o.gather(x, i, 0), lambda x, i: t.index_select(x, 0, i)),
        "gather_elements": (lambda x, j: o.gather_elements(x, 1, j), lambda x, j: t.gather(x, 1, j)),
        "gather_nd": (lambda x, r: o.gather_nd(x, r), lambda x, r: x[r[:, 0]]),
        "scatter": (lambda x, j, y: o.scatter(x, 1, j, y), lambda x, j, y: t.scatter(x, 1, j, y)),
        "masked_select": both(lambda x, m: x.masked_select(m)),
        "masked_fill": both(lambda x, m: x.masked_fill(m, 0.5)),
        "where": (lambda m, x, y: o.where(m, x, y), lambda m, x, y: t.where(m, x, y)),
        "clamp": both(lambda x: x.clamp(-1, 1)),
        "logical_and": both(lambda m, n: m.logical_and(n)),
        "logical_or": both(lambda m, n: m.logical_or(n)),
        "bias_add": (lambda x, v: o.bias_add(x, v), lambda x, v: x + v),
        "bmm": (lambda b: o.bmm(b, b), lambda b: t.bmm(b, b)),
        "einsum": (lambda b: o.einsum("bij,bkj->bik", b, b), lambda b: t.einsum("bij,bkj->bik", b, b)),
        "tensor_dot": (lambda b: o.tensor_dot(b, b, ((0, 1), (0, 1))), lambda b: t.tensordot(b, b, ((0, 1), (0, 1)))),
        "addn": (lambda x, y, p: o.addn((x, y, p)), lambda x, y, p: x + y + p),
        "unstack": (lambda b: o.unstack(b)[1], lambda b: t.unbind(b)[1]),
        "meshgrid": (lambda v: o.meshgrid(v, v)[0], lambda v: t.meshgrid(v, v, indexing="xy")[0]),
        "clip_by_global_norm": (
            lambda x, y: o.clip_by_global_norm((x, y))[0],
            lambda x, y: (x / (norm := t.hypot(x.norm(), y.norm()).clamp(min=1)), y / norm)[0],
        ),
        "nll_loss": (lambda x, i: o.nll_loss(x, i), lambda x, i: f.nll_loss(x, i)),
        "ctc_loss": (
            lambda b, k, s, u: o.ctc_loss(o.log_softmax(b, -1), k, s, u)[0],
            lambda b, k, s, u: f.ctc_loss(b.log_softmax(-1), k, s, u),
        ),
        "unfold": (lambda c: o.unfold(c, 3), lambda c: f.unfold(c, 3)),
        "softmax": (lambda x: o.softmax(x, -1), lambda x: f.softmax(x, -1)),
        "log_softmax": (lambda x: o.log_softmax(x, -1), lambda x: f.log_softmax(x, -1)),
        "gelu": (lambda x: o.gelu(x), lambda x: f.gelu(x)),
        "L2Normalize": (lambda x: o.L2Normalize(1)(x), lambda x: f.normalize(x)),
        "cross_entropy": (lambda x, i: o.cross_entropy(x, i), lambda x, i: f.cross_entropy(x, i)),
        "mse_loss": (lambda x, y: o.mse_loss(x, y), lambda x, y: f.mse_loss(x, y)),
        "binary_cross_entropy_with_logits": (
            lambda x, p: o.binary_cross_entropy_with_logits(x, p),
            lambda x, p: f.binary_cross_entropy_with_logits(x, p),
        ),
        "conv2d": (lambda c, w: o.conv2d(c, w, pad_mode="same"), lambda c, w: f.conv2d(c, w, padding=1)),
        "max_pool2d": (lambda c: o.max_pool2d(c, 2), lambda c: f.max_pool2d(c, 2)),
        "avg_pool2d": (lambda c: o.avg_pool2d(c, 2, 2), lambda c: f.avg_pool2d(c, 2)),
        "interpolate nearest": (lambda c: o.interpolate(c, (64, 64)), lambda c: f.interpolate(c, (64, 64))),
        "interpolate bilinear": (
            lambda c: o.interpolate(c, (64, 64), mode="bilinear"),
            lambda c: f.interpolate(c, (64, 64), mode="bilinear"),
        ),
        "grid_sample": (lambda c, g: o.grid_sample(c, g), lambda c, g: f.grid_sample(c, g, align_corners=False)),
    }
