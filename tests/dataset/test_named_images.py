"""Each named dataset on a tiny copy of its layout. A file holds its own name, so a row shows where it came from."""

import json

import numpy as np
import pytest
from scipy import io, sparse
from tests.dataset.image_files import arrays, encoded, rows, write

import sorus.dataset as ds

KITTI = "data_object_image_2/training/image_2/0.png"
CITY, TOWN = "leftImg8bit/train/a/a_1_leftImg8bit.png", "gtFine/train/a/a_1_gtFine_"
LFW = {"lfw-names.txt": "Al 2\nBo 1", "pairs.txt": "1 1\nAl 1 2\nAl 2 Bo 1", "people.txt": "1\n1\nBo 1"}
FACES = AL_1, AL_2, BO_1 = [f"lfw_funneled/{name[:2]}/{name}.jpg" for name in ("Al_0001", "Al_0002", "Bo_0001")]
CELEBA = {"list_attr_celeba.txt": "2\nA B\n1.jpg -1  1\n2.png 1 -1\n", "list_eval_partition.txt": "1.jpg 0\n2.png 2"}
WIDER = {"wider_face_split/wider_face_val_bbx_gt.txt": "a.jpg\n0\n" + "0 " * 10 + "\nb.jpg\n1\n1 2 3 4 5 6 7 8 9 10"}
SBU = {"SBU_captioned_photo_dataset_urls.txt": "x/1.jpg\nx/2.jpg\n", "SBU_captioned_photo_dataset_captions.txt": "a\nb"}

# The dataset, its arguments, its image files, its text files, and the rows.
LAYOUTS = [
    ("Caltech101", {}, ["101_ObjectCategories/BACKGROUND_Google/1.jpg", a := "101_ObjectCategories/ant/1.jpg"],
     {}, [[a, 0]]),
    ("Caltech256", {}, ["a/1.JPG", "a/RENAME2", "b/1.jpg"], {}, [["a/1.JPG", 0], ["b/1.jpg", 1]]),
    ("CelebA", {}, ["1.jpg", "2.png"], CELEBA, [["1.jpg", [0, 1]], ["2.png", [1, 0]]]),
    ("CelebA", {"usage": "test"}, ["2.png"], CELEBA, [["2.png", [1, 0]]]),
    ("CelebA", {"extensions": [".jpg"]}, ["1.jpg"], CELEBA, [["1.jpg", [0, 1]]]),
    ("Cityscapes", {"task": "semantic"}, [CITY, a := TOWN + "labelIds.png"], {}, [[CITY, a]]),
    ("Cityscapes", {"task": "polygon"}, [CITY], {TOWN + "polygons.json": '{"b": 1,\n"a": 2}'},
     [[CITY, '{"a":2,"b":1}']]),
    ("DIV2K", {}, a := ["DIV2K_train_HR/1.png", "DIV2K_train_LR_bicubic/X2/1x2.png"], {}, [a]),
    ("DIV2K", {"downgrade": "wild", "scale": 4}, a := ["DIV2K_train_HR/1.png", "DIV2K_train_LR_wild/1x4w1.png"],
     {}, [a]),
    ("Food101", {"usage": "test"}, ["images/饺子/1.jpg"], {"meta/test.txt": "饺子/1\n"},
     [["images/饺子/1.jpg", "饺子"]]),
    ("KITTI", {}, [KITTI], {"data_object_label_2/training/label_2/0.txt": "Car 1 2 3 4 5 6 7 8 9 10 11 12 13 14"},
     [[KITTI, [[0]], [[1]], [[2]], [[3]], [[4, 5, 6, 7]], [[8, 9, 10]], [[11, 12, 13]], [[14]]]]),
    ("LFW", {"usage": "10fold"}, FACES, LFW, [[BO_1, 1]]),
    ("LFW", {"usage": "10fold", "task": "pairs"}, FACES, LFW, [[AL_1, AL_2, 1], [AL_2, BO_1, 0]]),
    ("LSUN", {}, a := ["bridge_train/1", "bridge_val/1", "tower_val/1"], {}, [[a[0], 0], [a[1], 0], [a[2], 1]]),
    ("Omniglot", {}, a := ["images_background/a/c1/1", "images_background/b/c1/1"], {}, [[a[0], 0], [a[1], 1]]),
    ("Places365", {"usage": "val"}, ["val_256/1.jpg"], {"places365_val.txt": "1.jpg 9\n"}, [["val_256/1.jpg", 9]]),
    ("RenderedSST2", {"usage": "val"}, a := ["valid/negative/1", "valid/positive/1"], {}, [[a[0], 0], [a[1], 1]]),
    ("SBU", {}, ["sbu_images/2.jpg"], SBU, [["sbu_images/2.jpg", "b"]]),
    ("SUN397", {}, ["a/x/1.jpg", "b/y/1.jpg"], {"ClassName.txt": "/b/y\n/a/x"}, [["b/y/1.jpg", 0], ["a/x/1.jpg", 1]]),
    ("Semeion", {}, [], {"semeion.data": "1.0 " * 256 + "0 0 1" + " 0" * 7}, [[[[1] * 16] * 16, 2]]),
    ("USPS", {}, [], {"usps": "3 " + " ".join(f"{i + 1}:1" for i in range(256))}, [[[[[255]] * 16] * 16, 2]]),
    ("WIDERFace", {"usage": "valid"}, a := ["WIDER_val/images/a.jpg", "WIDER_val/images/b.jpg"], WIDER,
     [[a[0], [[0] * 4], *[[0]] * 6], [a[1], [[1, 2, 3, 4]], [5], [6], [7], [8], [9], [10]]]),
]  # fmt: skip


