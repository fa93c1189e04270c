import copy
import gzip
import pickle
import struct

import numpy as np
import pytest
from tests.dataset.image_files import PIXELS, arrays, encoded, rows, write

import sorus.dataset as ds
from sorus.dataset import vision

RANDOM = np.random.default_rng(0)


def test_an_image_folder_as_people_keep_it(tmp_path):
    clutter = [".DS_Store", "cat/.DS_Store", "cat/._2.jpg", "cat/Thumbs.db", "猫 b/desktop.ini", "__MACOSX/a.jpg"]
    clutter += [".ipynb_checkpoints/a.jpg", "notes.txt"]
    root = write(tmp_path / "my 数据", ["猫 b/a b.png", "cat/2.jpg", "cat/10.JPG", *clutter])
    data = ds.ImageFolderDataset(root, shuffle=False)
    assert rows(copy.deepcopy(data)) == [["cat/10.JPG", 0], ["cat/2.jpg", 0], ["猫 b/a b.png", 1]]
    assert (len(data), data.num_classes(), data.get_class_indexing()) == (3, 2, {"cat": 0, "猫 b": 1})
    assert data.output_types() == [np.uint8, np.int32]
    assert rows(pickle.loads(pickle.dumps(data))) == rows(data)
    assert rows(ds.ImageFolderDataset(root, shuffle=False, extensions=[".jpg"])) == rows(data)[:2]
    assert rows(ds.ImageFolderDataset(str(root), class_indexing={"猫 b": -7})) == [["猫 b/a b.png", -7]]


def test_a_name_that_is_not_utf8(tmp_path):
    assert rows(ds.ImageFolderDataset(write(tmp_path, {"\udcc3\udca8\udcff/a.jpg": "x"}))) == [["x", 0]]


def test_decoding_and_decrypting(tmp_path):
    write(tmp_path, {"a/1.png": encoded()[::-1]})

    def decrypt(path):
        with open(path, "rb") as file:
            return file.read()[::-1]

    np.testing.assert_array_equal(arrays(ds.ImageFolderDataset(tmp_path, decode=True, decrypt=decrypt))[0][0], PIXELS)
    with pytest.raises(RuntimeError, match=r"not of type bytes.*1\.png"):
        arrays(ds.ImageFolderDataset(tmp_path, decrypt=str))


def test_a_sampler_sees_the_classes(tmp_path):
    write(tmp_path, ["a/1", "a/2", "a/3", "b/1", "b/2"])
    assert [label for _, label in rows(ds.ImageFolderDataset(tmp_path, sampler=ds.PKSampler(2)))] == [0, 0, 1, 1]


@pytest.mark.parametrize("content", [b"", b"<html>", encoded(kind="JPEG")[:200]], ids=["empty", "text", "cut"])
def test_a_damaged_image_is_named(tmp_path, content):
    write(tmp_path, {"a/good.png": encoded(), "a/bad.jpg": content})
    plain = ds.ImageFolderDataset(tmp_path)
    for data in (
        ds.ImageFolderDataset(tmp_path, decode=True),
        plain.map(vision.Decode()),
        plain.shuffle(2).map(vision.Decode(to_pil=True)),
    ):
        with pytest.raises(RuntimeError, match=r"bad\.jpg"):
            arrays(data)


def test_a_file_that_went_away_is_named(tmp_path):
    data = ds.ImageFolderDataset(write(tmp_path, ["a/1.jpg"]))
    assert len(data) == 1
    (tmp_path / "a/1.jpg").unlink()
    with pytest.raises(RuntimeError, match=r"1\.jpg.*No such file"):
        arrays(data)


def test_a_wrong_image_folder_says_what_was_expected(tmp_path):
    with pytest.raises(ValueError, match="nowhere"):
        ds.ImageFolderDataset(tmp_path / "nowhere")
    with pytest.raises(RuntimeError, match="a folder of images for each class, but it holds nothing"):
        len(ds.ImageFolderDataset(tmp_path))
    with pytest.raises(RuntimeError, match=r"for each class, but it holds 1\.jpg"):
        len(ds.ImageFolderDataset(write(tmp_path, ["1.jpg"])))
    with pytest.raises(RuntimeError, match=r"a folder of \.png files"):
        len(ds.ImageFolderDataset(write(tmp_path, ["a/1.jpg"]), extensions=[".png"]))
    with pytest.raises(RuntimeError, match=r"a/deeper' should be file.*one level too high"):
        len(ds.ImageFolderDataset(write(tmp_path, ["a/deeper/1.jpg"])))
    for wrong in ({"extensions": ".jpg"}, {"class_indexing": ["a"]}, {"decode": 1}, {"decrypt": 1}):
        with pytest.raises(TypeError, match=next(iter(wrong))):
            ds.ImageFolderDataset(tmp_path, **wrong)


def records(count, labels):
    return RANDOM.integers(0, 256, (count, labels + 3072), np.uint8)


