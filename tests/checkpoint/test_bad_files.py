"""Files that are not sound checkpoints, and saves that cannot finish."""

import errno
import gzip
import os
import pickle
import resource
from pathlib import Path

import numpy as np
import pytest

import sorus as ms

REAL_BYTES = (Path(__file__).parent / "fixtures" / "mindspore-2.10.ckpt").read_bytes()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def record(shape, content, dtype=b"UInt8", name=b"w"):
    dims = b"".join(b"\x08" + varint(size % 2**64) for size in shape)
    return field(1, field(1, name) + field(2, dims + field(2, dtype) + field(3, content)))


@pytest.fixture
def load(tmp_path):
    def load_bytes(content, **options):
        (tmp_path / "bad.ckpt").write_bytes(content)
        return ms.load_checkpoint(tmp_path / "bad.ckpt", **options)

    return load_bytes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (record([4], b"abcd")[:-1], "cut short: .* needs 20 bytes, but only 19 remain"),
        (record([4], b"ab"), r"'w', a UInt8 tensor of shape \(4,\), needs 4 bytes, but has 2"),
        (record([1], b"ab"), "needs 1 bytes, but has 2"),
        (record([2**25, 2**25], b"ab"), f"needs {2**50} bytes"),
        (record([2**40, 2**40], b""), "impossible shape"),
        (record([-1], b"a"), r"impossible shape \(-1,\)"),
        (record([1] * 65, b"a"), "more than 64 axes"),
        (record([1], b"a", dtype=b"Int4\xff"), r"the type 'Int4\?'"),
        (record([0], b"abc", dtype=b"str"), "ends inside a character"),
        (record([0], b"\xff" * 4, dtype=b"str"), "is not text"),
        (field(1, field(1, b"w")), "'w' holds no dense tensor"),
        (record([1], b"a") + bytes(64), "damaged: no field starts at byte 19"),
        (b"\n" + b"\xff" * 20, "has no end"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "a Git LFS pointer"),
        (b"\n<!DOCTYPE html><title>404</title>", "a web page"),
        (b"PK\x03\x04" + bytes(30), "a zip archive"),
        (pickle.dumps({"w": 1}, protocol=2), "a Python pickle"),
        (gzip.compress(REAL_BYTES, mtime=0), "gzip"),
        ((8).to_bytes(8, "little") + b'{"w":{}}', "a safetensors file"),
        (b"some notes", "in another format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_file_and_the_cause_are_named(load, content, cause):
    with pytest.raises(ValueError, match=f"For 'load_checkpoint', the file '.*bad.ckpt' .*{cause}"):
        load(content)


def test_no_change_of_one_byte_passes_the_checksum(load):
    for position in range(0, len(REAL_BYTES), 3):
        damaged = bytearray(REAL_BYTES)
        damaged[position] ^= 1 << position % 8
        with pytest.raises(ValueError, match=r"bad\.ckpt"):
            load(damaged, crc_check=True)


def test_slices_are_joined_and_a_repeated_name_keeps_its_last_value(load):
    loaded = load(record([2, 2], b"\1\2\3") + record([2, 2], b"\4") + record([1], b"\5", name=b"v") * 2)
    assert {name: value.asnumpy().tolist() for name, value in loaded.items()} == {"w": [[1, 2], [3, 4]], "v": [5]}
    assert load(record([1], b"\1") + record([1], b"\2"))["w"].item() == 2


def test_a_scalar_of_mindspore_1(load):
    assert load(record([0], b"\7"))["w"].asnumpy().tolist() == 7


def test_any_nonzero_byte_is_true(load):
    assert load(record([3], b"\0\1\xfe", dtype=b"Bool"))["w"].asnumpy().tobytes() == b"\0\1\1"


@pytest.mark.parametrize(
    ("make", "cause"), [(os.fspath, "does not exist"), (os.mkdir, "directory"), (os.mkfifo, "not a regular file")]
)
def test_a_path_that_is_no_file(tmp_path, make, cause):
    make(tmp_path / "odd.ckpt")
    with pytest.raises(ValueError, match=f"odd.ckpt.*{cause}"):
        ms.load_checkpoint(tmp_path / "odd.ckpt")


def test_saving_where_no_file_can_be(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/net\.ckpt"):
        ms.save_checkpoint({"x": 1}, tmp_path / "absent" / "net.ckpt")
    with pytest.raises(IsADirectoryError):
        ms.save_checkpoint({"x": 1}, tmp_path)


def test_a_save_that_runs_out_of_room_leaves_the_old_file(tmp_path):
    path = tmp_path / "net.ckpt"
    path.write_bytes(REAL_BYTES)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, limits[1]))
    try:
        with pytest.raises(OSError, match=r"net\.ckpt") as failure:
            ms.save_checkpoint({"x": np.zeros(1 << 16)}, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.errno == errno.EFBIG
    assert (os.listdir(tmp_path), path.read_bytes()) == (["net.ckpt"], REAL_BYTES)
