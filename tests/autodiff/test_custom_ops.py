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
