"""Writes the demo's images: the first 400 of each class in Fashion-MNIST's training set, in the same format.

python tools/make_demo_data.py /usr/share/datasets/fashion-mnist
"""

import gzip
import struct
import sys
from pathlib import Path

import numpy as np

PER_CLASS = 400
TARGET = Path(__file__).parent.parent / "python/sorus/demo/data"
IMAGES, LABELS = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"


def main(source: Path) -> None:
    images = np.frombuffer(gzip.decompress((source / IMAGES).read_bytes()), np.uint8, offset=16).reshape(-1, 28, 28)
    labels = np.frombuffer(gzip.decompress((source / LABELS).read_bytes()), np.uint8, offset=8)
    chosen = np.sort(np.concatenate([np.flatnonzero(labels == label)[:PER_CLASS] for label in range(10)]))
    for name, values in ((IMAGES, images[chosen]), (LABELS, labels[chosen])):
        header = struct.pack(f">{values.ndim + 1}I", 0x800 + values.ndim, *values.shape)
        (TARGET / name).write_bytes(gzip.compress(header + values.tobytes(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
