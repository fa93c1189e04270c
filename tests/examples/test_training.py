"""Each example that trains is run briefly, and must have learnt something."""

import gzip
import re
import struct
from pathlib import Path

import sorus

IMAGES = Path(sorus.__file__).parent / "demo/data"


def figures(name, printed):
    return [float(figure) for figure in re.findall(rf"{name}\W+(?:np.float64\()?(\d[\d.e+-]*)", printed)]


def test_the_image_classifier(example, tmp_path):
    pixels = gzip.decompress((IMAGES / "train-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((IMAGES / "train-labels-idx1-ubyte.gz").read_bytes())[8:]
    for part, first, last in (("train", 0, 3000), ("t10k", 3000, 3500)):
        header = struct.pack(">4i", 2051, last - first, 28, 28)
        (tmp_path / f"{part}-images-idx3-ubyte").write_bytes(header + pixels[first * 784 : last * 784])
        (tmp_path / f"{part}-labels-idx1-ubyte").write_bytes(
            struct.pack(">2i", 2049, last - first) + labels[first:last]
        )
    (accuracy,) = figures("accuracy", example("image_classifier.py", "--data", ".", "--epochs", 1))
    assert accuracy > 0.7


def test_the_character_transformer(example, tmp_path):
    sentence = "the quick brown fox jumps over the lazy dog. "
    (tmp_path / "text.txt").write_text(sentence * 20)
    printed = example("char_transformer.py", "--text", "text.txt", "--steps", 50, "--write", 100)
    first, last = figures("loss", printed)
    assert first > 3 > 0.5 > last
    assert "jumps over the lazy dog" in printed


def test_the_physics_informed_network(example):
    (error,) = figures("exact solution", example("heat_equation.py", "--steps", 500))
    assert error < 0.05
