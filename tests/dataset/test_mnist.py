import copy
import gzip
import struct

import numpy as np
import pytest

from sorus.dataset import FashionMnistDataset, MnistDataset, vision

IMAGES = np.random.default_rng(0).integers(0, 256, (7, 28, 28), np.uint8)
LABELS = np.uint8([5, 0, 4, 1, 9, 2, 3])


def idx(array):
    return struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


def write(folder, joint="-", ending="", pack=bytes):
    folder.mkdir(exist_ok=True)
    for split, rows in (("t10k", slice(0, 2)), ("train", slice(2, 7))):
        (folder / f"{split}-images{joint}idx3-ubyte{ending}").write_bytes(pack(idx(IMAGES[rows])))
        (folder / f"{split}-labels{joint}idx1-ubyte{ending}").write_bytes(pack(idx(LABELS[rows])))
    return folder


@pytest.mark.parametrize("kind", [MnistDataset, FashionMnistDataset])
@pytest.mark.parametrize(
    "form", [{}, {"joint": "."}, {"ending": ".gz", "pack": gzip.compress}, {"pack": gzip.compress}]
)
def test_files_as_people_keep_them(tmp_path, kind, form):
    folder = write(tmp_path / "my 数据", **form)
    for usage, rows in ((None, slice(0, 7)), ("test", slice(0, 2)), ("train", slice(2, 7))):
        data = kind(folder, usage, shuffle=False)
        assert len(data) == len(LABELS[rows])
        batch = next(copy.deepcopy(data).batch(7).create_dict_iterator(output_numpy=True))
        np.testing.assert_array_equal(batch["image"], IMAGES[rows, ..., None], strict=True)
        np.testing.assert_array_equal(batch["label"], LABELS[rows].astype(np.uint32), strict=True)


def test_shuffling_keeps_images_with_their_labels(tmp_path):
    rows = {label.item(): image.asnumpy()[..., 0] for image, label in MnistDataset(str(write(tmp_path)))}
    assert list(rows) != LABELS.tolist()
    np.testing.assert_array_equal([rows[label] for label in LABELS], IMAGES)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "has 0 bytes"),
        (idx(IMAGES[2:])[:-10], r"shape \(5, 28, 28\).*3910 bytes"),
        (struct.pack(">4I", 0x803, 2**32 - 1, 2**32 - 1, 2**32 - 1), r"shape \(4294967295, .* 0 bytes"),
        (b"<html>Not found</html>", "opens with 2051"),
        (idx(IMAGES), "holds 7 images, but .*labels-idx1-ubyte' holds 5 labels"),
        (gzip.compress(idx(IMAGES[2:]))[:-100], "damaged"),
    ],
    ids=["empty", "truncated", "huge", "foreign", "mismatched", "truncated gzip"],
)
def test_a_damaged_file_is_named(tmp_path, content, words):
    (write(tmp_path) / "train-images-idx3-ubyte").write_bytes(content)
    with pytest.raises(RuntimeError, match=f"train-images-idx3-ubyte.*{words}"):
        list(MnistDataset(tmp_path, "train"))


def test_a_wrong_folder_says_what_was_expected(tmp_path):
    with pytest.raises(ValueError, match="nowhere"):
        MnistDataset(tmp_path / "nowhere")
    with pytest.raises(ValueError, match="usage"):
        MnistDataset(tmp_path, "valid")
    folder = write(tmp_path / "raw")
    with pytest.raises(RuntimeError, match=r"must hold train-images-idx3-ubyte.*but it holds raw"):
        len(MnistDataset(tmp_path, "train"))
    (folder / "train-labels-idx1-ubyte").unlink()
    with pytest.raises(RuntimeError, match="must hold train-labels-idx1-ubyte"):
        len(MnistDataset(folder))


def test_a_large_file_is_read_from_disk_with_the_same_rows(tmp_path, monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 256, (14, 28, 28), np.uint8)
    for stem, part in (("t10k", pixels[:2]), ("train", pixels[2:])):
        for name, header, body in (
            ("images-idx3", [2051, len(part), 28, 28], part),
            ("labels-idx1", [2049, len(part)], part[:, 0, 0]),
        ):
            (tmp_path / f"{stem}-{name}-ubyte").write_bytes(np.array(header, ">u4").tobytes() + body.tobytes())
    monkeypatch.setattr("sorus.dataset.engine._image_arrays._MOST_BYTES_HELD", 5000)
    data = MnistDataset(tmp_path, shuffle=False)
    scaled = data.map([vision.Rescale(0.5, 1), vision.Normalize([1], [2])]).batch(14)
    images, labels = next(iter(scaled))
    np.testing.assert_array_equal(images.asnumpy()[..., 0], pixels / 4)
    assert labels.tolist() == pixels[:, 0, 0].tolist()

    (tmp_path / "train-images-idx3-ubyte").write_bytes(b"")
    with pytest.raises(RuntimeError, match="train-images"):
        list(data)
