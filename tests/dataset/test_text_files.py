import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sorus.dataset as ds
from sorus.dataset import _text_files


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rows(data):
    return [[value.tolist() for value in row] for row in data.create_tuple_iterator(num_epochs=1, output_numpy=True)]


@pytest.fixture
def numbered(tmp_path):
    """Files of 2, 0, 5 and 3 lines, which count from 0 to 9."""
    for name, numbers in zip("abcd", ["01", "", "23456", "789"], strict=True):
        write(tmp_path / f"{name}.txt", "\n".join(numbers))
    return str(tmp_path / "*.txt")


def digits(data):
    rows = data.create_tuple_iterator(output_numpy=True) if isinstance(data, ds.Dataset) else data
    return "".join(str(row[0]) for row in rows)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk"])
def test_every_encoding_and_line_ending_gives_the_same_rows(tmp_path, encoding, ending):
    text = 'id,文本\n\n1,"你好,\n世界"\n'
    path = write(tmp_path / "我的 [1].CSV", text.replace("\n", ending).encode(encoding))
    assert _text_files.read_text(path) == text
    assert list(_text_files.lines(path)) == text.splitlines()
    assert rows(ds.TextFileDataset(path, shuffle=False)) == [["id,文本"], ['1,"你好,'], ['世界"']]
    table = ds.CSVDataset(path, column_defaults=[0, ""])
    assert (table.get_col_names(), rows(table)) == (["id", "文本"], [[1, "你好,\n世界"]])


@pytest.mark.parametrize("content", ["ok\ncafés\n".encode("latin-1"), "ok\n很长的一句中文\n".encode()[:-2]])
def test_bytes_that_are_no_text_name_their_line(tmp_path, content):
    path = write(tmp_path / "a.txt", content)
    for read in (_text_files.read_text, lambda path: rows(ds.TextFileDataset(path))):
        with pytest.raises(RuntimeError, match=r"a\.txt.*line 2.*UTF-8"):
            read(path)


def test_unshuffled_files_take_turns_by_worker(numbered):
    assert digits(ds.TextFileDataset(numbered, shuffle=False, num_parallel_workers=1)) == "0123456789"
    assert digits(ds.TextFileDataset(numbered, shuffle=False, num_parallel_workers=2)) == "0213748596"
    assert digits(ds.TextFileDataset(numbered, 3, 1, False)) == "012"


def test_shards_are_equal_runs_that_wrap_round(numbered):
    shards = [ds.TextFileDataset(numbered, None, 1, False, 3, shard) for shard in range(3)]
    assert [(digits(shard), len(shard)) for shard in shards] == [("0123", 4), ("4567", 4), ("8901", 4)]
    first, second = (ds.TextFileDataset(numbered, num_shards=2, shard_id=i).create_tuple_iterator() for i in (0, 1))
    for _ in range(3):
        assert sorted(digits(first) + digits(second)) == list("0123456789")


def test_shuffles_differ_by_epoch_and_not_by_workers(numbered):
    assert digits(ds.TextFileDataset(numbered, None, 1)) == digits(ds.TextFileDataset(numbered, None, 3))
    within = digits(ds.TextFileDataset(numbered, shuffle=ds.Shuffle.INFILE))
    assert within != "".join(sorted(within[:2]) + sorted(within[2:7]) + sorted(within[7:])) == "0123456789"
    iterator = ds.TextFileDataset(numbered, shuffle=ds.Shuffle.FILES).create_tuple_iterator()
    orders = {digits(iterator) for _ in range(10)}
    assert len(orders) > 2
    assert all(part in order for order in orders for part in ("01", "23456", "789"))


