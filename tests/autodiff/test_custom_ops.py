import copy

import numpy as np
import pytest

import sorus as ms
from sorus import Tensor, ops


def same(x):
    return x


def custom(kernels, name, **options):
    return ops.Custom(f"{kernels}:{name}", same, same, "aot", **options)


def test_a_kernel_reads_strided_inputs_in_row_major_order(kernels, mode):
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.testing.assert_array_equal(custom(kernels, "Cube")(Tensor(x).T).asnumpy(), x.T**3)


def test_several_outputs(kernels):
    op = ops.Custom(f"{kernels}:FirstAndCount", ([], [1]), (ms.float32, ms.int64), "aot")
    first, count = op(Tensor([4.0, 5.0, 6.0]))
    assert (first.tolist(), count.tolist()) == (4, [3])


def test_a_write_through_a_view_reaches_its_base_and_no_copy(kernels, mode):
    x = ops.zeros((2, 3))
    weight = ms.Parameter(x)
    custom(kernels, "AddPositionInPlace")(x.T[1:])
    assert x.tolist() == [[0, 0, 2], [0, 1, 3]]
    assert not weight.asnumpy().any()


def test_a_write_does_not_disturb_a_gradient(kernels):
    constant = Tensor([3.0, 3.0])

    def forward(x):
        y = x * constant
        custom(kernels, "AddPositionInPlace")(constant)
        return y

    assert ms.grad(forward)(ops.ones(2)).tolist() == [3, 3]
    assert constant.tolist() == [3, 4]


def test_bprop_gives_gradients_of_any_order(kernels, mode):
    cube = custom(kernels, "Cube", bprop=lambda x, out, dout: (3 * x * x * dout,))
    assert ms.grad(cube)(Tensor([2.0])).tolist() == [12]
    assert ms.grad(ms.grad(cube))(Tensor([5.0])).tolist() == [30]


def test_a_gradient_without_bprop_is_an_error_not_a_zero(kernels):
    with pytest.raises(RuntimeError, match=r"Cube.*bprop"):
        ms.grad(custom(kernels, "Cube"))(Tensor([2.0]))


def test_faults_name_their_cause(kernels, tmp_path):
    x = Tensor([1.0])
    with pytest.raises(RuntimeError, match=r"absent\.so"):
        custom(tmp_path / "absent.so", "Cube")(x)
    with pytest.raises(RuntimeError, match="no function 'Square'"):
        custom(kernels, "Square")(x)
    with pytest.raises(RuntimeError, match=r"For 'Custom'.*error code 3"):
        custom(kernels, "Cube")(x.astype(ms.float64))
    with pytest.raises(NotImplementedError, match="func_type"):
        ops.Custom("a.so:F", same, same, "akg")


def test_declared_dtypes_are_checked(kernels):
    floats = [ops.DataType.F32_Default] * 2
    info = ops.CustomRegOp().input(0, "x").output(0, "y").dtype_format(*floats).get_op_info()
    with pytest.raises(TypeError, match=r"float32.*Int8"):
        custom(kernels, "AddPositionInPlace", reg_info=info)(Tensor([1], ms.int8))


