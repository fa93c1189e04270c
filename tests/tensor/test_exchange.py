"""DLPack, the buffer protocol, storages, and copies."""

import copy
import ctypes
import gc
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sorus as ms
from sorus import Parameter, Tensor, ops
from sorus.utils.dlpack import from_dlpack, to_dlpack

FORWARD_VIEWS = [
    lambda x: x,
    lambda x: x.T,
    lambda x: x[1],
    lambda x: x[1:, ::2],
    lambda x: x[1, 2, ...],
    lambda x: x.reshape(2, 6),
]


def grid():
    return np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.mark.parametrize("dtype", list("?bhilBHILefdFD"))
def test_every_dtype_crosses_both_ways(dtype):
    array = grid().astype(dtype)
    for result in (np.from_dlpack(Tensor(array)), from_dlpack(array).asnumpy(), np.asarray(memoryview(Tensor(array)))):
        assert_array_equal(result, array, strict=True)


def test_bfloat16_keeps_its_type():
    x = Tensor([1.5, -2], ms.bfloat16)
    y = Tensor.from_dlpack(x.to_dlpack())
    assert (y.dtype, y.tolist(), y.data_ptr()) == (ms.bfloat16, [1.5, -2], x.data_ptr())
    assert np.asarray(x).dtype.name == "bfloat16"


@pytest.mark.parametrize("view", FORWARD_VIEWS)
def test_an_exported_view_shares_memory(view):
    x, expected = Tensor(grid()), grid()
    theirs = np.from_dlpack(view(x), copy=False)
    theirs += 100
    view(expected)[...] += 100
    assert_array_equal(x.asnumpy(), expected)
    x.mul_(2)
    assert_array_equal(theirs, view(expected * 2))


@pytest.mark.parametrize("view", [*FORWARD_VIEWS, lambda x: x[::-1, ::-2]])
def test_an_imported_view_shares_memory(view):
    array, expected = grid(), grid()
    ours = from_dlpack(view(array))
    ours.add_(100)
    view(expected)[...] += 100
    assert_array_equal(array, expected)
    array *= 2
    assert_array_equal((ours + 0).asnumpy(), view(expected * 2))


@pytest.mark.parametrize("view", [lambda x: x[::-1], lambda x: x.T.reshape(-1)])
def test_a_view_without_forward_strides_is_copied_unless_that_is_forbidden(view):
    x = Tensor(grid())
    assert_array_equal(np.from_dlpack(view(x)), view(grid()))
    with pytest.raises(BufferError, match="without a copy"):
        np.from_dlpack(view(x), copy=False)


def test_a_copy_can_be_asked_for():
    x = Tensor(grid())
    np.from_dlpack(x, copy=True)[:] = 0
    assert_array_equal(x.asnumpy(), grid())


def test_an_export_never_reaches_a_tensor_that_only_had_the_same_values():
    x = Tensor(grid())
    weight = Parameter(x)
    np.from_dlpack(x[0])[:] = -1
    assert_array_equal(weight.asnumpy(), grid())


def test_read_only_and_misaligned_memory_is_copied():
    frozen = grid()
    frozen.flags.writeable = False
    shifted = np.zeros(49, np.uint8)[1:].view(np.float32).reshape(3, 4)
    shifted[:] = grid()
    for array in (frozen, shifted):
        assert_array_equal(from_dlpack(array.T).add_(1).asnumpy(), grid().T + 1)
        assert_array_equal(array, grid())


def test_memory_outlives_its_producer_and_may_be_empty():
    ours, theirs = from_dlpack(np.ones(10_000)), np.from_dlpack(ops.ones(10_000))
    gc.collect()
    assert (ours.sum().item(), theirs.sum()) == (10_000, 10_000)
    assert from_dlpack(np.zeros((0, 3))).shape == np.from_dlpack(ops.zeros((0, 3))).shape == (0, 3)


def test_graph_mode_exports_computed_values():
    assert ms.jit(lambda x: np.from_dlpack(x * 2).sum() + np.asarray(x + 1).sum())(Tensor([1.0, 2.0])) == 11


