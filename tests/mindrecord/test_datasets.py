import gc
import io
import os
import pickle

import numpy as np
import pytest
from PIL import Image

import sorus.dataset as ds
from sorus.mindrecord import FileReader


def order(files, **options):
    data = ds.MindDataset(files, ["label"], **options)
    found = [int(label) for (label,) in data.create_tuple_iterator(num_epochs=1, output_numpy=True)]
    assert len(found) == data.get_dataset_size()
    return found


def test_shuffle_levels(write):
    write("a", range(60), shards=6)
    ds.config.set_seed(3)
    rows = np.arange(60).reshape(6, 10)
    assert order("a0", shuffle=False) == sorted(order("a0")) == list(range(60)) != order("a0")
    files = np.reshape(order("a0", shuffle=ds.Shuffle.FILES), (6, 10))
    assert (np.sort(files, 0) == rows).all() and (np.diff(files) == 1).all() and (files != rows).any()
    within = np.reshape(order("a0", shuffle=ds.Shuffle.INFILE), (6, 10))
    assert (np.sort(within, 1) == rows).all() and (within != rows).any()


def test_samplers_and_shards(write):
    write("a", [10, 2, 10, 2, 10, 2, 1], shards=2)
    assert order("a0", sampler=ds.PKSampler(2)) == [1, 1, 10, 10, 2, 2]
    assert sorted(order("a0", num_samples=9, shuffle=ds.Shuffle.PARTIAL)) == [1, 2, 2, 2, 10, 10, 10]
    assert order("a0", sampler=ds.SequentialSampler(5)) == [2, 1]
    assert order("a0", shuffle=False, num_shards=3, shard_id=1) == [2, 10, 10]
    with pytest.raises(RuntimeError, match=r"'class_column'.*but got 'data'"):
        order("a0", sampler=ds.PKSampler(2, class_column="data"))


def test_draws_blocks_and_rows_by_index(write, monkeypatch):
    write("a", range(50), shards=2)
    ds.config.set_seed(1)
    assert len(set(order("a0", num_samples=50))) < 50
    data = ds.MindDataset("a0", ["label"], num_shards=5, shard_id=1)
    assert [int(data[at][0]) for at in range(10)] == order("a0", num_shards=5, shard_id=1)
    with pytest.raises(RuntimeError, match=r"\[0, 10\), but got 10"):
        data[10]
    monkeypatch.setenv("MS_DEV_MINDRECORD_SHARD_BY_BLOCK", "True")
    assert order("a0", shuffle=False, num_shards=8, shard_id=7) == [49, 0, 1, 2, 3, 4, 5]


def test_padding(write):
    write("a", range(5))
    padded = {"padded_sample": {"label": -1}, "num_shards": 4}
    shards = [order("a", **padded, num_padded=3, shard_id=at, shuffle=False) for at in range(4)]
    assert shards == [[0, 4], [1, -1], [2, -1], [3, -1]]
    with pytest.raises(RuntimeError, match="With 3 they would"):
        order("a", **padded, num_padded=2, shard_id=0)
    with pytest.raises(RuntimeError, match="'label' of the 'padded_sample' must fit"):
        order("a", padded_sample={"label": {}}, num_padded=1)
    with pytest.raises(ValueError, match=r"lacks \['label'\]"):
        order("a", padded_sample={"data": b""}, num_padded=1)


def test_columns_copies_and_rewritten_files(write):
    write("a", [1])
    with pytest.raises(RuntimeError, match=r"no column 'image'. Its columns are \['data', 'label'\]"):
        list(ds.MindDataset("a", ["image"]))
    data = ds.MindDataset("a", ["label", "data"])
    assert len(list(data)) == len(list(pickle.loads(pickle.dumps(data)))) == 1
    write("a", [5, 5], overwrite=True)
    assert [int(label) for label, _ in data] == [5, 5]


def test_a_dropped_iterator_closes_its_files(write):
    write("a", range(2000), shards=4)
    data = ds.MindDataset("a0")
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    next(iter(data))
    gc.collect()
    assert len(os.listdir("/proc/self/fd")) == before


def test_save():
    def rows():
        for at in range(3):
            yield np.ones((at, 2), np.uint16), at > 0, np.uint32(2**32 - 1), np.float16(0.5), "é" * at, b"a\0" * at

    ds.GeneratorDataset(rows, ["image/size", "b", "u", "h", "s", "raw"]).save("a")
    reader = FileReader("a")
    assert reader.schema()["image_size"] == {"type": "int32", "shape": [-1, 2]}
    assert [entry["type"] for entry in reader.schema().values()] == "int32 float32 int32 bytes string int64".split()
    expected = [
        {"image_size": np.ones((at, 2)), "b": int(at > 0), "u": 2**32 - 1, "h": 0.5, "s": "é" * at, "raw": b"a\0" * at}
        for at in range(3)
    ]
    np.testing.assert_equal(list(reader.get_next()), expected)
    ds.MindDataset("a", shuffle=False).save("b", 2)
    np.testing.assert_equal(list(FileReader("b0").get_next()), expected)


def test_saved_images_decode():
    encoded = io.BytesIO()
    Image.new("RGB", (3, 2), (9, 8, 7)).save(encoded, "PNG")
    ds.GeneratorDataset([(encoded.getvalue(),)], ["image"]).save("a")
    ((image,),) = ds.MindDataset("a").map(ds.vision.Decode()).create_tuple_iterator(num_epochs=1, output_numpy=True)
    assert image.tolist() == [[[9, 8, 7]] * 3] * 2


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([np.ones((1, 2)), np.ones((1, 3))], r"only the first axis.*row 1.*\(1, 3\)"),
        ([np.array(["a", "b"])], "one string"),
        ([np.uint64(2**63)], "row 0 cannot be written.*does not fit int64"),
        ([], "no rows"),
    ],
)
def test_a_failed_save_leaves_nothing(rows, cause):
    with pytest.raises(RuntimeError, match=cause):
        ds.GeneratorDataset(lambda: ((each,) for each in rows), ["x"]).save("a")
    assert os.listdir() == []


def test_obs_is_refused():
    with pytest.raises(NotImplementedError, match="OBSMindDataset"):
        ds.OBSMindDataset(["a"], "server", "ak", "sk", "path")
