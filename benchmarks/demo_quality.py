"""Scores the demo's drawings: how many does a classifier, trained on the real images, put in the class asked for?

sorus run benchmarks/demo_quality.py [ddpm.ckpt]
"""

import argparse
import sys

import mindspore as ms
import mindspore.dataset as ds
import numpy as np
from mindspore import Tensor, nn

from sorus.demo.command import BUNDLED_DATA
from sorus.demo.diffusion import draw
from sorus.demo.picture import CLASS_NAMES
from sorus.demo.unet import UNet

TARGET = 0.8
HELD_OUT = 500


def real_images(folder: str) -> tuple[np.ndarray, np.ndarray]:
    rows = ds.FashionMnistDataset(folder, usage="train", shuffle=False).create_tuple_iterator(output_numpy=True)
    images, labels = map(np.stack, zip(*rows, strict=True))
    return images.transpose(0, 3, 1, 2).astype(np.float32) / 127.5 - 1, labels.astype(np.int32)


def train_classifier(images: np.ndarray, labels: np.ndarray, steps: int = 1000) -> nn.Cell:
    net = nn.SequentialCell(
        nn.Conv2d(1, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2, 2),
        nn.Conv2d(16, 32, 3), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2, 2),
        nn.Flatten(), nn.Dropout(p=0.3), nn.Dense(32 * 7 * 7, 10),
    )  # fmt: skip
    optimizer = nn.Adam(net.trainable_params(), np.linspace(2e-3, 0, steps).tolist())
    step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.CrossEntropyLoss()), optimizer).set_train()
    for chosen in np.random.randint(len(images), size=(steps, 64)):
        step(Tensor(images[chosen]), Tensor(labels[chosen]))
    return net.set_train(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", nargs="?", default="ddpm.ckpt")
    parser.add_argument("--data", default=str(BUNDLED_DATA))
    parser.add_argument("--per-class", type=int, default=30)
    options = parser.parse_args()

    ms.set_seed(1)
    model = UNet()
    ms.load_checkpoint(options.checkpoint, model)
    images, labels = real_images(options.data)
    classifier = train_classifier(images[HELD_OUT:], labels[HELD_OUT:])
    real = np.mean(classifier(Tensor(images[:HELD_OUT])).argmax(1).asnumpy() == labels[:HELD_OUT])
    print(f"The classifier is right on {real:.1%} of {HELD_OUT} real images that it did not train on.")

    scores = []
    for label, name in enumerate(CLASS_NAMES):
        drawings = draw(model, Tensor([label] * options.per_class, ms.int32))
        scores.append(np.mean(classifier(drawings).argmax(1).asnumpy() == label))
        print(f"  {name:<12}{scores[-1]:>6.0%}")
    print(
        f"It gives {np.mean(scores):.1%} of {10 * options.per_class} drawings the right class (target: {TARGET:.0%})."
    )
    sys.exit(int(np.mean(scores) < TARGET))


if __name__ == "__main__":
    main()
