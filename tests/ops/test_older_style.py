"""Control flow, debugging, primitives of one's own, and what libraries import from MindSpore's interior."""

import logging

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sorus._c_expression import typing
from sorus.ops._grad.grad_base import bprop_getters
from sorus.ops._primitive_cache import _get_cache_prim

import sorus as ms
from sorus import Tensor, _checkparam, log, ops, runtime
from sorus.ops import auto_generate
from sorus.ops.operations import _grad_ops as G


def test_loops_are_differentiated(mode):
    loops = (
        lambda x: ops.WhileLoop()(lambda y: y < 7, lambda y: y * x, x),
        lambda x: ops.ForiLoop()(Tensor(1), 3, lambda _, y: y * x, x),
        lambda x: ops.Scan()(lambda y, _: (y * x, y), x, None, 3)[1][-1],
    )
    assert [ms.grad(loop)(Tensor(2.0)).item() for loop in loops] == [12] * 3
    with pytest.raises(ValueError, match="'length' is 3, but 'xs' has 1"):
        ops.Scan()(lambda *pair: pair, 0, [1], 3)
    with pytest.raises(TypeError, match="loop_func"):
        ops.ForiLoop()(0, 1, None, 0)


def test_gradients_can_be_watched_and_replaced(mode):
    seen = []
    steps = (
        ops.HookBackward(seen.append),
        ops.InsertGradientOf(lambda gradient: gradient * 2),
        ops.Morph(ops.square, None, None),
        ops.Morph(ops.square, None, None, lambda x, out, dout: (out * dout,)),
        ops.recompute_block(ops.neg),
    )
    assert [ms.grad(lambda x, step=step: 5 * step(x))(Tensor(3.0)).item() for step in steps] == [5, 10, 30, 45, -5]
    assert [[gradient.item() for gradient in each] for each in seen] == [[5]]


def test_a_function_class():
    class Product(ms._Function):
        @staticmethod
        def forward(ctx, x, factor):
            ctx.save_for_backward(x)
            return x * factor

        @staticmethod
        def backward(ctx, dout):
            return ctx.saved_tensors[0] * dout, None

    assert ms.grad(Product.apply)(Tensor(3.0), 2).item() == 3


def test_checks_and_dumps(capsys, tmp_path):
    x = Tensor([1.0, np.inf, 3.0])
    ops.Assert()(Tensor(True), [x])
    with pytest.raises(RuntimeError, match="assert failed"):
        ops.Assert(1)(False, [x])
    ops.print_("done")
    assert capsys.readouterr().out.splitlines()[1:] == ["input data: [1.]", "done"]
    ops.TensorDump()(str(tmp_path / "new/x.npy"), x.astype(ms.bfloat16))
    (dump,) = tmp_path.glob("new/x_bfloat16_*.npy")
    assert np.load(dump).tolist() == x.tolist()


def test_functions_of_python_values():
    x = Tensor([1.0])
    cast = ops.mixed_precision_cast(ms.float16, {"a": (x, Tensor(1), 2.0)})["a"]
    assert (cast[0].dtype, cast[1].dtype, cast[2]) == (ms.float16, ms.int64, 2.0)
    assert ops.hyper_add((1, (2,)), (3, (4,))) == (4, (6,))
    assert (ops.tail(ops.make_tuple(1, 2)), ops.zip_operation((1,), ops.make_list(2))) == ((2,), ((1, 2),))
    assert (ops.tuple_len((2, 3)), ops.shape_mul((2, 3)), ops.scalar_cast(2.5, ms.int64)) == (2, 6, 2)
    assert (ops.isconstant((1, x)), ops.isconstant(1), ops.is_sequence_value_unknown((2, -1))) == (False, True, True)
    assert ops.TensorToTuple()(ops.MoveTo()([4, 5], "Ascend")) == (4, 5)
    assert ops.add_flags(core=True)(lambda: 1)._func_graph_flags == {"core": True}