READER = """
#include "custom_aot_extra.h"
#include "step.h"
static int starts = 0;
extern "C" int ReadInit(int*, int64_t**, const char**, AotExtra* extra) { return ++starts, extra->HasAttr("fail"); }
extern "C" int ReadInferType(std::vector<int> ids, AotExtra*) { return ids[0] + 1; }
extern "C" int Read(int count, void** data, int*, int64_t**, const char**, void*, AotExtra* extra) {
  auto* out = static_cast<double*>(data[count - 1]);
  out[0] = extra->Attr<int64_t>("n") + STEP;
  out[1] = extra->Attr<std::string>("text").size() + extra->Attr<bool>("flag");
  out[2] = extra->Attr<std::vector<std::vector<float>>>("rows")[1][1];
  out[3] = starts;
  return 0;
}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (path := tmp_path / 'a "b"; $(c)').mkdir()
    return path


def test_a_source_is_built_once_for_each_content_and_reads_its_attributes(folder):
    def reader():
        op = ops.Custom(f"{folder}/read.cc:Read", [4], None, "aot")
        for name, value in {"n": 2**40, "text": "abc", "flag": True, "rows": [[1], [2, 0.5]]}.items():
            op.add_prim_attr(name, value)
        return op

    (folder / "read.cc").write_text(READER)
    (folder / "step.h").write_text("#define STEP 1")
    (folder / "custom_aot_extra.h").write_text("#error another framework's header")
    op, x = reader(), Tensor([1.0])
    assert [op(given).tolist() for given in (x, x, x[0])] == [[2**40 + 1, 4, 0.5, starts] for starts in (1, 1, 2)]
    assert copy.deepcopy(op)(x).dtype is ms.float64
    assert len(list((folder.parent / "sorus/kernels").iterdir())) == 1
    with pytest.raises(TypeError, match="'n' as a single int"):
        op.add_prim_attr("n", 1.5)(x)
    with pytest.raises(ValueError, match="'n', which the op does not have"):
        op.del_prim_attr("n")(x)
    with pytest.raises(RuntimeError, match=r"ReadInit.*error code 1"):
        op.add_prim_attr("fail", True)(x)
    (folder / "step.h").write_text("#define STEP 2")
    assert reader()(x)[0].item() == 2**40 + 2


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        (None, FileNotFoundError, "does not exist"),
        ("\nnonsense", RuntimeError, r"does not compile:\n.*f\.cc:2"),
        ('#include "ms_extension/api.h"', NotImplementedError, "ms_extension/api.h"),
        ('extern "C" { int F() { return 0; } int FInit() { return 0; } }', RuntimeError, "Sorus's custom_aot_extra.h"),
        ('extern "C" int F() { return 0; }', ValueError, "out_shape.*FInferShape"),
    ],
)
def test_faults_of_a_source(folder, source, kind, words):
    if source:
        (folder / "f.cc").write_text(source)
    with pytest.raises(kind, match=words):
        ops.Custom(f"{folder}/f.cc:F", func_type="aot")(Tensor(1.0))


def test_a_missing_compiler_and_other_hardware_are_named(folder, monkeypatch):
    monkeypatch.setenv("CXX", str(folder.parent / "absent"))
    with pytest.raises(RuntimeError, match="absent' was not found"):
        ops.CustomOpBuilder("f", "f.cc").build()
    with pytest.raises(NotImplementedError, match="Ascend"):
        ops.CustomOpBuilder("f", "f.cc", backend="Ascend")


def test_python_kernels(mode):
    def bump(x, step):
        x += step
        return x.sum(), x.shape

    x = Tensor([1.0, 2.0])
    total, shape = ms.jit(lambda: ops.Custom(bump, ([], [-1]), (ms.int32, ms.int64))(x, 2))()
    assert (x.tolist(), total.item(), total.dtype, shape.tolist()) == ([3, 4], 7, ms.int32, [2])
    assert ops.Custom(lambda array: array.fill(1), (), ())(x).shape == (1,)
    assert x.tolist() == [1, 1]
    with pytest.raises(ValueError, match=r"declared as \(3,\), but 'same' gave \(2,\)"):
        ops.Custom(same, [3], ms.float32)(x)
    with pytest.raises(TypeError, match="in_types"):
        ops.PyFunc(same, [ms.int32], [(2,)], [ms.int32], [(2,)])(x)


def test_a_kernel_of_loops_with_an_older_description():
    info = ops.CpuRegOp("Roots").input(0, "x").output(0, "y").dtype_format(*[ops.DataType.F32_Default] * 2)

    @ops.op_info_register(info.get_op_info())
    @ops.kernel
    def roots(x):
        y = output_tensor(x.shape, x.dtype)  # noqa: F821
        for place in grid(x.shape):  # noqa: F821
            y[place] = sqrt(x[place])  # noqa: F821
        return y

    assert ops.Custom(roots)(Tensor([[4.0, 9.0]])).tolist() == [[2, 3]]
    with pytest.raises(TypeError, match="float32"):
        ops.Custom(roots)(Tensor([4]))