def test_bad_exchanges():
    capsule = to_dlpack(Tensor([1]))
    assert ms.from_dlpack(capsule).tolist() == [1]
    with pytest.raises(RuntimeError, match=r"For 'from_dlpack'.*used_dltensor"):
        from_dlpack(capsule)
    with pytest.raises(TypeError, match=r"For 'from_dlpack'.*capsule"):
        from_dlpack([1])
    with pytest.raises(TypeError, match=r"For 'to_dlpack'.*Tensor"):
        to_dlpack(grid())
    with pytest.raises(BufferError, match="stream"):
        Tensor([1]).__dlpack__(stream=1)
    with pytest.raises(BufferError, match="dl_device"):
        Tensor([1]).__dlpack__(dl_device=(2, 0))
    assert Tensor([1]).__dlpack_device__() == (1, 0)


def test_the_buffer_shares_memory():
    x = Tensor(grid())
    memoryview(x)[1, 1] = -5.0
    assert x[1, 1] == -5
    assert bytes(Tensor([1, 2], ms.uint8)) == b"\x01\x02"
    assert np.asarray(Tensor(["a", "b"])).tolist() == ["a", "b"]


def test_an_address_stays_through_writes():
    x = Tensor(grid())
    address = x.data_ptr()
    x.add_(1)
    assert (x.data_ptr(), x[1].data_ptr(), x[1, 2].storage_offset()) == (address, address + 16, 6)
    assert ctypes.c_float.from_address(address + 4).value == 2
    assert x.T.storage().data_ptr() == address != x.copy().data_ptr()


def test_a_storage_is_the_bytes_of_the_base():
    x = Tensor([[1, 2], [3, 4]], ms.int16)
    storage = x[1].untyped_storage()
    assert (storage.size(), storage.nbytes(), len(storage), storage.element_size()) == (8, 8, 8, 1)
    storage[0] = 9
    assert (x[0, 0].item(), storage[2], storage.tolist()) == (9, 2, [9, 0, 2, 0, 3, 0, 4, 0])
    storage.copy_(Tensor([7, 0], ms.int32).storage())
    assert x.tolist() == [[7, 0], [0, 0]]
    with pytest.raises(ValueError, match="8 bytes, but has 4"):
        storage.copy_(Tensor([1.0]).storage())
    with pytest.raises(NotImplementedError, match="'size' of 8, but got 0"):
        storage.resize_(0)


def test_set_makes_a_view():
    source, x = Tensor(grid()), Tensor([0.0])
    assert x.set_(source).shape == (3, 4)
    assert x.set_(source.storage()).shape == (12,)
    assert x.set_(source.storage(), 1, (2, 2)).tolist() == [[1, 2], [3, 4]]
    x.set_(source[1], 1, (2,), (2,)).fill_(-1)
    assert source[1].tolist() == [4, -1, 6, -1]
    assert x.set_().shape == (0,)
    with pytest.raises(TypeError, match="Float32, but got Int64"):
        x.set_(Tensor([1]))
    with pytest.raises(ValueError, match="outside the 12 elements"):
        x.set_(source, 11, (2,))


def test_replacing_the_contents():
    x = Tensor([1.5, 2.5])
    assert x.assign_value(Tensor([[1, 2, 3]])).tolist() == [[1, 2, 3]]
    assert (x.set_dtype(ms.float16), x.dtype) == (ms.float16, ms.float16)
    assert x.delete_().tolist() == [[0, 0, 0]]
    x[0, 1] = 4
    assert x.tolist() == [[0, 4, 0]]
    x.data = Tensor([7])
    assert x.tolist() == [7]


def test_a_parameter_with_replaced_contents_is_still_a_weight():
    weight, source = Parameter([1.0]), Tensor([2.0, 3.0])
    weight.data = source
    source.zero_()
    assert ms.grad(lambda: weight * weight, None, weight)().tolist() == [4, 6]
    assert ms.grad(lambda: weight * weight, None, weight.requires_grad_(False))().tolist() == [0, 0]


def test_there_is_one_device():
    x = Tensor([1.0])
    assert x.to_("CPU") is x
    assert x.move_to("CPU").tolist() == x.pin_memory().tolist() == [1]
    assert (x.is_pinned(), x.is_shared(), x.is_meta) == (False, False, False)
    with pytest.raises(ValueError, match="Ascend"):
        x.move_to("Ascend")


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("kind", [Tensor, Parameter])
def test_a_copy_has_no_hooks_and_its_own_address(kind, duplicate):
    x = kind([1.0, 2.0])
    x.register_hook(lambda gradient: gradient * 0)
    address = x.data_ptr()
    twin = duplicate(x)
    assert ms.grad(lambda x: x * x)(twin).tolist() == [2, 4]
    assert twin.data_ptr() != address