def test_a_global_shuffle_mixes_a_long_sorted_file(tmp_path):
    path = write(tmp_path / "a.csv", "".join(f"{i}\n" for i in range(150_000)))
    ((order,),) = ds.CSVDataset(path, ",", [0], ["i"]).batch(150_000).create_tuple_iterator(output_numpy=True)
    assert np.array_equal(np.sort(order), np.arange(150_000))
    assert abs(order[:1000].mean() - 75_000) < 5000


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_file(tmp_path):
    program = """
import re, sys, sorus.dataset as ds
for path in sys.argv[1:]:
    list(ds.TextFileDataset(path).take(100))
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""
    paths = [write(tmp_path / f"{count}.txt", b"some words\n" * count) for count in (300_000, 1_500_000)]
    small, large = map(int, subprocess.check_output([sys.executable, "-c", program, *paths]).split())
    assert large - small < 10_000


def test_a_changed_file_is_scanned_again_and_a_dataset_pickles(tmp_path):
    data = ds.TextFileDataset(write(tmp_path / "a.txt", "1\n2"), shuffle=False)
    assert digits(data) == "12"
    write(tmp_path / "a.txt", "33\n4\n5")
    assert digits(data) == digits(pickle.loads(pickle.dumps(data))) == "3345"
    write(tmp_path / "a.txt", "\n")
    with pytest.raises(RuntimeError, match=r"no rows.*a\.txt"):
        digits(data)


def test_csv_quotes_blank_lines_and_numbers(tmp_path):
    path = write(tmp_path / "a.csv", 'a;b;c\n\n"x;""y"""; 3.0 ;1e2\n  \n5" nail;-4;+.5\n "";0;0')
    data = ds.CSVDataset(path, ";", ["", 0, 0.0], shuffle=False)
    assert rows(data) == [['x;"y"', 3, 100.0], ['5" nail', -4, 0.5], ["", 0, 0.0]]
    assert data.output_types() == [np.str_, np.int32, np.float32]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("a;b\n1;2\n", {}, "field_delim=';'"),
        ("1\t2\n", {"column_names": ["a", "b"]}, r"line 1 has 1 field.*field_delim='\\t'"),
        ("Sales\na,b\n1,2\n", {}, "line 2 has 2 fields.*Sales.*title"),
        ("Sales,,\na,b,c\n1,2,3\n", {}, "title"),
        ("Sales,\na,b\n1,2\n", {}, "title"),
        ('a,b\n"1\n",2\n1,2,3\n', {}, "line 4 has 3 fields.*2 columns"),
        ('a,b\n1,2\n"3,4\n5,6\n', {}, "line 3 is never closed"),
        ('a,b\n"1"2,3\n', {}, "line 2.*closing quote"),
        ("a,b\n1,2.5\n", {"column_defaults": [0, 0]}, "line 2 has '2.5' in column 'b'"),
        ("a\n3000000000\n", {"column_defaults": [0]}, "3000000000.*Int32"),
        ("a\n1\n", {"column_defaults": [0], "column_names": ["a"]}, "not a header"),
        ("a,b\n1,2\n", {"column_defaults": [0, 0, 0]}, "3 'column_defaults', but 2"),
        ("", {}, "empty"),
    ],
)
def test_a_bad_csv_file_names_the_cause(tmp_path, text, arguments, message):
    with pytest.raises(RuntimeError, match=rf"a\.csv.*{message}"):
        rows(ds.CSVDataset(write(tmp_path / "a.csv", text), shuffle=False, **arguments))


def test_csv_files_share_a_header(tmp_path):
    files = [write(tmp_path / name, text) for name, text in [("1", "a,b\n1,2"), ("2", "a,b\n3,4"), ("3", "b,a\n5,6")]]
    assert rows(ds.CSVDataset(files[:2], shuffle=False)) == [["1", "2"], ["3", "4"]]
    with pytest.raises(RuntimeError, match=r"\['b', 'a'\].*\['a', 'b'\]"):
        rows(ds.CSVDataset(files))


def test_bad_arguments(tmp_path, numbered):
    with pytest.raises(ValueError, match=r"did not match any files.*add '/\*'"):
        ds.TextFileDataset(tmp_path)
    with pytest.raises(TypeError, match="shuffle"):
        ds.TextFileDataset(numbered, shuffle="yes")
    with pytest.raises(ValueError, match="field_delim"):
        ds.CSVDataset(numbered, "||")
    with pytest.raises(TypeError, match="column_defaults"):
        ds.CSVDataset(numbered, column_defaults=[None])


def test_clue(tmp_path):
    record = {"id": 7, "abst": "摘要", "keyword": ["甲", "乙"]}
    path = write(tmp_path / "test.json", "\n" + json.dumps(record))
    (row,) = ds.CLUEDataset(path, "CSL", "test").create_dict_iterator(output_numpy=True)
    assert {name: value.tolist() for name, value in row.items()} == record
    assert row["id"].dtype == np.uint32
    with pytest.raises(RuntimeError, match="line 2 lacks the key 'label'"):
        rows(ds.CLUEDataset(path, "CSL"))
    with pytest.raises(RuntimeError, match="parse line 1"):
        rows(ds.CLUEDataset(write(path, "{"), "CSL"))


def test_line_reader(tmp_path):
    reader = ds.LineReader(write(tmp_path / "a.txt", "一\r\n\r\nthree \r\nfour"))
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(reader.readline, range(1, reader.len() + 1))) == ["一", "", "three ", "four"]
    assert list(reader) == [reader[1], "", "three ", "four"]
    assert pickle.loads(pickle.dumps(reader)).readline(4) == "four"
    for line in (0, 5):
        with pytest.raises(ValueError, match=r"\[1, 4\]"):
            reader.readline(line)
    with pytest.raises(RuntimeError, match="regular file"):
        ds.LineReader(tmp_path)
