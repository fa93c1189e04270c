import numpy as np
import pytest

import sorus as ms
import sorus.dataset as ds


def pairs(count=5):
    return ds.NumpySlicesDataset((np.arange(count), np.ones((count, 2), np.float32)), ["a", "b"], shuffle=False)


@pytest.mark.parametrize(
    ("stages", "expected"),
    [
        (lambda d: d.batch(2), [[0, 1], [2, 3], [4]]),
        (lambda d: d.batch(2, drop_remainder=True), [[0, 1], [2, 3]]),
        (lambda d: d.repeat(2).batch(4), [[0, 1, 2, 3], [4, 0, 1, 2], [3, 4]]),
        (lambda d: d.batch(4).repeat(2), [[0, 1, 2, 3], [4]] * 2),
        (lambda d: d.skip(1).take(2), [1, 2]),
        (lambda d: d.take(), [0, 1, 2, 3, 4]),
        (lambda d: d.skip(9), []),
        (lambda d: d.repeat().take(7), [0, 1, 2, 3, 4, 0, 1]),
        (lambda d: d.batch(2).map(lambda a: a.sum()), [1, 5, 4]),
        (lambda d: d.apply(lambda d: d.take(1)), [0]),
    ],
)
def test_rows_and_size(stages, expected, column):
    data = stages(pairs())
    assert column(data) == expected
    assert data.get_dataset_size() == len(expected)


def test_getters():
    data = pairs().batch(2).repeat()
    assert (data.get_dataset_size(), data.get_batch_size(), data.get_repeat_count()) == (3, 2, -1)
    assert data.get_col_names() == ["a", "b"]
    assert data.output_shapes() == [[2], [2, 2]]
    assert data.output_types() == [np.int64, np.float32]
    assert (data.num_classes(), data.is_shuffled(), data.shuffle(2).is_shuffled()) == (None, False, True)


def test_shuffle_looks_no_further_than_its_buffer(column):
    order = column(pairs(200).shuffle(5))
    assert sorted(order) == list(range(200)) != order
    assert all(row < position + 5 for position, row in enumerate(order))


def test_a_seed_repeats_for_each_iterator_but_not_for_each_epoch(column):
    data = ds.NumpySlicesDataset(np.arange(50))
    ms.set_seed(3)
    iterator = data.create_tuple_iterator(output_numpy=True)
    first, second = column(iterator), column(iterator)
    assert column(data) == first != second
    twice = column(data.repeat(2))
    assert twice[:50] != twice[50:]
    ds.config.set_seed(4)
    assert (ds.config.get_seed(), column(data) == first) == (4, False)
    ms.set_seed(3)
    assert (ds.config.get_seed(), column(data)) == (3, first)


def test_without_a_seed_orders_differ_but_shards_agree(monkeypatch, column):
    monkeypatch.setattr(ds.config._settings, "seed", None)
    data = ds.NumpySlicesDataset(np.arange(50))
    assert column(data) != column(data)
    shards = [column(ds.NumpySlicesDataset(np.arange(50), num_shards=2, shard_id=i)) for i in (0, 1)]
    assert sorted(shards[0] + shards[1]) == list(range(50))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((lambda a: a + 1,), {"a": 1, "b": [1, 1]}),
        ((lambda b: b * 2, "b", "c"), {"a": 0, "c": [2, 2]}),
        ((lambda b: (b[0], "s"), "b", ["c", "d"]), {"c": 1, "d": "s", "a": 0}),
        ((lambda b, a: b + a, ["b", "a"], ["c"]), {"c": [1, 1]}),
        ((lambda b, a: (b, a), ["b", "a"], ["c", "d"]), {"d": 0, "c": [1, 1]}),
        ((lambda a: [a, a],), {"a": [0, 0], "b": [1, 1]}),
        (([lambda a: ({1, 2}, 3), lambda s, n: len(s) + n],), {"a": 5, "b": [1, 1]}),
    ],
)
def test_map_places_its_outputs(arguments, expected, workers):
    data = pairs().map(*arguments, **workers)
    row = next(data.create_dict_iterator(output_numpy=True))
    assert [(name, value.tolist()) for name, value in row.items()] == list(expected.items())
    assert data.get_col_names() == list(expected)


def test_iterators_give_lists_of_tensors_and_count_their_epochs():
    iterator = pairs().create_tuple_iterator(["b", "a"], num_epochs=2)
    row = next(iterator)
    assert type(row) is list
    assert [value.dtype for value in row] == [ms.float32, ms.int64]
    assert (len(list(iterator)), len(list(iterator))) == (4, 5)
    with pytest.raises(RuntimeError, match="num_epochs=2"):
        next(iterator)


def test_one_dataset_feeds_several_pipelines_at_once():
    data = pairs()
    both = zip(data, data.map(lambda a: -a), strict=True)
    assert [(left[0].item(), right[0].item()) for left, right in both] == [(i, -i) for i in range(5)]


def test_settings(monkeypatch, column):
    monkeypatch.setattr(ds.config, "_settings", ds.config._Settings())
    ds.config.set_prefetch_size(1)
    ds.config.set_num_parallel_workers(500)
    assert (ds.config.get_prefetch_size(), ds.config.get_num_parallel_workers()) == (1, 500)
    assert column(pairs(1000).map(lambda a: a)) == list(range(1000))


@pytest.mark.parametrize(
    ("make", "kind", "words"),
    [
        (lambda d: d.batch(0), ValueError, "batch_size"),
        (lambda d: d.batch(2.0), TypeError, "batch_size"),
        (lambda d: d.batch(2, per_batch_map=3), TypeError, "per_batch_map"),
        (lambda d: d.shuffle(1), ValueError, "buffer_size"),
        (lambda d: d.repeat(0), ValueError, "count"),
        (lambda d: d.take(0), ValueError, "count"),
        (lambda d: d.skip(-1), ValueError, "count"),
        (lambda d: d.map(3), ValueError, "callable"),
        (lambda d: d.map(ds.vision.HWC2CHW), ValueError, "instances"),
        (lambda d: list(d.map(abs, "z")), RuntimeError, r"no column 'z'.*\['a', 'b'\]"),
        (lambda d: list(d.map(abs, "a", "b")), RuntimeError, "'b' is already"),
        (lambda d: list(d.map(lambda a: (a, a))), RuntimeError, r"1 column \(a\), but gave 2.*row 0"),
        (lambda d: list(d.map(lambda a: None)), RuntimeError, "but got None.*row 0 of map"),
    ],
)
def test_bad_arguments(make, kind, words):
    with pytest.raises(kind, match=words):
        make(pairs())
