"""A contestant of data_race.py. It takes FRAMEWORK PIPELINE FOLDER ROWS, and runs an epoch for each input line."""

import resource
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from protocol import reply

WORKERS, BATCH, SIDE = 2, 32, 224
MEAN, STD = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]
Epochs = Callable[[], Iterable[Any]]


class Vectors:
    def __init__(self, rows: int) -> None:
        self.rows, self.table = rows, np.random.default_rng(0).random((1024, 32), np.float32)

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, index: int) -> tuple[np.ndarray, int]:
        return self.table[index % 1024], int(index) % 10


def mindspore_epochs(pipeline: str, folder: str, rows: int) -> Epochs:
    import mindspore as ms
    from mindspore import dataset as ds
    from mindspore.dataset import transforms, vision

    if pipeline == "python":
        data = ds.GeneratorDataset(Vectors(rows), ["x", "label"], shuffle=True)
    elif pipeline == "mnist":
        data = ds.MnistDataset(folder, "train", num_parallel_workers=WORKERS, shuffle=True)
        steps = [vision.Rescale(1 / 255, 0), vision.Normalize([0.13], [0.31]), vision.HWC2CHW()]
        data = data.map(steps, "image", num_parallel_workers=WORKERS)
        data = data.map(transforms.TypeCast(ms.int32), "label", num_parallel_workers=WORKERS)
    else:
        data = ds.ImageFolderDataset(folder, num_parallel_workers=WORKERS, shuffle=True)
        apart = [vision.Decode(), vision.RandomResizedCrop(SIDE)]
        steps = [vision.RandomCropDecodeResize(SIDE)] if pipeline == "jpeg_crop_decode" else apart
        steps += [vision.RandomHorizontalFlip(), vision.Normalize(MEAN, STD), vision.HWC2CHW()]
        data = data.map(steps, "image", num_parallel_workers=WORKERS)
    iterator = data.batch(BATCH).create_tuple_iterator(num_epochs=-1)
    return lambda: iterator


def torch_epochs(pipeline: str, folder: str, rows: int) -> Epochs:
    """The datasets do what torchvision's do, with the same calls of Pillow."""
    import math
    import random

    import torch

    class Digits:
        def __init__(self) -> None:
            pixels = np.fromfile(Path(folder, "train-images-idx3-ubyte"), np.uint8, offset=16)
            self.images = torch.from_numpy(pixels).view(-1, 1, 28, 28)
            self.labels = np.fromfile(Path(folder, "train-labels-idx1-ubyte"), np.uint8, offset=8).tolist()

        def __len__(self) -> int:
            return rows

        def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
            return self.images[index].float().div_(255).sub_(0.13).div_(0.31), self.labels[index]

    class Photos:
        def __init__(self) -> None:
            from PIL import Image

            self.open, self.files = Image.open, sorted(Path(folder).glob("*/*.jpg"))
            self.mean, self.std = torch.tensor(MEAN).view(3, 1, 1), torch.tensor(STD).view(3, 1, 1)

        def __len__(self) -> int:
            return rows

        def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
            image = self.open(self.files[index])
            width = height = math.inf
            while width > image.width or height > image.height:
                area, ratio = image.width * image.height * random.uniform(0.08, 1), (4 / 3) ** random.uniform(-1, 1)
                width, height = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
            left, top = random.randint(0, image.width - width), random.randint(0, image.height - height)
            image = image.crop((left, top, left + width, top + height)).resize((SIDE, SIDE), 2)
            pixels = torch.from_numpy(np.array(image.transpose(0) if random.random() < 0.5 else image))
            planes = pixels.permute(2, 0, 1).contiguous().float()
            return planes.sub_(self.mean).div_(self.std), int(self.files[index].parent.name)

    source = Vectors(rows) if pipeline == "python" else Digits() if pipeline == "mnist" else Photos()
    workers = WORKERS if pipeline.startswith("jpeg") else 0  # whichever is faster
    loader = torch.utils.data.DataLoader(source, BATCH, True, num_workers=workers, persistent_workers=workers > 0)
    return lambda: loader


def run_epoch(epochs: Epochs) -> None:
    start, rows, last = time.perf_counter(), 0, None
    for last, _ in epochs():
        rows += last.shape[0]
    seconds, values = time.perf_counter() - start, last.numpy()
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    reply(rate=rows / seconds, rows=rows, row_bytes=values[0].nbytes, peak_mb=peak_mb)


if __name__ == "__main__":
    framework, pipeline, folder, rows = sys.argv[1:]
    epochs = (torch_epochs if framework == "torch" else mindspore_epochs)(pipeline, folder, int(rows))
    run_epoch(epochs)
    for _ in sys.stdin:
        run_epoch(epochs)
