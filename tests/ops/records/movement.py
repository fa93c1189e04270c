import numpy as np

import sorus as ms

from ..table import EVERY, FLOATS, LARGE, NUMBERS, REALS, Bad, Case, Op, X, indices, mask, same_dtype

DISTINCT = np.array([[2, 0], [0, 1], [-1, -1]])
REPEATED = np.array([[1], [0], [1], [1]], np.int32)
PERMUTED = np.array([[2, 0, 1], [0, 1, -1]])
NUMPY_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge"}


def pad(x, padding, mode="constant", value=None):
    pairs = np.array([(0, 0)] * (x.ndim - len(padding) // 2) + list(np.reshape(padding, (-1, 2))[::-1]))
    options = {"constant_values": value} if value else {}
    kept = tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in pairs)
    if mode == "circular":
        return np.pad(x[kept], pairs.clip(0), "wrap")
    return np.pad(x, pairs.clip(0), NUMPY_PAD_MODES[mode], **options)[kept]


def gather(x, picks, axis, batch_dims=0):
    if batch_dims == 0:
        return x.take(picks, axis)
    return np.stack([gather(row, each, axis - 1, batch_dims - 1) for row, each in zip(x, picks, strict=True)])


def along(index, axis):
    places = list(np.indices(index.shape))
    places[axis] = index
    return tuple(places)


def merged(merge, x, places, updates):
    result = x.copy()
    if merge is None:
        result[places] = updates
    else:
        merge.at(result, places, updates)
    return result


def scatter_by(merge):
    return lambda x, coordinates, updates: merged(merge, x, tuple(np.moveaxis(coordinates, -1, 0)), updates)


def scatter_elements(x, index, updates, axis=0, reduction="none"):
    return merged({"add": np.add, "mul": np.multiply}.get(reduction), x, along(index, axis), updates)


def filled(value):
    return lambda shape, dtype=ms.float32: np.full(shape, value, ms.dtype_to_nptype(dtype))


def filled_like(value):
    return lambda x, dtype=None: np.full_like(x, value, dtype and ms.dtype_to_nptype(dtype))


def natural(values, dtype):
    """Python floats give float32."""
    values = np.asarray(values)
    return values.astype(
        ms.dtype_to_nptype(dtype) if dtype else np.float32 if values.dtype.kind == "f" else values.dtype
    )


def one_hot(x, depth, on=1, off=0, axis=-1):
    return natural(np.moveaxis(np.where(x[..., None] == np.arange(depth), on, off), -1, axis), None)


def written(op, target, *args):
    """Gives what the target then holds."""
    result = (op() if isinstance(op, type) else op)(target, *args)
    assert result is target
    return target


def write(name, reference, *args, dtypes=NUMBERS, **options):
    cases = [Case(X(2, 3, state=True, low=0.5), *args)]
    return Op(name, same_dtype(reference), cases, dtypes, differentiable=False, call=written, **options)


def making(name, reference, cases, also=(), errors=()):
    return Op(name, reference, cases, ("float32",), also, False, errors)


SHAPES = [Case((2, 3)), Case(4), Case(()), Case((0, 2), ms.int8), Case(LARGE, ms.bool_), Case([2], ms.complex64)]
NEGATIVE_SIZE = [Bad(ValueError, Case((2, -3)), "-3"), Bad(TypeError, Case((2,), "wide"), "wide")]
LIKES = [Case(X(2, 3)), Case(X()), Case(X(2), dtype=ms.int16)]
MIXED = Bad(TypeError, Case([X(2), indices(3, 2)]), "Float32", "Int64")
SCATTERS = [Case(X(3, 4), DISTINCT, X(3)), Case(X(3, 4), REPEATED, X(4, 4)), Case(X(3), np.zeros((0, 1), int), X(0))]
OUT_OF_RANGE = Bad(IndexError, Case(X(3), np.array([[7]]), X(1)), "7", "3")
WRONG_SHAPE = [Bad(ValueError, Case(X(2, 3), X(3)), "(2, 3)", "(3,)")]

OPS = [
    making("zeros", filled(0), SHAPES, ["Zeros"], NEGATIVE_SIZE),
    making("ones", filled(1), SHAPES, ["Ones"], NEGATIVE_SIZE),
    making("mint.zeros", filled(0), [Case((2, 3)), Case(2, dtype=ms.int8)], ["mint.empty"]),
    making("mint.ones", filled(1), [Case((2, 3)), Case(2, dtype=ms.int8)]),
    making(
        "full",
        lambda shape, value, dtype=None: natural(np.full(shape, value), dtype),
        [Case((2,), 1.5), Case((2,), 2**60 + 1), Case((), True), Case((2,), 3, dtype=ms.float16)],
    ),
    making("fill", lambda dtype, shape, value: filled(value)(shape, dtype), [Case(ms.int32, (2, 3), 7)], ["Fill"]),
    Op("zeros_like", filled_like(0), LIKES, EVERY, differentiable=False),
    Op("ones_like", filled_like(1), LIKES, EVERY, differentiable=False),
    Op("ZerosLike", filled_like(0), LIKES[:2], EVERY, differentiable=False),
    Op("OnesLike", filled_like(1), LIKES[:2], EVERY, differentiable=False),
    Op("full_like", np.full_like, [Case(X(2, 3), 2.5)], EVERY, differentiable=False),
    making(
        "arange",
        lambda *args, dtype=None: natural(np.arange(*args), dtype),
        [
            Case(5),
            Case(2, 11, 3),
            Case(5, 0, -2),
            Case(0.5, 2, 0.25),
            Case(0),
            Case(4, dtype=ms.float16),
            Case(2**60, 2**60 + 3),
            Case(200_001),
            Case(np.array(3)),
        ],
        errors=[
            Bad(ValueError, Case(0, 5, 0), "0"),
            Bad(TypeError, Case("5"), "'5'"),
            Bad(ValueError, Case(0, np.inf)),
        ],
    ),
    making(
        "linspace",
        lambda *args: np.linspace(*args, dtype=np.float32),
        [Case(0, 1, 7), Case(3.5, -1, 4), Case(2, 3, 1), Case(0, 1, 0)],
        ["LinSpace", "mint.linspace"],
        [Bad(ValueError, Case(0, 1, -1), "-1")],
    ),
    making(
        "eye",
        lambda n, m=None, dtype=None: natural(np.eye(n, m), dtype),
        [Case(3), Case(2, 4, ms.int32), Case(0)],
        ["Eye"],
        [Bad(ValueError, Case(-1), "-1")],
    ),
    making(
        "scalar_to_tensor",
        lambda x, dtype=ms.float32: natural(x, dtype),
        [Case(1), Case(2.5, ms.int32)],
        ["ScalarToTensor"],
    ),
    making(
        "tuple_to_array",
        lambda x: natural(x, ms.int32 if isinstance(x[0], int) else None),
        [Case((1, 2)), Case((1.5, 2))],
        ["TupleToArray"],
    ),
    making(
        "one_hot",
        one_hot,
        [
            Case(indices(6, 2, 5, low=-1), 5),
            Case(indices(3, 2, 4, dtype=np.uint32), 3, 2.0, -1.0, 1),
            Case(np.array(1), 2),
        ],
        errors=[Bad(TypeError, Case(X(2), 3), "Float32"), Bad(ValueError, Case(indices(3, 2), -1), "-1")],
    ),
    making("OneHot", one_hot, [Case(indices(3, 4), 3, np.array(1, np.float32), np.array(0, np.float32), axis=0)]),
    Op("meshgrid", np.meshgrid, [Case(X(2), X(3), X(4)), Case(X(2), X(3), indexing="ij")], EVERY),
    Op(
        "concat",
        np.concatenate,
        [
            Case([X(2, 3), X(1, 3), X(0, 3)]),
            Case((X(2, 3, 2, 2), X(2, 17, 2, 2)), axis=1),
            Case([X(2, 1), X(2, 4)], axis=-1),
            Case([X(3)]),
            Case([X(*LARGE), X(7, 5, 127)], axis=1),
        ],
        EVERY,
        ["cat", "Concat"],
        errors=[
            Bad(ValueError, Case([X(2, 3), X(2, 4)]), "(2, 3)", "(2, 4)"),
            Bad(ValueError, Case([X(2), X(2, 1)]), "(2, 1)"),
            Bad(ValueError, Case([])),
            MIXED,
        ],
    ),
    Op(
        "stack",
        np.stack,
        [Case([X(2, 3), X(2, 3)]), Case([X(2, 3), X(2, 3)], axis=-1), Case([X(), X()])],
        EVERY,
        ["Stack"],
        errors=[Bad(ValueError, Case([X(2), X(3)]), "(2,)", "(3,)"), MIXED],
    ),
    Op("mint.cat", np.concatenate, [Case([X(2, 1), X(2, 4)], 1)]),
    Op("mint.stack", np.stack, [Case([X(2), X(2)], 1)]),
    Op(
        "tile",
        np.tile,
        [Case(X(2, 3), (2, 2)), Case(X(2, 3), (2,)), Case(X(3), (2, 1, 2)), Case(X(2), (0,)), Case(X(), (3,))],
        EVERY,
        ["Tile", "Tensor.tile"],
        errors=[Bad(ValueError, Case(X(2), (-1,)), "-1")],
    ),
    Op(
        "Tensor.repeat",
        lambda x, *counts, axis=None: np.tile(x, counts) if axis is None else x.repeat(counts[0], axis),
        [Case(X(2, 3), 2, 1, 2), Case(X(2, 3), 2, axis=1)],
        errors=[Bad(ValueError, Case(X(2, 3), 2), "(2, 3)")],
    ),
    Op(
        "flip",
        np.flip,
        [Case(X(2, 3, 4), (0, -1)), Case(X(0, 3), (0,))],
        EVERY,
        ["Tensor.flip", "Tensor.reverse"],
        errors=[Bad(ValueError, Case(X(2), (3,)), "3")],
    ),
    Op("ReverseV2", np.flip, [Case(X(2, 3), axis=[1])], EVERY),
    Op("roll", np.roll, [Case(X(2, 3), 2), Case(X(4, 5), (1, -7), (0, 1)), Case(X(0), 1, 0)], EVERY, ["Tensor.roll"]),
    Op(
        "repeat_interleave",
        np.repeat,
        [Case(X(2, 3), 2), Case(X(2, 3), np.array([2, 0, 1]), 1), Case(X(2), 0, 0)],
        EVERY,
        ["Tensor.repeat_interleave"],
        errors=[Bad(ValueError, Case(X(3), (1, 2), 0), "(1, 2)")],
    ),
    Op("repeat_elements", np.repeat, [Case(X(2, 3), 2, 1)], EVERY),
    Op(
        "pad",
        pad,
        [
            Case(X(2, 3), (1, 2)),
            Case(X(2, 3, 4), (0, 1, 2, -1), "constant", 1),
            Case(X(0, 2), (1, 1, 1, 1)),
            Case(X(*LARGE), (1, 1, 2, 0)),
            *(Case(X(2, 3, 4), (2, 3, 1, -1), mode) for mode in ("reflect", "replicate", "circular")),
        ],
        EVERY,
        errors=[
            Bad(ValueError, Case(X(3), (1, 1, 1)), "(1, 1, 1)"),
            Bad(ValueError, Case(X(3), (3, 0), "reflect"), "(3, 0)"),
            Bad(ValueError, Case(X(3), (-2, -2)), "3"),
        ],
    ),
    Op(
        "Pad",
        lambda x, paddings: np.pad(x, paddings),
        [Case(X(2, 3), paddings=((1, 0), (2, 1)))],
        EVERY,
        errors=[Bad(ValueError, Case(X(2, 3), paddings=((1, 0),) * 3))],
    ),
    Op(
        "Tensor.resize",
        lambda x, *shape: np.append(x, np.zeros(9))[: np.prod(shape)].reshape(shape),
        [Case(X(2, 3), 2, 2), Case(X(3), 2, 3)],
    ),
    Op(
        "gather",
        gather,
        [
            Case(X(5, 3), indices(5, 2, 4, low=-5), 0),
            Case(X(2, 5, 3), indices(5, 7, dtype=np.uint8), -2),
            Case(X(3, 4), np.array(1), 1),
            Case(X(3), indices(3, 0), 0),
            Case(X(2, 3, 4, 2), indices(4, 2, 5), 2, batch_dims=1),
            Case(X(131, 257), indices(131, 31, 17, dtype=np.int32), 0),
        ],
        EVERY,
        ["Gather", "Tensor.gather"],
        errors=[
            Bad(IndexError, Case(X(3), np.array([7]), 0), "7", "3"),
            Bad(RuntimeError, Case(X(3), np.array([-4]), 0), "-4"),
            Bad(IndexError, Case(X(0), np.array([0]), 0)),
            Bad(TypeError, Case(X(3), X(2), 0), "Float32"),
            Bad(ValueError, Case(X(3), np.array([0]), 2), "2"),
        ],
    ),
    Op(
        "index_select",
        lambda x, axis, index: x.take(index, axis),
        [Case(X(3, 4), 1, indices(4, 6))],
        EVERY,
        ["Tensor.index_select"],
    ),
    Op(
        "Tensor.take",
        lambda x, picks, axis=None, mode="clip": x.take(picks, axis, mode=mode),
        [Case(X(2, 3), indices(9, 5)), Case(X(2, 3), indices(9, 5, low=-9), 1, "wrap")],
    ),
    Op(
        "gather_elements",
        lambda x, dim, index: x[along(index, dim)],
        [
            Case(X(3, 4), 1, indices(4, 3, 6, low=-4)),
            Case(X(3, 4), 0, indices(3, 2, 2)),
            Case(X(*LARGE), 1, indices(131, *LARGE)),
        ],
        EVERY,
        ["gather_d", "GatherD", "Tensor.gather_elements"],
        errors=[
            Bad(IndexError, Case(X(3), 0, np.array([7])), "7"),
            Bad(ValueError, Case(X(3, 2), 0, np.array([1])), "(3, 2)"),
            Bad(ValueError, Case(X(3, 2), 0, indices(3, 1, 5)), "(1, 5)"),
        ],
    ),
    Op(
        "gather_nd",
        lambda x, coordinates: x[tuple(np.moveaxis(coordinates, -1, 0))],
        [Case(X(3, 4, 2), DISTINCT), Case(X(3, 4), REPEATED), Case(X(3, 4), np.array([1, 2]))],
        EVERY,
        ["GatherNd", "Tensor.gather_nd"],
        errors=[Bad(ValueError, Case(X(3), DISTINCT))],
    ),
    Op(
        "tensor_scatter_update",
        scatter_by(None),
        SCATTERS,
        EVERY,
        ["TensorScatterUpdate"],
        errors=[OUT_OF_RANGE, Bad(ValueError, Case(X(3, 4), DISTINCT, X(5)), "(5,)")],
    ),
    Op(
        "tensor_scatter_add",
        scatter_by(np.add),
        [*SCATTERS, Case(X(31, 127), indices(31, 900, 1), X(900, 127))],
        NUMBERS,
        ["TensorScatterAdd"],
        errors=[OUT_OF_RANGE],
    ),
    Op("tensor_scatter_max", scatter_by(np.maximum), SCATTERS, REALS),
    Op("tensor_scatter_min", scatter_by(np.minimum), SCATTERS, REALS),
    Op(
        "scatter_nd",
        lambda coordinates, updates, shape: scatter_by(np.add)(np.zeros(shape, updates.dtype), coordinates, updates),
        [Case(REPEATED, X(4, 2), (3, 2))],
        NUMBERS,
        ["ScatterNd"],
    ),
    Op(
        "tensor_scatter_elements",
        scatter_elements,
        [Case(X(3, 4), PERMUTED, X(2, 3), 1), Case(X(3, 4), indices(3, 5, 4), X(5, 4), 0, "add")],
        NUMBERS,
        errors=[Bad(IndexError, Case(X(3), np.array([7]), X(1)), "7")],
    ),
    Op(
        "scatter",
        lambda x, axis, index, src: scatter_elements(x, index, src, axis),
        [Case(X(3, 4), 1, PERMUTED, X(2, 3)), Case(X(3, 4), 1, PERMUTED, 1)],
        EVERY,
        ["Tensor.scatter"],
    ),
    Op(
        "nonzero",
        lambda x, as_tuple=False: x.nonzero() if as_tuple else np.argwhere(x),
        [
            Case(X(3, 4)),
            Case(mask(2, 3, 4)),
            Case(X(0, 2)),
            Case(mask(3, 4), as_tuple=True),
            Case(mask(*LARGE), as_tuple=False),
        ],
        EVERY,
        ["Tensor.nonzero"],
        False,
    ),
    Op("NonZero", np.argwhere, [Case(X(3, 4))], EVERY, differentiable=False),
    Op(
        "masked_select",
        lambda x, chosen: x[np.broadcast_to(chosen, x.shape)],
        [Case(X(3, 4), mask(3, 4)), Case(X(3, 4), mask(4)), Case(X(), np.array(True))],
        EVERY,
        ["MaskedSelect", "Tensor.masked_select"],
        errors=[Bad(TypeError, Case(X(2), X(2)), "Float32"), Bad(ValueError, Case(X(2), mask(3)), "(2,)", "(3,)")],
    ),
    write(
        "assign",
        lambda _, value: value,
        X(2, 3),
        dtypes=EVERY,
        also=["Assign", "Tensor.assign_value", "Tensor.copy_"],
        errors=WRONG_SHAPE,
    ),
    write("assign_add", np.add, X(2, 3), also=["AssignAdd", "Tensor.add_"], errors=WRONG_SHAPE),
    write("assign_sub", np.subtract, X(2, 3), also=["AssignSub", "Tensor.sub_"], errors=WRONG_SHAPE),
    write("Tensor.mul_", np.multiply, X(3), errors=[Bad(ValueError, Case(X(3), X(2, 3)), "(2, 3)")]),
    write(
        "Tensor.div_", np.divide, X(3, low=1), dtypes=FLOATS, errors=[Bad(TypeError, Case(indices(3, 2), 2), "Int64")]
    ),
    write("Tensor.fill_", np.full_like, 1, dtypes=EVERY),
    write("Tensor.zero_", np.zeros_like, dtypes=EVERY),
    write("Tensor.clamp_", np.clip, 1, 2, dtypes=REALS),
    write("Tensor.exp_", np.exp, dtypes=FLOATS),
    write("Tensor.log_", np.log, dtypes=FLOATS),
    write("Tensor.masked_fill_", lambda x, chosen, value: np.where(chosen, value, x), mask(3), 7),
    write("Tensor.scatter_", lambda x, dim, index, src: scatter_elements(x, index, src, dim), 1, PERMUTED, X(2, 3)),
]
