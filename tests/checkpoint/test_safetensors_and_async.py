"""The safetensors format, and saving in the background."""

import json

import pytest

import sorus as ms
from sorus import Parameter, Tensor


def safetensors(header, data=b""):
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def test_values_round_trip(tmp_path):
    values = {
        "turned": Tensor([[1.0, 2, 3], [4, 5, 6]]).T,
        "half": Tensor([1.5], ms.bfloat16),
        "flag": Tensor(True),
        "empty": ms.ops.zeros((0, 2)),
    }
    ms.save_checkpoint(values, tmp_path / "x", append_dict={"note": "é"}, format="safetensors")
    loaded = ms.load_checkpoint(tmp_path / "x.safetensors", format="safetensors")
    assert loaded.pop("note") == "é"
    assert {name: (x.dtype, x.shape, x.tolist()) for name, x in loaded.items()} == {
        name: (x.dtype, x.shape, x.tolist()) for name, x in values.items()
    }


def test_the_layout_of_a_file(tmp_path):
    path = tmp_path / "x.safetensors"
    path.write_bytes(safetensors({"w": {"dtype": "I16", "shape": [2], "data_offsets": [0, 4]}}, b"\1\0\0\1"))
    assert ms.load_checkpoint(path, format="safetensors")["w"].tolist() == [1, 256]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"version https://", "header would end"),
        (safetensors([]), "not a sound"),
        (safetensors({}), "no values"),
        (safetensors({"w": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}, b"1234"), "bytes 0 to 8 of 4"),
        (safetensors({"w": {"dtype": "F32", "shape": [-1], "data_offsets": [4, 0]}}), r"shape \[-1\]"),
        (safetensors({"w": {"dtype": "F4", "shape": [], "data_offsets": [0, 0]}}), "dtype F4"),
    ],
)
def test_bad_files(tmp_path, content, words):
    (path := tmp_path / "x.safetensors").write_bytes(content)
    with pytest.raises(ValueError, match=words):
        ms.load_checkpoint(path, format="safetensors")


def test_an_async_save_holds_the_values_of_the_call(tmp_path):
    weight = Parameter(Tensor([1.0]), "w")
    ms.save_checkpoint([weight], tmp_path / "x", async_save=True)
    weight[0] = 2
    assert ms.load_checkpoint(tmp_path / "x.ckpt")["w"].tolist() == [1]
    assert not ms.train.async_ckpt_thread_status()


def test_the_next_save_raises_the_error_of_an_async_one(tmp_path):
    ms.save_checkpoint({"x": 1}, tmp_path / "absent/x", async_save=True)
    with pytest.raises(FileNotFoundError, match="absent"):
        ms.save_checkpoint({"x": 1}, tmp_path / "x")
