"""Errors in users' code, dead workers and dropped iterators, for each stage that calls Python."""

import os
import signal
import time

import pytest

import sorus.dataset as ds
from sorus import _core


def numbers():
    return ds.GeneratorDataset(range(10000), "x", shuffle=False)


def with_callback(function):
    class Callback(ds.DSCallback):
        def ds_step_begin(self, context):
            function()

    return numbers().map(abs, callbacks=Callback())


STAGES = {
    "row 0 of filter": lambda f: numbers().filter(lambda x: f()),
    "batch 0 of per_batch_map": lambda f: numbers().batch(2, per_batch_map=lambda x, info: f()),
    "the 'batch_size' function": lambda f: numbers().batch(lambda info: f()),
    "row 0 of bucket_batch_by_length": lambda f: numbers().bucket_batch_by_length(["x"], [2], [1, 1], lambda x: f()),
    "row 0 of the 'batch_sampler'": lambda f: ds.GeneratorDataset(
        [0], "x", batch_sampler=[[0]] * 10000, collate_fn=lambda x: f()
    ),
    "a dataset callback": with_callback,
}


@pytest.mark.parametrize("place", STAGES)
def test_an_error_opens_with_the_users_message_and_line(column, place):
    def fail():
        raise KeyError("no such clip")

    with pytest.raises(RuntimeError, match=rf"^'no such clip' \(KeyError at .*, in fail; {place}\)") as caught:
        column(STAGES[place](fail).zip(numbers().rename("x", "y")))
    assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize("place", STAGES)
def test_a_dropped_iterator_frees_its_threads(place):
    before = _core.data_thread_count()
    data = STAGES[place](lambda: 1)
    iterator = iter((data + data).zip(numbers().rename("x", "y")))
    next(iterator)
    del iterator
    deadline = time.monotonic() + 5
    while _core.data_thread_count() > before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert _core.data_thread_count() <= before


def test_a_killed_batch_worker_is_an_error(column):
    def die(x, info):
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(RuntimeError, match=r"killed by signal 9.* while it had batch 0"):
        column(numbers().batch(2, num_parallel_workers=2, per_batch_map=die, python_multiprocessing=True))


def test_ctrl_c_interrupts_a_filter_that_keeps_nothing():
    interrupted = []

    def never(x):
        if not interrupted:
            interrupted.append(True)
            os.kill(os.getpid(), signal.SIGINT)
        return False

    with pytest.raises(KeyboardInterrupt):
        next(iter(numbers().repeat().filter(never)))


def test_an_iterator_outlives_a_stopped_pipeline_that_read_it():
    inner = ds.GeneratorDataset(lambda: (time.sleep(0.1) or i for i in range(9)), "x").create_tuple_iterator()
    ds.GeneratorDataset(lambda: (next(inner) for _ in range(3)), "x").output_shapes()
    assert [x.item() for (x,) in inner][-1] == 8