@pytest.mark.parametrize(("name", "arguments", "images", "texts", "expected"), LAYOUTS, ids=[x[0] for x in LAYOUTS])
def test_a_layout(tmp_path, name, arguments, images, texts, expected):
    kind = getattr(ds, f"{name}Dataset")
    with pytest.raises((RuntimeError, ValueError), match=r"must hold .* but it holds nothing|urls.txt' does not exist"):
        len(kind(tmp_path, **arguments))
    write(tmp_path, images)
    for encoding, ending in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\n")):
        write(tmp_path, {path: text.replace("\n", ending).encode(encoding) for path, text in texts.items()})
        data = kind(tmp_path, shuffle=False, **arguments)
        assert (rows(data), len(data)) == (expected, len(expected))


def test_a_bad_line_is_named(tmp_path):
    write(tmp_path, {"list_attr_celeba.txt": "1\nA B\n\n1.jpg 1", "WIDER_val/images/a.jpg": "a"})
    with pytest.raises(RuntimeError, match=r"list_attr_celeba.txt.*line 4 is '1.jpg 1'"):
        len(ds.CelebADataset(tmp_path))
    write(tmp_path, dict.fromkeys(WIDER, "a.jpg\n999999999999"))
    with pytest.raises(RuntimeError, match=r"bbx_gt.txt.*ends early, after line 2"):
        len(ds.WIDERFaceDataset(tmp_path, "valid"))