def test_cifar_rows(tmp_path):
    ten, hundred = records(5, 1), records(3, 2)
    files = {"data_batch_1.bin": ten[:2], "data_batch_2.BIN": ten[2:4], "test_batch.bin": ten[4:]}
    write(tmp_path / "10", {name: part.tobytes() for name, part in files.items()} | {"batches.meta.txt": "cat"})
    write(tmp_path / "100", {"test.bin": hundred[:1].tobytes(), "train.bin": hundred[1:].tobytes()})
    for data, expected, labels in (
        (ds.Cifar10Dataset(tmp_path / "10", shuffle=False), ten, 1),
        (ds.Cifar10Dataset(tmp_path / "10", "train", shuffle=False), ten[:4], 1),
        (ds.Cifar10Dataset(tmp_path / "10", "test", shuffle=False), ten[4:], 1),
        (ds.Cifar100Dataset(tmp_path / "100", shuffle=False), hundred, 2),
    ):
        images, *classes = arrays(data.batch(9))[0]
        planes = expected[:, labels:].reshape(-1, 3, 32, 32)
        np.testing.assert_array_equal(images, np.moveaxis(planes, 1, 3), strict=True)
        np.testing.assert_array_equal(np.stack(classes, 1), expected[:, :labels].astype(np.uint32), strict=True)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"data_batch_1": pickle.dumps({"data": 1}, 2)}, "Python version.*cifar-10-binary.tar.gz"),
        ({"data_batch_1.bin": pickle.dumps({"data": 1}, 2)}, "data_batch_1.bin.*Python version"),
        ({"cifar-10-batches-py/data_batch_1": "x"}, "Python version"),
        ({"cifar-10-batches-bin/data_batch_1.bin": "x"}, "Give its folder 'cifar-10-batches-bin'"),
        ({"cifar-10-binary.tar.gz": "x"}, "unpacking cifar-10-binary.tar.gz"),
        ({"data_batch_1.bin": bytes(2 * 3073 - 1)}, "data_batch_1.bin.*records of 3073 bytes.*6145 bytes"),
        ({}, "must hold data_batch.*holds nothing"),
    ],
)
def test_a_wrong_cifar_download_is_named(tmp_path, files, words):
    with pytest.raises(RuntimeError, match=words):
        len(ds.Cifar10Dataset(write(tmp_path, files)))


def idx(array, code=0x800):
    return struct.pack(f">{array.ndim + 1}I", code + array.ndim, *array.shape) + array.tobytes()


def test_mnists_relatives(tmp_path):
    images, labels = RANDOM.integers(0, 256, (2, 28, 28), np.uint8), np.arange(300, 316).reshape(2, 8)
    write(tmp_path, {f"{stem}-images-idx3-ubyte": idx(images) for stem in ("emnist-letters-test", "xnist", "train")})
    write(tmp_path, {f"{stem}-labels-idx1-ubyte": idx(np.uint8([3, 4])) for stem in ("emnist-letters-test", "train")})
    write(tmp_path, {"xnist-labels-idx2-int.gz": gzip.compress(idx(labels.astype(">i4"), 0xC00))})
    for data, expected in (
        (ds.KMnistDataset(tmp_path, shuffle=False), [3, 4]),
        (ds.EMnistDataset(tmp_path, "letters", shuffle=False), [3, 4]),
        (ds.QMnistDataset(tmp_path, "nist", shuffle=False), [300, 308]),
        (ds.QMnistDataset(tmp_path, compat=False, shuffle=False), labels.tolist()),
    ):
        assert rows(data.batch(2)) == [[images[..., None].tolist(), expected]]


def test_decoding_in_the_source_equals_decoding_in_a_map(tmp_path):
    write(tmp_path, {"a/1.jpg": encoded(kind="JPEG"), "b/2.png": encoded()})
    crop, decoded = vision.Crop((1, 2), (2, 3)), ds.ImageFolderDataset(tmp_path, decode=True, shuffle=False)
    expected = [[image[1:3, 2:5].tolist(), label] for image, label in arrays(decoded)]
    assert rows(decoded.map(crop)) == rows(decoded.map(lambda image: crop(image), "image")) == expected
    assert rows(decoded.map(lambda label: label, "label").map(crop)) == expected


@pytest.mark.parametrize("decode", [False, True])
def test_damaged_images_can_be_skipped(tmp_path, decode):
    write(tmp_path, {"a/empty.png": b"", "a/text.png": "<html>", "b/good.png": encoded()})
    data = ds.ImageFolderDataset(tmp_path, decode=decode).map([vision.Decode()] * (not decode) + [vision.HWC2CHW()])
    ds.config.set_error_samples_mode(ds.config.ErrorSamplesMode.SKIP)
    try:
        assert [label for _, label in arrays(data)] == [1]
    finally:
        ds.config.set_error_samples_mode(ds.config.ErrorSamplesMode.RETURN)
