import os
import random
import signal
import threading
import time
import traceback

import numpy as np
import pytest

import sorus as ms
from sorus import _core, ops
from sorus.dataset import GeneratorDataset

PROCESSES = {"num_parallel_workers": 2, "python_multiprocessing": True}


class Calls:
    """An unpicklable source."""

    def __init__(self, function, size=20):
        self.function, self.size, self.lock = function, size, threading.Lock()

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return self.function(index)


def calling(function, size=20, **options):
    return GeneratorDataset(Calls(function, size), "x", **{"shuffle": False, **options})


def fails_at_seven(index):
    if index == 7:
        raise ValueError("the seventh is bad")
    return index


def test_order_survives_uneven_work(workers, column):
    def uneven(index):
        time.sleep(0.002 * (index % 3 == 0))
        return index

    assert column(calling(uneven, 60, **workers).map(uneven, **workers)) == list(range(60))


def test_large_rows(workers):
    for index, (row,) in enumerate(calling(lambda i: np.full((1024, 1024), i, np.float32), 6, **workers)):
        assert (row.asnumpy() == index).all()
    assert index == 5


def test_passes_that_are_cut_short_leave_nothing_behind(workers, column):
    assert column(calling(int, 10_000, **workers).take(3).repeat(20)) == [0, 1, 2] * 20


def test_ops_run_in_workers_and_stay_off_the_callers_tape(workers):
    def square(x):
        x = ms.Tensor(np.full((64, 64), x, np.float32))
        return ms.grad(lambda x: ops.matmul(x, x).sum())(x)[0, 0] / 128

    def total(weight):
        return sum(weight * x for (x,) in calling(square, 6, **workers).map(square, **workers))

    assert ms.grad(total)(ms.Tensor(1.0)).item() == 15


def test_each_process_and_epoch_has_seeds_of_its_own(column):
    data = calling(lambda _: np.array([np.random.rand(), random.random(), ops.rand(1).item()]), 8, **PROCESSES)
    iterator = data.create_tuple_iterator(output_numpy=True)
    first, second = column(iterator), column(iterator)
    assert len(np.unique([first, second])) == 2 * 8 * 3
    assert column(data) == first


def test_thread_locals_last(column):
    local = threading.local()

    def count(_):
        local.calls = getattr(local, "calls", 0) + 1
        return local.calls

    assert column(calling(count, 5000))[-1] == 5000


def test_a_source_may_read_another_dataset(workers, column):
    assert column(calling(lambda i: sum(column(calling(int, i + 1, **workers))), 4, **workers)) == [0, 1, 3, 6]


def test_a_row_arrives_while_the_source_waits_for_its_reader():
    seen = threading.Semaphore(0)

    def interactive():
        for index in range(3):
            yield index
            assert seen.acquire(timeout=10)

    assert [seen.release() for _ in GeneratorDataset(interactive, "x")] == [None] * 3


@pytest.mark.parametrize("place", ["the source", "map"])
def test_a_users_exception_opens_the_message(place, workers):
    data = calling(fails_at_seven, **workers) if place != "map" else calling(int).map(fails_at_seven, **workers)
    iterator, seen = iter(data), []
    with pytest.raises(RuntimeError) as caught:
        seen.extend(row[0].item() for row in iterator)
    line = fails_at_seven.__code__.co_firstlineno + 2
    assert str(caught.value) == (
        f"the seventh is bad (ValueError at {__file__}, line {line}, in fails_at_seven; row 7 of {place})"
    )
    assert type(caught.value.__cause__) is ValueError
    assert 'raise ValueError("the seventh is bad")' in "".join(traceback.format_exception(caught.value))
    assert seen == list(range(7))
    with pytest.raises(RuntimeError, match="ended with an error"):
        next(iterator)


def test_a_generator_that_failed_fails_again(column):
    data = GeneratorDataset((fails_at_seven(i) for i in range(9)), "x")
    for _ in range(2):
        with pytest.raises(RuntimeError, match=r"^the seventh is bad.*row 7 of the source"):
            column(data)


@pytest.mark.parametrize("exception", [StopIteration("odd"), SystemExit("odd"), ValueError("odd", lambda: 0)])
def test_unusual_exceptions(exception, workers, column):
    def raises(_):
        raise exception

    with pytest.raises(RuntimeError, match=f"odd.*{type(exception).__name__}"):
        column(calling(raises, **workers))


def test_mismatches_name_both_sides(workers, column):
    with pytest.raises(RuntimeError, match=r"1 column \(x\), but gave 2.*row 3"):
        column(calling(lambda i: (i, i) if i == 3 else i, **workers))
    with pytest.raises(RuntimeError, match=r"'x' holds Float64 of shape \(1,\) in row 4 and .* \(2,\) in row 5"):
        column(calling(lambda i: np.ones(1 + i // 5), **workers).batch(4))
    with pytest.raises(RuntimeError, match=r"Int64 of shape \(\) in row 0 and Float64 of shape \(\) in row 1"):
        column(calling(lambda i: 0.5 if i else 0, **workers).batch(4))
    with pytest.raises(RuntimeError, match=r"'x.k' must agree in shape, but got \(0,\) and \(1,\)"):
        column(calling(lambda i: {"k": np.ones(i)}, **workers).batch(2))


def test_a_dict_that_cannot_leave_its_process(column):
    with pytest.raises(RuntimeError, match=r"pickle.*between processes"):
        column(calling(lambda _: {"lock": threading.Lock()}, **PROCESSES))


@pytest.mark.parametrize(
    ("die", "words"),
    [(lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by signal 9"), (lambda: os._exit(4), "status 4")],
)
def test_a_dead_worker_is_an_error(die, words, column):
    with pytest.raises(RuntimeError, match=words):
        column(calling(lambda i: die() if i == 5 else i, **PROCESSES))


def test_a_dropped_iterator_frees_everything(workers):
    threads, files = _core.data_thread_count(), len(os.listdir("/dev/fd"))
    iterator = calling(lambda _: os.getpid(), 10**6, **workers).create_tuple_iterator()
    children = {next(iterator)[0].item() for _ in range(6)} - {os.getpid()}
    assert len(children) == (3 if workers["python_multiprocessing"] else 0)
    del iterator
    assert _core.data_thread_count() <= threads
    assert len(os.listdir("/dev/fd")) <= files
    for child in children:
        with pytest.raises(ProcessLookupError):
            os.kill(child, 0)


def test_a_fork_inherits_no_lock_from_another_pipeline(column):
    lock = threading.Lock()

    def locked(index):
        assert lock.acquire(timeout=5)
        time.sleep(0.005)
        lock.release()
        return index

    busy = iter(calling(locked, 1000))
    next(busy)
    assert column(calling(locked, 4, **PROCESSES)) == [0, 1, 2, 3]


def test_an_inherited_iterator_is_refused(column):
    outer = iter(calling(int, 10**6))
    next(outer)
    with pytest.raises(RuntimeError, match="belongs to the parent process"):
        column(calling(lambda _: next(outer), **PROCESSES))