def voc_object(name, *box):
    corners = "".join(f"<{key}>{at}</{key}>" for key, at in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    return f"<object><name>{name}</name><difficult>1</difficult><bndbox>{corners}</bndbox></object>"


def test_voc(tmp_path):
    write(tmp_path, ["JPEGImages/a.jpg", "JPEGImages/b.JPG", "SegmentationClass/a.png"])
    objects = {"a": voc_object("猫", 0, 2, 5, 9) + voc_object("dog", 1.5, 1, 2, 2), "b": voc_object("dog", 1, 1, 3, 3)}
    header = '<?xml version="1.0" encoding="GBK"?>'
    write(tmp_path, {f"Annotations/{k}.xml": f"{header}<a>{text}</a>".encode("gbk") for k, text in objects.items()})
    write(tmp_path, {"ImageSets/Main/train.txt": "a\r\n\r\nb\r\n", "ImageSets/Segmentation/train.txt": "a"})
    assert rows(ds.VOCDataset(tmp_path)) == [["JPEGImages/a.jpg", "SegmentationClass/a.png"]]
    data = ds.VOCDataset(tmp_path, "Detection", shuffle=False, extra_metadata=True)
    assert rows(data) == [
        ["JPEGImages/a.jpg", [[0, 2, 5, 7], [1.5, 1, 0.5, 1]], [[1], [0]], [[1], [1]], [[0], [0]]],
        ["JPEGImages/b.JPG", [[1, 1, 2, 2]], [[0]], [[1]], [[0]]],
    ]
    assert data.get_class_indexing() == {"dog": 0, "猫": 1}
    assert [row[-1] for row in rows(data.rename("_meta-filename", "name"))] == ["a", "b"]
    assert [row[2] for row in rows(ds.VOCDataset(tmp_path, "Detection", class_indexing={"猫": 7}))] == [[[7]]]
    for text, words in (
        (f"<a>{voc_object('dog', 3, 1, 2, 2)}</a>", "xmin < xmax"),
        ("<a>", "line 1"),
        ("<a/>", "no <obj"),
    ):
        write(tmp_path, {"Annotations/b.xml": text})
        with pytest.raises(RuntimeError, match=rf"b\.xml.*{words}"):
            len(ds.VOCDataset(tmp_path, "Detection"))


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("Detection", [[[1, 2, 3, 4]] * 2, [[5], [5]], [[0], [1]]]),
        ("Panoptic", [[[1, 2, 3, 4]] * 2, [[5], [5]], [[0], [0]], [[12], [12]]]),
        ("Stuff", [[[1, 2, -1], [3, -1, -1], [4, 5, 6]], [[0], [1]]]),
        ("Keypoint", [[[7, 8, 2]] * 2, [[1], [1]]]),
        ("Captioning", [[["猫"], ["猫"]]]),
    ],
)
def test_coco(tmp_path, task, expected):
    one = {"image_id": 2, "bbox": [1, 2, 3, 4], "category_id": 5, "iscrowd": 0, "area": 12, "caption": "猫"}
    one |= {"keypoints": [7, 8, 2], "num_keypoints": 1, "segmentation": [[1, 2], [3]], "segments_info": [dict(one)]}
    content = {
        "images": [{"id": 1, "file_name": "unannotated.jpg"}, {"id": 2, "file_name": "2.jpg"}],
        "annotations": [one, one | {"iscrowd": 1, "segmentation": {"counts": [4, 5, 6]}}],
        "categories": [{"id": 5, "name": "cat", "isthing": 1}],
    }
    write(
        tmp_path, {"2.jpg": "2", "a.json": json.dumps(content), "cut.json": json.dumps(content)[:-9], "no.json": "{}"}
    )
    data = ds.CocoDataset(tmp_path, tmp_path / "a.json", task)
    arrays(data)[0][1].fill(0)
    assert rows(data) == [["2", *expected]]
    for name, words in (("cut.json", "line 1"), ("no.json", "'images' is missing")):
        with pytest.raises(RuntimeError, match=f"{name}.*{words}"):
            len(ds.CocoDataset(tmp_path, tmp_path / name, task))


def test_manifest_and_flickr(tmp_path):
    entries = [("1", "TRAIN", ["dog"]), ("2", "train", ["dog", "cat"]), ("3", "eval", ["eel"])]
    lines = [
        json.dumps({"source": str(tmp_path / file), "usage": usage, "annotation": [{"name": name} for name in names]})
        for file, usage, names in entries
    ]
    write(
        write(tmp_path, {"1": "BM1", "2": "BM2", "3": "BM3"}),
        {"m": "\n".join(lines), "bad": "{}", "f": "2#0\tA b.\n1#0\tc\n2#1\td\n"},
    )
    assert rows(ds.ManifestDataset(tmp_path / "m", shuffle=False)) == [["BM1", 1], ["BM2", [1, 0]]]
    assert rows(ds.ManifestDataset(tmp_path / "m", class_indexing={"cat": 5})) == [["BM2", 5]]
    assert ds.ManifestDataset(tmp_path / "m", "eval").batch(2).num_classes() == 1
    with pytest.raises(RuntimeError, match="'source' is missing"):
        len(ds.ManifestDataset(tmp_path / "bad"))
    assert rows(ds.FlickrDataset(tmp_path, tmp_path / "f", shuffle=False)) == [["BM1", ["c"]], ["BM2", ["A b.", "d"]]]
    with pytest.warns(UserWarning, match="leaves out .*1', as no image"):
        assert len(ds.ManifestDataset(write(tmp_path, {"1": "<html>"}) / "m")) == 1


