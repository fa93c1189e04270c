import numpy as np

import sorus as ms

from ..table import EVERY, INTEGERS, LARGE, Bad, Case, Op, X, mask

BAD_AXIS = Bad(ValueError, Case(X(2, 3), 5), "5")


def flatten(x, order="C", start_dim=1, end_dim=-1):
    x = x.T if order == "F" else x
    if x.ndim < 2:
        return x.reshape(-1)
    end = end_dim % x.ndim + 1
    return x.reshape(*x.shape[:start_dim], int(np.prod(x.shape[start_dim:end])), *x.shape[end:])


def squeeze(x, axis=None):
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis)
    return x.squeeze(tuple(each for each in axes if x.shape[each] == 1))


def broadcast_to(x, shape):
    kept = (1,) * (len(shape) - x.ndim) + x.shape
    return np.broadcast_to(x, [old if new == -1 else new for new, old in zip(shape, kept, strict=True)])


def split(x, sizes, axis=0):
    return np.split(x, range(sizes, x.shape[axis], sizes) if isinstance(sizes, int) else np.cumsum(sizes)[:-1], axis)


def strided_slice(x, begin, end, strides, **masks):
    return x[1, ..., None, :2, 1:] if masks else x[tuple(map(slice, begin, end, strides))]


def as_strided(x, size, stride, offset=0):
    flat = x.ravel()[offset:]
    return np.lib.stride_tricks.as_strided(flat, size, [step * flat.itemsize for step in stride])


EVERY_MASK = {"shrink_axis_mask": 1, "ellipsis_mask": 2, "new_axis_mask": 4, "begin_mask": 8, "end_mask": 16}
NO_GRADIENT = {"dtypes": EVERY, "differentiable": False}

