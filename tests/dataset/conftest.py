import numpy as np
import pytest

import sorus.dataset as ds


@pytest.fixture(autouse=True)
def seeded():
    ds.config.set_seed(0)


@pytest.fixture(params=[(1, False), (3, False), (3, True)], ids=["thread", "threads", "processes"])
def workers(request):
    return dict(zip(("num_parallel_workers", "python_multiprocessing"), request.param, strict=True))


@pytest.fixture
def column():
    """One column of a dataset or an iterator, as a list."""

    def read(data, position=0):
        rows = data.create_tuple_iterator(output_numpy=True) if isinstance(data, ds.Dataset) else data
        return [np.asarray(row[position]).tolist() for row in rows]

    return read
