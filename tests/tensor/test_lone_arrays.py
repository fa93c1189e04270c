"""`asnumpy` of one element converts to a number under every NumPy, and is otherwise an ordinary array."""

import pickle

import numpy as np
import pytest

import sorus.dataset as ds
from sorus import Tensor

pytestmark = pytest.mark.filterwarnings("ignore:Conversion of an array with ndim > 0")


def test_it_converts_to_numbers():
    array = Tensor([[2.5]]).asnumpy()
    assert (float(array), int(array), complex(array), float(abs(-array) + 1)) == (2.5, 2, 2.5, 3.5)
    with pytest.raises(TypeError):
        float(array.repeat(2))


def test_it_is_an_ordinary_array():
    tensor = Tensor([2.5])
    array = tensor.asnumpy()
    assert repr(array) == "array([2.5], dtype=float32)"
    assert type(array.mean()) is type(array.sum()) is type(array[0]) is np.float32
    assert type(array + np.ones(2)) is type(pickle.loads(pickle.dumps(array))) is np.ndarray
    array += 1
    assert tensor.tolist() == Tensor(array).tolist() == Tensor.from_numpy(array).tolist() == [3.5]
    rows = ds.GeneratorDataset([(array,)], "x").map(lambda x: Tensor(x).asnumpy())
    assert next(iter(rows))[0].tolist() == [3.5]