def test_primitives_of_ones_own():
    class Doubled(ops.PrimitiveWithInfer):
        @ops.prim_arg_register
        def __init__(self):
            self.init_prim_io_names(["x"], ["y"])

        def infer_value(self, x):
            return x * 2

    class Checked(ops.PrimitiveWithCheck):
        def check_shape(self, shape):
            _checkparam.check_equal_int(len(shape), 0, "rank", self.name)

    ops.vm_impl_registry.register("Tripled")(lambda _: lambda x: x * 3)
    bprop_getters.register(Doubled)(lambda _: lambda x, out, dout: (out * dout,))
    assert [each.item() for each in ms.value_and_grad(Doubled().recompute())(Tensor(4.0))] == [8, 8]
    assert Checked("Tripled")(Tensor(2)).item() == ops.get_vm_impl_fn("Tripled")(2) == 6
    with pytest.raises(ValueError, match="For 'Tripled', the 'rank' must be equal to 0, but got 1"):
        Checked("Tripled")(Tensor([2]))
    assert ops.Primitive("Concat").add_prim_attr("axis", 1)([ops.ones((1, 1))] * 2).shape == (1, 2)
    assert _get_cache_prim(ops.Add)().set_prim_instance_name("sum").instance_name == "sum"


def test_a_registered_gradient_replaces_that_of_a_call():
    class Rounded(ops.Primitive):
        def __call__(self, x):
            return ops.round(x)

    bprop_getters.register(Rounded)(lambda _: lambda x, out, dout: (dout,))
    assert ms.grad(Rounded("Rounded"))(Tensor(0.3)).item() == 1


# The arguments of a gradient primitive: the input x, the output y, its gradient g, and a second input t.
UNARY = {
    "xg": "Abs ACos Asin Atan",
    "gx": "ReLU6 HSwish HSigmoid HShrink SoftShrink Softplus FastGeLU Logit LRN",
    "gxy": "GeLU",
    "xyg": "MaxPool AvgPool L2Normalize",
    "yg": "Sigmoid Tanh Sqrt Rsqrt Reciprocal Inv Asinh Softmax LogSoftmax",
    "gy": "Elu",
    "xtg": "BinaryCrossEntropy SmoothL1Loss SoftMarginLoss SigmoidCrossEntropyWithLogits Maximum Minimum",
    "gxt": "KLDivLoss",
}


@pytest.mark.parametrize(("name", "order"), [(name, order) for order in UNARY for name in UNARY[order].split()])
def test_gradient_primitives(name, order):
    x, t = (Tensor(each) for each in np.random.default_rng(0).uniform(0.1, 0.9, (2, 2, 3, 2, 2)))
    inputs = (x, t) if "t" in order else (x,)
    y = getattr(ops, name)()(*inputs)
    given = {"x": x, "t": t, "y": y, "g": y + 1}
    got = getattr(G, f"{name}Grad")()(*map(given.get, order))
    wanted = ms.grad(getattr(ops, name)(), sens_param=True)(*inputs, given["g"])
    assert_allclose((got[0] if isinstance(got, tuple) else got).asnumpy(), wanted.asnumpy(), atol=1e-12)


def test_gradient_primitives_that_take_shapes():
    g, image = Tensor([1.0, 2.0]), ops.ones((1, 1, 2, 2))
    assert G.StridedSliceGrad(end_mask=1)(g, (4,), (1,), (0,), (2,)).tolist() == [0, 1, 0, 2]
    assert G.SliceGrad()(g, ops.ones(3), (1,), (2,)).tolist() == [0, 1, 2]
    assert G.BiasAddGrad()(image).tolist() == [4]
    assert G.ResizeBilinearGrad()(image, image[..., :1, :1]).item() == 4
    assert G.Conv2DBackpropFilter(1, 1)(image, image * 3, (1, 1, 1, 1)).item() == 12
    assert G.ResizeNearestNeighborGrad()(image, (1, 1)).item() == 4
    assert G.MaxPoolGradWithArgmaxV2(2)(image.cumsum(3).cumsum(2), g[:1], None).ravel().tolist() == [0, 0, 0, 1]
    assert G.PadV3Grad()(ops.ones((1, 1, 4)), (1, 0)).ravel().tolist() == [1, 2, 1]
    assert G.DropoutGrad(0.5)(g, Tensor([0.0, 1.0])).tolist() == [0, 4]
    with pytest.raises(ValueError, match=r"\(3,\).*\(2,\)"):
        G.AbsGrad()(ops.ones(3), g)


