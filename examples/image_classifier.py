"""Trains a convolutional network on Fashion-MNIST with `Model.fit`.

apt-get install dataset-fashion-mnist
sorus run examples/image_classifier.py
"""

import argparse

import mindspore as ms
import mindspore.dataset as ds
import numpy as np
from mindspore import nn
from mindspore.train import LossMonitor, Model

BATCH = 64


def load(folder: str, usage: str) -> ds.Dataset:
    """Batches of images of the shape (1, 28, 28) in [-1, 1], with their labels."""
    data = ds.FashionMnistDataset(folder, usage, shuffle=usage == "train")
    data = data.map([ds.vision.Rescale(2 / 255, -1), ds.vision.HWC2CHW()], "image")
    return data.map(ds.transforms.TypeCast(ms.int32), "label").batch(BATCH)


def stage(in_channels: int, out_channels: int) -> nn.Cell:
    """Halves the height and the width."""
    convolution = nn.Conv2d(in_channels, out_channels, 3)
    return nn.SequentialCell(convolution, nn.MaxPool2d(2, 2), nn.BatchNorm2d(out_channels), nn.ReLU())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", default="/usr/share/datasets/fashion-mnist", help="the folder of the four idx files")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    ms.set_seed(args.seed)
    train, test = load(args.data, "train"), load(args.data, "test")
    head = [nn.Flatten(), nn.Dense(64 * 7 * 7, 128, activation="relu"), nn.Dense(128, 10)]
    net = nn.SequentialCell(stage(1, 32), stage(32, 64), *head)

    # The rate rises for the first tenth of the steps, and then falls to zero.
    rates = np.interp(np.linspace(0, 1, args.epochs * train.get_dataset_size()), [0, 0.1, 1], [0, 2e-3, 0])
    optimizer = nn.Adam(net.trainable_params(), rates.tolist())
    model = Model(net, nn.CrossEntropyLoss(), optimizer, metrics={"accuracy"})
    model.fit(args.epochs, train, test, callbacks=LossMonitor(train.get_dataset_size()))


if __name__ == "__main__":
    main()
