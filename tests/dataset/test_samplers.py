import itertools
import threading
from collections import Counter

import numpy as np
import pytest

import sorus.dataset as ds
from sorus.dataset import (
    DistributedSampler,
    PKSampler,
    RandomSampler,
    SequentialSampler,
    Shuffle,
    SubsetRandomSampler,
    SubsetSampler,
    WeightedRandomSampler,
)

TEN = list(range(10))


class Rows(ds.MappableDataset):
    """A reader of the numbers below `size`."""

    def __init__(self, sampler=None, size=10, num_samples=None, shuffle=None, num_shards=None, shard_id=None):
        super().__init__(["x"], 1, num_samples, shuffle, sampler, num_shards, shard_id)
        self.rows = ds.NumpySlicesDataset(np.arange(size))

    def _reader(self):
        return self.rows._reader()

    def _row_labels(self):
        return [2, 2, 2, 2, 0, 0, 0, 0, 0, 7]


class Files(Rows):
    def _file_sizes(self):
        return [3, 3, 4]


class Backwards(ds.Sampler):
    def __iter__(self):
        return reversed(range(self.dataset_size))


def chain(*samplers):
    for parent, child in itertools.pairwise(samplers):
        parent.add_child(child)
    return samplers[0]


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        (SequentialSampler(7), [7, 8, 9]),
        (SequentialSampler(2, 2), [2, 3]),
        (SequentialSampler(8, 100), [8, 9]),
        (SubsetSampler([4, 4, 1]), [4, 4, 1]),
        (SubsetSampler(range(5), 2), [0, 1]),
        (3, [3]),
        (DistributedSampler(3, 2, False), [2, 5, 8, 1]),
        (DistributedSampler(3, 2, False, 2), [2, 5]),
        (DistributedSampler(12, 11, False), [1]),
        (DistributedSampler(3, 1, False, offset=1), [0, 3, 6, 9]),
        (DistributedSampler(3, 0, False, offset=1), [2, 5, 8]),
        (WeightedRandomSampler([0, 0, 5], 3), [2, 2, 2]),
        (Backwards(3), [9, 8, 7]),
        (type("Short", (Backwards,), {"__len__": lambda _: 2})(), [9, 8]),
        (chain(DistributedSampler(2, 1, False), SequentialSampler(5)), [6, 8, 5]),
        (chain(Backwards(), SubsetSampler([0, 2]), SequentialSampler(5)), [7, 5]),
        (chain(SequentialSampler(8), Backwards()), [1, 0]),
    ],
)
def test_fixed_orders(sampler, expected, column):
    data = Rows(sampler)
    assert len(data) == len(expected)
    assert column(data.repeat(2)) == expected * 2


@pytest.mark.parametrize(
    "sampler", [RandomSampler(), SubsetRandomSampler(TEN), WeightedRandomSampler([1] * 10, 0, False)]
)
def test_permutations_change_with_each_pass_and_repeat_with_the_seed(sampler, column):
    data = Rows(sampler).repeat(2)
    rows = column(data)
    assert sorted(rows[:10]) == sorted(rows[10:]) == TEN
    assert rows[:10] != rows[10:]
    assert column(data) == rows
    assert data.is_shuffled()


def test_draws_follow_the_weights(column):
    counts = Counter(column(Rows(WeightedRandomSampler([1, 0, 3]), 4000)))
    assert set(counts) == {0, 2}
    assert 900 < counts[0] < 1100
    firsts = Counter(column(Rows(WeightedRandomSampler([1, 0, 3], 1, False)).repeat(1000)))
    assert 200 < firsts[0] < 300
    assert 550 < len(set(column(Rows(RandomSampler(True), 1000)))) < 700


def test_a_long_source_is_shuffled_without_a_table(column):
    rows = column(ds.GeneratorDataset(range(2**62), "x").take(100))
    assert len(set(rows)) == 100
    assert 0.4 < np.mean(np.array(rows) / 2**62) < 0.6
    size = 2**20 + 3
    order = np.array(column(Rows(size=size).batch(size))[0])
    np.testing.assert_array_equal(np.sort(order), np.arange(size))
    assert abs(np.corrcoef(order[1:], order[:-1])[0, 1]) < 0.01


def test_shards_agree_without_a_seed(column, monkeypatch):
    monkeypatch.setattr(ds.config, "_chosen_seed", lambda: None)
    shards = [column(Rows(chain(DistributedSampler(2, shard), RandomSampler()))) for shard in (0, 1)]
    assert sorted(shards[0] + shards[1]) == TEN


def test_pk_takes_rows_of_each_class(column):
    rows = column(Rows(PKSampler(2)))
    assert len(set(rows[:2]) & {4, 5, 6, 7, 8}) == len(set(rows[2:4]) & {0, 1, 2, 3}) == 2
    assert rows[4:] == [9, 9]
    assert {column(Rows(PKSampler(1, shuffle=True)).repeat(30).batch(3))[i].index(9) for i in range(30)} == {0, 1, 2}


def test_shuffle_levels(column):
    files = [[0, 1, 2], [3, 4, 5], [6, 7, 8, 9]]
    orders = {tuple(order) for order in column(Files(shuffle=Shuffle.FILES).batch(10).repeat(60))}
    assert orders == {tuple(itertools.chain(*order)) for order in itertools.permutations(files)}
    rows = column(Files(RandomSampler(shuffle=Shuffle.INFILE)))
    assert rows != TEN
    assert [sorted(rows[:3]), sorted(rows[3:6]), sorted(rows[6:])] == files
    assert sorted(column(Files(shuffle=Shuffle.PARTIAL))) == TEN
    assert [len(kind(RandomSampler(True, 15))) for kind in (Rows, Files)] == [10, 15]