def test_matlab_files(tmp_path):
    pixels, mask = np.random.default_rng(0).integers(0, 256, (32, 32, 3, 2), np.uint8), np.eye(2, dtype=np.uint8)
    write(tmp_path, ["jpg/image_00002.jpg", "img/a.jpg", "cls/a.mat", "extra_32x32.mat", "Annotations/Faces_2/x"])
    write(tmp_path, {"val.txt": "a", "101_ObjectCategories/Faces/image_0007.jpg": "face"})
    boundaries = np.full((2, 1), None)
    boundaries[0, 0] = boundaries[1, 0] = sparse.csc_matrix(mask.astype(float))
    for name, content in {
        "test_32x32": {"X": pixels, "y": [[10], [3]]},
        "setid": {"valid": [2]},
        "imagelabels": {"labels": [5, 9]},
        "cls/a": {"GTcls": {"Segmentation": mask, "Boundaries": boundaries}},
        "Annotations/Faces_2/annotation_0007": {"obj_contour": mask},
    }.items():
        io.savemat(tmp_path / f"{name}.mat", content)
    assert rows(ds.SVHNDataset(tmp_path, "test", shuffle=False)) == [[pixels[..., i].tolist(), 3 * i] for i in (0, 1)]
    assert rows(ds.Flowers102Dataset(tmp_path, usage="valid")) == [["jpg/image_00002.jpg", 8]]
    assert rows(ds.SBDataset(tmp_path, "Segmentation", "val")) == [["img/a.jpg", mask.tolist()]]
    assert rows(ds.SBDataset(tmp_path, usage="val")) == [["img/a.jpg", [mask.tolist()] * 2]]
    assert rows(ds.Caltech101Dataset(tmp_path, "all")) == [["face", 0, mask.tolist()]]
    with pytest.raises(RuntimeError, match=r"extra_32x32\.mat' must be a MATLAB file"):
        len(ds.SVHNDataset(tmp_path, "extra"))


def test_stl10_and_photo_tour(tmp_path):
    planes = np.random.default_rng(0).integers(0, 256, (3, 96, 96), np.uint8)
    write(tmp_path, {"train_X.bin": planes.tobytes(), "unlabeled_X.bin": planes.tobytes(), "train_y.bin": b"\3"})
    expected = [[planes.T.tolist(), label] for label in (2, -1)]
    assert rows(ds.STL10Dataset(tmp_path, "train+unlabeled", shuffle=False)) == expected
    sheet = np.arange(256, dtype=np.uint8).reshape(16, 16).repeat(64, 0).repeat(64, 1)
    files = {"0.bmp": encoded(sheet, "BMP"), "info.txt": "0 0\n" * 18, "m50_100000_100000_0.txt": "17 4 0 2 4 0 0"}
    write(tmp_path / "liberty", files)
    assert [image.mean() for (image,) in arrays(ds.PhotoTourDataset(tmp_path, "liberty", shuffle=False))] == [
        *range(18)
    ]
    assert [value.mean() for value in arrays(ds.PhotoTourDataset(tmp_path, "liberty", "test"))[0]] == [17, 2, 1]


def test_made_up_rows():
    first, later = (rows(ds.FakeImageDataset(9, (2, 3, 1), 4, seed, shuffle=False)) for seed in (0, 1))
    assert first[1:] == later[:-1] != first[:-1]
    assert np.shape(first[0][0]) == (2, 3, 1)
    assert {0} < {label for _, label in first} <= {0, 1, 2, 3}
    schema = ds.Schema()
    schema.add_column("x", "float16", [2, -1])
    schema.add_column("y", "int64", [])
    data = ds.RandomDataset(5, schema, shuffle=False)
    assert (len(data), data.output_types(), data.output_shapes()[1]) == (5, [np.float16, np.int64], [])
    assert rows(ds.RandomDataset(5, schema, ["y"], shuffle=False)) == [row[1:] for row in rows(data)]
    assert len({len(x[0]) for x, _ in rows(data)}) > 1
    assert len(arrays(ds.RandomDataset(2))) == 2
    assert rows(ds.PaddedDataset([{"a": 1, "b": "x"}, {"b": "y", "a": 2}])) == [[1, "x"], [2, "y"]]
    with pytest.raises(ValueError, match="share keys"):
        ds.PaddedDataset([{"a": 1}, {"b": 1}])
