"""The printed forms, which are MindSpore's."""

import numpy as np
import pytest

import sorus as ms
from sorus import Tensor


def counted(*shape):
    return np.arange(np.prod(shape)).reshape(shape)


@pytest.mark.parametrize(
    ("data", "dtype", "text"),
    [
        (1.5, ms.float32, " 1.5"),
        (-2, ms.float32, " -2"),
        (1234567, ms.float32, " 1.23457e+06"),
        (0.1, ms.float16, " 0.0999756"),
        (True, ms.bool_, " True"),
        (2**60, ms.int64, f" {2**60}"),
        (1 + 2j, ms.complex128, " 1+2j"),
        ([], ms.float32, " "),
        (np.zeros((0, 3)), ms.float64, "\n"),
        ([1.5, -2, np.nan], ms.float32, " [ 1.50000000e+00, -2.00000000e+00,             nan]"),
        ([1.5, 2], ms.float16, " [ 1.5000e+00,  2.0000e+00]"),
        ([1.5, 2], ms.bfloat16, " [1.5,   2]"),
        ([1, -20, 300], ms.int64, " [  1, -20, 300]"),
        ([True, False], ms.bool_, " [ True, False]"),
        ([1, 10], ms.complex64, " [1+0j, 10+0j]"),
        (np.array(["ab", "c"]), ms.string, " ['ab', 'c']"),
        ([1] * 25, ms.int8, " [" + "1, " * 24 + "\n 1]"),
        ([False] * 13, ms.bool_, " [" + "False, " * 12 + "\n False]"),
        (counted(1001), ms.int32, " [   0,    1,    2 ...  998,  999, 1000]"),
        (counted(2, 2, 2), ms.int32, "\n[[[0, 1],\n  [2, 3]],\n [[4, 5],\n  [6, 7]]]"),
        ([[1, 1, 1, 1000, 1, 1, 1]], ms.int32, "\n[[1, 1, 1 ... 1, 1, 1]]"),
        (counted(7, 1), ms.int32, "\n[[0],\n [1],\n [2],\n ...\n [4],\n [5],\n [6]]"),
    ],
)
def test_repr(data, dtype, text):
    assert repr(Tensor(data, dtype)) == f"Tensor(shape={list(np.shape(data))}, dtype={dtype}, value={text})"


def test_a_placeholder_prints_no_values():
    hole = Tensor(shape=[None, 3], dtype=ms.float32)
    assert repr(hole) == str(hole) == "Tensor(shape=[-1, 3], dtype=Float32, value=\n)"


@pytest.mark.parametrize("array", [np.array(0.1, np.float32), counted(2, 3) / 4, counted(2000), np.array(["ab", "c"])])
def test_str_is_the_text_of_numpy(array):
    assert str(Tensor(array)) == f"{Tensor(array)}" == str(array)


def test_a_format_applies_to_the_one_element():
    assert f"{Tensor([0.126]):>6.2f} {Tensor(7):03d}" == "  0.13 007"
    with pytest.raises(ValueError, match=r"\(2,\)"):
        format(Tensor([1.0, 2.0]), ".2f")


def test_dtypes():
    assert (str(ms.float32), str(ms.uint8), str(ms.bfloat16)) == ("Float32", "UInt8", "BFloat16")
    assert (repr(ms.half), repr(ms.bool_)) == ("mindspore.float16", "mindspore.bool")