def test_the_classes_behind_mint():
    x = Tensor([1.0, 3.0])
    assert auto_generate.AddExt()(x, x, 2).tolist() == [3, 9]
    assert auto_generate.SumExt()(auto_generate.StackExt(1)([x, x]), 1).tolist() == [2, 6]


def test_the_validator():
    validator, rel = _checkparam.Validator, _checkparam.Rel
    assert (validator.check_float_range(0.0, 0, 1, rel.INC_LEFT), _checkparam.twice(3)) == (0, (3, 3))
    assert validator.check_subclass("x", ms.int8, ms.dtype.number, "Op") is ms.int8
    for kind, words, check in (
        (ValueError, r"'p' must be in \(0, 1\)", lambda: validator.check_float_range(0.0, 0, 1, rel.INC_NEITHER, "p")),
        (TypeError, "of type int, but got True", lambda: validator.check_positive_int(True)),
        (ValueError, "greater than 0", lambda: validator.check_positive_int_sequence([1, 0])),
        (ValueError, "finite", lambda: validator.check_positive_float(float("inf"))),
        (ValueError, r"one of \['a'\]", lambda: validator.check_string("b", ["a"])),
        (TypeError, "'b'", lambda: validator.check_types_same_and_valid({"a": ms.int8, "b": ms.int16}, typing.Int, "")),
        (TypeError, "'n' must be of type int", lambda: _checkparam.args_type_check(n=int)(lambda n: n)("1")),
    ):
        with pytest.raises(kind, match=words):
            check()


def test_kinds_of_dtype_and_symbols():
    assert [isinstance(each, typing.Float) for each in (ms.float16, ms.bfloat16, 1.0)] == [True, False, False]
    assert (typing.Int(32), ms.dtype.QuantDtype.UINT8.value) == (ms.int32, 107)
    assert Tensor(shape=[ms.Symbol(divisor=2), 3], dtype=ms.float32).shape == (-1, 3)


def test_the_log_names_its_caller_and_can_warn_once(caplog):
    logger = log._get_logger()
    logger.addHandler(caplog.handler)
    try:
        warn = log._LogActionOnce(log, "key")(lambda: log.warning("%d left", 3))
        warn(), warn(), log.info("unseen")
    finally:
        logger.removeHandler(caplog.handler)
    assert {(each.levelno, each.getMessage(), each.pathname) for each in caplog.records} == {
        (logging.WARNING, "3 left", __file__)
    }
    assert (len(set(map(id, caplog.records))), log.get_level()) == (1, "2")


def test_memory_is_counted_and_given_back():
    runtime.reset_peak_memory_stats()
    before = runtime.memory_allocated()
    x = Tensor(np.ones(2**27, np.uint8))
    assert runtime.memory_stats()["total_allocated_memory"] - before > 2**26
    del x
    runtime.empty_cache()
    assert runtime.max_memory_allocated() - runtime.memory_allocated() >= 2**27
    assert runtime.memory_reserved() <= runtime.max_memory_reserved()


def test_streams_and_events():
    stream, start = runtime.Stream(), runtime.Event(enable_timing=True)
    with runtime.StreamCtx(stream):
        assert runtime.current_stream() is stream
        start.record()
    assert runtime.current_stream() is runtime.default_stream()
    assert start.elapsed_time(stream.record_event(runtime.Event(enable_timing=True))) > 0
    with pytest.raises(RuntimeError, match="enable_timing"):
        start.elapsed_time(runtime.Event())