def test_each_iterator_has_its_own_copy_of_a_users_sampler(column):
    class Counting(ds.Sampler):
        def __init__(self):
            self.passes = 0

        def __iter__(self):
            yield self.passes

        def reset(self):
            self.passes += 1

    sampler = Counting()
    data = Rows(sampler).repeat(3)
    assert len(data) == 3
    assert column(data) == column(data) == [0, 1, 2]
    sampler.lock = threading.Lock()
    assert column(data) == [0, 1, 2]


def test_adding_and_replacing_samplers(column):
    data = Rows(SequentialSampler(4))
    assert len(data) == 6
    data.add_sampler(DistributedSampler(2, 1, False))
    assert (len(data), column(data), data.is_sharded()) == (3, [5, 7, 9], True)
    data.use_sampler(SubsetSampler([0]))
    assert (len(data), column(data), data.is_sharded()) == (1, [4], False)


@pytest.mark.parametrize("randomize", [False, True])
def test_parts_of_a_shuffled_source_keep_their_rows_and_can_be_sharded(randomize, column):
    train, test = Rows().split([8, 2], randomize)
    rows = column(train.repeat(2))
    assert rows[:8] != rows[8:]
    assert sorted(rows[:8] + column(test)) == sorted(rows[8:] + column(test)) == TEN
    shards = []
    for shard in (0, 1):
        train.use_sampler(DistributedSampler(2, shard))
        shards += column(train)
    assert sorted(shards) == sorted(rows[:8])


def joined():
    first = Rows(size=4, shuffle=False).map(lambda x: x + 0)
    return first + ds.GeneratorDataset(lambda: iter(range(4, 8)), "x") + Rows([8, 9])


def test_a_concatenation_is_dealt_to_shards(column):
    data = joined()
    for shard in range(3):
        data.use_sampler(DistributedSampler(3, shard, False))
        assert column(data) == TEN[shard::3]
        assert len(data) == len(TEN[shard::3])


def test_a_concatenation_is_mingled(column):
    data = joined()
    data.use_sampler(RandomSampler())
    orders = column(data.batch(10).repeat(60))
    assert all(sorted(order) == TEN for order in orders)
    assert {order[0] for order in orders} == {0, 4, 8}
    assert all([row for row in order if row < 4] == [0, 1, 2, 3] for order in orders)


@pytest.mark.parametrize(
    ("make", "kind", "words"),
    [
        (lambda: Rows(RandomSampler(), shuffle=False), RuntimeError, "sampler and shuffle"),
        (lambda: Rows(RandomSampler(), num_samples=2), RuntimeError, "sampler and num_samples"),
        (lambda: Rows([1], num_shards=2, shard_id=0), RuntimeError, "sampler and sharding"),
        (lambda: Rows(num_shards=2), RuntimeError, "requires shard_id"),
        (lambda: Rows(shard_id=0), RuntimeError, "num_shards is not"),
        (lambda: Rows(shuffle=Shuffle.FILES), TypeError, "'shuffle'"),
        (lambda: Rows("a"), TypeError, "Unsupported sampler"),
        (lambda: Rows([1.5]), TypeError, "must be int.*1.5"),
        (lambda: Rows([3, -1]), RuntimeError, "index -1, but the source has 10 rows"),
        (lambda: Rows(iter([10])), RuntimeError, "index 10, but the source has 10 rows"),
        (lambda: Rows(iter([[1]])), RuntimeError, r"whole numbers, but gave \[1\]"),
        (lambda: Rows(ds.Sampler()), RuntimeError, "must define __iter__"),
        (lambda: Rows(SequentialSampler(10)), RuntimeError, "less than the 10 rows, but got 10"),
        (lambda: Rows(RandomSampler(shuffle=Shuffle.FILES)), RuntimeError, "Shuffle.FILES"),
        (lambda: Rows(DistributedSampler(2, 2)), RuntimeError, r"\[0, 2\), but got 2"),
        (lambda: Rows(DistributedSampler(2, 0, offset=3)), RuntimeError, "offset"),
        (lambda: Rows(WeightedRandomSampler([0, 0])), RuntimeError, "all zero"),
        (lambda: Rows(WeightedRandomSampler([1, np.nan])), RuntimeError, "finite"),
        (lambda: Rows(WeightedRandomSampler([1] * 11)), RuntimeError, "11 weights, but only 10 rows"),
        (lambda: Rows(WeightedRandomSampler([1], 2, False)), RuntimeError, "without replacement"),
        (lambda: WeightedRandomSampler(["a"]), TypeError, "must be number"),
        (lambda: RandomSampler(num_samples=-1), ValueError, "num_samples.*-1"),
        (lambda: PKSampler(2, 2), NotImplementedError, "num_class"),
        (lambda: ds.GeneratorDataset(TEN, "x", sampler=PKSampler(1)), ValueError, "PKSampler"),
        (lambda: chain(*[RandomSampler()] * 2), RuntimeError, "own descendant"),
        (lambda: Rows().use_sampler([1]), TypeError, "not an instance of a sampler"),
        (lambda: joined().use_sampler(SequentialSampler()), TypeError, "DistributedSampler or"),
        (lambda: joined().use_sampler(DistributedSampler(2, 0)), ValueError, "must be False"),
    ],
)
def test_bad_samplers(make, kind, words):
    with pytest.raises(kind, match=words):
        next(iter(make()))