OPS = [
    Op("shape", np.shape, [Case(X(2, 3)), Case(X())], also=["Shape"], **NO_GRADIENT),
    Op("rank", np.ndim, [Case(X(2, 3))], also=["Rank", "Tensor.ndimension"], **NO_GRADIENT),
    Op("size", np.size, [Case(X(2, 3)), Case(X(0, 2))], also=["Size", "numel", "Tensor.numel"], **NO_GRADIENT),
    Op("dtype", lambda x: ms.pytype_to_dtype(x.dtype), [Case(X(2))], INTEGERS, ["DType"], False),
    Op(
        "reshape",
        np.reshape,
        [
            Case(X(2, 3, 4), (4, -1)),
            Case(X(2, 3, 4), (2, 3, 2, 2)),
            Case(X(), (1, 1)),
            Case(X(1), ()),
            Case(X(0, 3), (3, 0)),
            Case(X(*LARGE), (-1, 7)),
        ],
        EVERY,
        ["Reshape", "Tensor.reshape", "Tensor.view"],
        errors=[
            Bad(ValueError, Case(X(2, 3), (4, 2)), "(2, 3)", "(4, 2)"),
            Bad(ValueError, Case(X(4), (-1, -1)), "-1"),
            Bad(ValueError, Case(X(4), (2**40, 2**40))),
            Bad(TypeError, Case(X(4), ("a",))),
        ],
    ),
    Op(
        "flatten",
        flatten,
        [
            Case(X(2, 3, 4)),
            Case(X(2, 3, 4), start_dim=0, end_dim=1),
            Case(X(2, 3, 4), "F"),
            Case(X(3)),
            Case(X()),
            Case(X(0, 2, 2)),
        ],
        EVERY,
        errors=[Bad(ValueError, Case(X(2, 3, 4), start_dim=2, end_dim=0), "2", "0")],
    ),
    Op("Flatten", lambda x: x.reshape(len(x), -1), [Case(X(2, 3, 4)), Case(X(3))], EVERY),
    Op("ravel", np.ravel, [Case(X(2, 3)), Case(X())], EVERY, ["Tensor.ravel", "Tensor.flatten"]),
    Op(
        "transpose",
        np.transpose,
        [Case(X(2, 3, 4), (2, 0, 1)), Case(X(2, 3), (-1, 0)), Case(X(0, 2), (1, 0))],
        EVERY,
        ["permute", "Transpose", "mint.permute", "Tensor.permute", "Tensor.transpose"],
        errors=[Bad(ValueError, Case(X(2, 3), (0, 0)), "(0, 0)"), Bad(ValueError, Case(X(2, 3), (0,)), "(0,)")],
    ),
    Op(
        "swapaxes",
        np.swapaxes,
        [Case(X(2, 3, 4), 0, -1), Case(X(2, 3), 1, 1)],
        EVERY,
        ["Tensor.swapaxes"],
        errors=[Bad(ValueError, Case(X(2, 3), 0, 5), "5")],
    ),
    Op(
        "t",
        np.transpose,
        [Case(X(2, 3)), Case(X(3))],
        EVERY,
        ["Tensor.t", "Tensor.T", "Tensor.H"],
        errors=[Bad(ValueError, Case(X(2, 3, 4)), "(2, 3, 4)")],
    ),
    Op(
        "expand_dims",
        np.expand_dims,
        [Case(X(2, 3), 1), Case(X(2, 3), -1), Case(X(), 0)],
        EVERY,
        ["unsqueeze", "ExpandDims", "Tensor.expand_dims", "Tensor.unsqueeze"],
        errors=[BAD_AXIS],
    ),
    Op(
        "squeeze",
        squeeze,
        [Case(X(1, 3, 1)), Case(X(1, 3, 1), axis=-1), Case(X(1, 3, 1), axis=(0, 1))],
        EVERY,
        ["Squeeze", "Tensor.squeeze"],
        errors=[BAD_AXIS],
    ),
    Op("mint.squeeze", squeeze, [Case(X(1, 3, 1), 0)]),
    Op(
        "broadcast_to",
        broadcast_to,
        [Case(X(3, 1), (2, 3, 4)), Case(X(3, 1), (-1, 2)), Case(X(), (2,)), Case(X(1), (0,))],
        EVERY,
        ["Tensor.broadcast_to", "Tensor.expand"],
        errors=[Bad(ValueError, Case(X(3), (2, 4)), "(3,)", "(2, 4)"), Bad(ValueError, Case(X(2, 3), (3,)), "(2, 3)")],
    ),
    Op("BroadcastTo", broadcast_to, [Case(X(3, 1), shape=(2, 3, 4))], EVERY),
    Op(
        "narrow",
        lambda x, axis, start, length: x.take(range(start, start + length), axis),
        [Case(X(4, 5), 1, 1, 3), Case(X(4, 5), -2, 2, 0)],
        EVERY,
        ["Tensor.narrow"],
        errors=[Bad(ValueError, Case(X(4), 0, 3, 2), "4")],
    ),
    Op(
        "slice",
        lambda x, begin, size: x[tuple(slice(b, None if s == -1 else b + s) for b, s in zip(begin, size, strict=True))],
        [Case(X(4, 5), (1, 2), (2, -1))],
        EVERY,
        ["Slice"],
        errors=[Bad(ValueError, Case(X(4, 5), (1,), (1,)), "(4, 5)")],
    ),
    Op(
        "strided_slice",
        strided_slice,
        [
            Case(X(4, 5), (0, 4), (9, 0), (2, -1)),
            Case(X(2, 2, 3, 4), (1, 0, 0, 1, 1), (0, 0, 0, 2, 0), (1,) * 5, **EVERY_MASK),
        ],
        EVERY,
        ["StridedSlice"],
        errors=[Bad(ValueError, Case(X(4), (0,), (2,), (0,)))],
    ),
    Op(
        "split",
        split,
        [Case(X(5, 2), 2), Case(X(2, 5), [1, 0, 4], -1)],
        EVERY,
        ["Tensor.split"],
        errors=[Bad(ValueError, Case(X(5), [1, 1]), "5", "(1, 1)"), Bad(ValueError, Case(X(5), 0), "0")],
    ),
    Op(
        "Split",
        lambda x, axis, output_num: np.split(x, output_num, axis),
        [Case(X(2, 6), axis=1, output_num=3)],
        EVERY,
        errors=[Bad(ValueError, Case(X(5), output_num=2), "(5,)", "2")],
    ),
    Op(
        "chunk",
        lambda x, chunks, axis=0: split(x, -(-x.shape[axis] // chunks), axis),
        [Case(X(6), 4), Case(X(2, 5), 2, 1)],
        EVERY,
        ["Tensor.chunk"],
    ),
    Op(
        "unstack",
        lambda x, axis=0: list(np.moveaxis(x, axis, 0)),
        [Case(X(3, 2)), Case(X(2, 3, 2), -2)],
        EVERY,
        ["unbind", "Tensor.unbind"],
        errors=[BAD_AXIS],
    ),
    Op(
        "Unstack",
        lambda x, axis, num: list(np.moveaxis(x, axis, 0))[:num],
        [Case(X(2, 3), axis=1, num=3)],
        errors=[Bad(ValueError, Case(X(2, 3), num=3), "(2, 3)")],
    ),
    Op(
        "stop_gradient",
        lambda x: x,
        [Case(X(2, 3)), Case((X(2), [X(3), 1]))],
        also=["StopGradient"],
        call=lambda op, x: op()(x) if isinstance(op, type) else op(x),
        **NO_GRADIENT,
    ),
    Op(
        "Tensor.as_strided",
        as_strided,
        [Case(X(12), (3, 2), (2, 3), 1), Case(X(6), (4, 3), (1, 1))],
        EVERY,
        errors=[Bad(ValueError, Case(X(6), (4, 4), (2, 2)), "(4, 4)")],
    ),
    Op("Tensor.mT", lambda x: x.swapaxes(-1, -2), [Case(X(2, 3, 4))], EVERY),
    Op("Tensor.expand_as", lambda x, other: np.broadcast_to(x, other.shape), [Case(X(3), mask(2, 3))]),
    Op("Tensor.reshape_as", lambda x, other: x.reshape(other.shape), [Case(X(6), mask(2, 3))], also=["Tensor.view_as"]),
    Op("Tensor.select", lambda x, dim, index: x.take(index, dim), [Case(X(2, 3, 4), 1, -1)]),
]
