"""Files of MindSpore, of an earlier Sorus and of this one hold the same rows in the same bytes."""

import json
import lzma
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from tests.mindrecord.fixtures.write_fixtures import KEY, SCHEMA, SETS, row, write_sets

from sorus import mindrecord
from sorus.dataset import MindDataset


def unpack(name, folder):
    folder.mkdir(exist_ok=True)
    with (
        lzma.open(Path(__file__).parent / "fixtures" / f"{name}.tar.xz") as file,
        tarfile.open(fileobj=file) as archive,
    ):
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())


@pytest.fixture(params=["mindspore-2.10", "sorus", "now"])
def sets(request, tmp_path):
    write_sets(mindrecord) if request.param == "now" else unpack(request.param, tmp_path)


def by_number(rows):
    return sorted(rows, key=lambda each: float(each["exact"]))


def test_every_type_comes_back(sets):
    reader = mindrecord.FileReader("all.mindrecord1")
    assert (reader.len(), reader.schema()) == (40, SCHEMA)
    for number, found in enumerate(by_number(reader.get_next())):
        np.testing.assert_equal(found, row(number))
        assert {name: type(value) for name, value in found.items()} == {name: type(v) for name, v in row(0).items()}
    rows = by_number(MindDataset("all.mindrecord0").create_dict_iterator(num_epochs=1, output_numpy=True))
    assert len(rows) == 40
    for number, found in enumerate(rows):
        assert list(found) == sorted(SCHEMA)
        image, name = found.pop("image"), found.pop("name")
        assert (image.shape, image.tobytes(), name.shape, name) == ((1,), row(number)["image"], (), row(number)["name"])
        for field, value in found.items():
            np.testing.assert_array_equal(value, np.array(row(number)[field], SCHEMA[field]["type"]), strict=True)


def test_sets_with_one_kind_of_field_no_rows_or_a_key(sets):
    for name in ("blob", "scalars", "empty", "encrypted"):
        fields, _, count = SETS[name]
        mindrecord.set_enc_key(KEY if name == "encrypted" else None)
        expected = [{field: row(number)[field] for field in fields} for number in range(count)]
        np.testing.assert_equal(list(mindrecord.FileReader(f"{name}.mindrecord").get_next()), expected)


def test_appending_keeps_the_old_rows(sets):
    writer = mindrecord.FileWriter.open_for_append("all.mindrecord2")
    writer.write_raw_data([{**row(number % 40), "exact": number / 10} for number in range(40, 70)])
    writer.commit()
    expected = [{**row(number % 40), "exact": number / 10} for number in range(70)]
    np.testing.assert_equal(by_number(mindrecord.FileReader("all.mindrecord0").get_next()), expected)


def test_pages_by_category(sets):
    pages = mindrecord.MindPage("all.mindrecord0")
    assert pages.candidate_fields == ["big", "exact", "label", "name", "weight"]
    pages.category_field = "label"
    categories = [{"count": count, "id": at, "name": str(at)} for at, count in enumerate([14, 13, 13])]
    assert json.loads(pages.read_category_info()) == {"categories": categories, "key": "label_0"}
    found = pages.read_at_page_by_id(1, 0, 10) + pages.read_at_page_by_name("1", 1, 10)
    np.testing.assert_equal(by_number(found), [row(number) for number in range(1, 40, 3)])
    pages.category_field = "name"
    np.testing.assert_equal(pages.read_at_page_by_name(row(4)["name"], 0, 1), [row(4)])
    with pytest.raises(RuntimeError, match="no row has 'x' as its 'name'"):
        pages.read_at_page_by_name("x", 0, 1)
    with pytest.raises(mindrecord.MRMDefineCategoryError, match="but got 'image'"):
        pages.category_field = "image"


def test_our_bytes_and_index_are_mindspores(tmp_path):
    write_sets(mindrecord)
    unpack("mindspore-2.10", tmp_path / "theirs")
    for name in ("blob.mindrecord", "empty.mindrecord"):
        assert Path(name).read_bytes() == Path("theirs", name).read_bytes()

    def index(path):
        with closing(sqlite3.connect(path)) as connection:
            columns = connection.execute("PRAGMA table_info(INDEXES)").fetchall()
            return columns, connection.execute("SELECT ROW_ID, ROW_GROUP_ID, label_0, name_0 FROM INDEXES").fetchall()

    assert index("scalars.mindrecord.db") == index("theirs/scalars.mindrecord.db")
