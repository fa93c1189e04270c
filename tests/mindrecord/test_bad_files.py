import os
import random
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
from tests.mindrecord.fixtures.write_fixtures import SCHEMA, row

from sorus import mindrecord
from sorus.dataset import MindDataset


def patch(name, offset, content):
    with open(name, "r+b") as file:
        file.seek(offset)
        file.write(content)


def sql(statement):
    with closing(sqlite3.connect("a0.db")) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize("reader", [mindrecord.FileReader, mindrecord.MindPage, MindDataset])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda: os.truncate("a1", 20000), r"a1' is truncated: its pages end at byte \d+, but it has 20000"),
        (lambda: os.truncate("a0", 100), r"header claims \d+ bytes, of 100"),
        (lambda: os.truncate("a0", 0), "it is empty"),
        (lambda: patch("a0", 0, b"\xff" * 8), "header claims 18446744073709551615 bytes"),
        (lambda: patch("a0", 12, b"?"), "damaged header: it lacks 'header_size'"),
        (lambda: Path("a0").write_bytes(b"label,data\n1,2\n"), "of another format"),
        (lambda: os.replace("a0.db", "a0"), "give the name without '.db'"),
        (lambda: os.remove("a1"), "one of 2 shards, but 'a1' can not be found"),
        (lambda: os.remove("a1.db"), "a1.db' does not exist"),
        (lambda: os.replace("a1.db", "a0.db"), "has the index of 'a1'"),
        (lambda: Path("a0.db").write_bytes(b"x" * 999), "damaged or foreign index"),
        (lambda: sql("DELETE FROM INDEXES WHERE ROW_ID = 2"), "has 3 rows, but its .db lists 2"),
    ],
)
def test_named_on_opening(write, reader, damage, cause):
    write("a", range(6), shards=2)
    damage()
    with pytest.raises(RuntimeError, match=cause):
        reader("a0")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda: patch("a0", 1 << 14, b"\xff" * 7), r"Row 0 of .*a0.* claims \d+ bytes, but the index says 3"),
        (lambda: sql("UPDATE INDEXES SET PAGE_OFFSET_BLOB_END = 1 << 60"), "the index puts 1152921504606846976 bytes"),
        (lambda: sql("UPDATE INDEXES SET PAGE_ID_RAW = -9 WHERE ROW_ID = 1"), "Row 1 .* at offset -"),
    ],
)
def test_named_on_reading(write, labels, damage, cause):
    write("a", range(6), shards=2)
    damage()
    with pytest.raises(RuntimeError, match=cause):
        labels("a0")
    with pytest.raises(RuntimeError, match=cause):
        list(MindDataset("a0", shuffle=False))


def test_renamed_and_mismatched_files(write):
    write("a", [1])
    writer = mindrecord.FileWriter("b")
    writer.add_schema({"other": {"type": "string"}})
    writer.commit()
    with pytest.raises(RuntimeError, match=r"b' has the schema \{'other'"):
        MindDataset(["a", "b"])
    os.rename("a", "c")
    os.rename("a.db", "c.db")
    with pytest.raises(RuntimeError, match="Do not rename"):
        MindDataset("c")
    with pytest.raises(ValueError, match="a' does not exist"):
        MindDataset("a")


def test_any_damaged_byte_gives_rows_or_a_runtime_error():
    writer = mindrecord.FileWriter("a")
    writer.set_header_size(1 << 14)
    writer.set_page_size(1 << 15)
    writer.add_schema(SCHEMA)
    writer.write_raw_data([row(0)])
    writer.commit()
    whole, draws, readable = Path("a").read_bytes(), random.Random(0), 0
    offsets = [*range(0, 1000, 7), *range(1 << 14, (1 << 14) + 110), *range(3 << 14, len(whole))]
    for offset in offsets:
        patch("a", offset, draws.randbytes(1))
        with suppress(RuntimeError):
            readable += len(list(mindrecord.FileReader("a").get_next()))
        patch("a", offset, whole[offset : offset + 1])
    assert 0 < readable < len(offsets) / 2
