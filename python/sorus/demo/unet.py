"""The network: given a noisy image, its noise level and its class, it predicts the noise."""

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops

CLASSES = 10
ANY_CLASS = CLASSES  # the label that says nothing
EMBEDDING = 64


def conv(in_channels: int, out_channels: int, stride: int = 1) -> nn.Cell:
    return nn.Conv2d(in_channels, out_channels, 3, stride, pad_mode="pad", padding=1, has_bias=True)


def norm_and_conv(in_channels: int, out_channels: int) -> nn.Cell:
    return nn.SequentialCell(nn.GroupNorm(8, in_channels), nn.SiLU(), conv(in_channels, out_channels))


def double_size(x: Tensor) -> Tensor:
    return ops.interpolate(x, size=(2 * x.shape[2], 2 * x.shape[3]), mode="nearest")


class Block(nn.Cell):
    """Two convolutions around a residual connection. The condition shifts each channel between them."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.first = norm_and_conv(in_channels, out_channels)
        self.shift = nn.Dense(EMBEDDING, out_channels)
        self.second = norm_and_conv(out_channels, out_channels)
        self.skip = nn.Identity() if in_channels == out_channels else nn.Conv2d(in_channels, out_channels, 1)

    def construct(self, x: Tensor, condition: Tensor) -> Tensor:
        return self.second(self.first(x) + self.shift(condition)[:, :, None, None]) + self.skip(x)


class UNet(nn.Cell):
    """Works at 28, 14 and 7 pixels on the way down, and again on the way up."""

    def __init__(self) -> None:
        super().__init__()
        self.frequencies = Tensor(10000 ** -(np.arange(16) / 16), ms.float32)
        self.level = nn.SequentialCell(nn.Dense(32, EMBEDDING), nn.SiLU(), nn.Dense(EMBEDDING, EMBEDDING))
        self.label = nn.Embedding(CLASSES + 1, EMBEDDING, embedding_table=ms.common.initializer.Normal(1.0))
        self.stem = conv(1, 16)
        self.down = nn.CellList([Block(16, 16), Block(16, 32), Block(32, 64)])
        self.halve = nn.CellList([conv(16, 16, stride=2), conv(32, 32, stride=2)])
        self.up = nn.CellList([Block(64, 64), Block(64 + 32, 32), Block(32 + 16, 16)])
        self.head = norm_and_conv(16, 1)

    def construct(self, x: Tensor, level: Tensor, label: Tensor) -> Tensor:
        angle = level.float()[:, None] * self.frequencies
        condition = ops.silu(self.level(ops.cat([angle.sin(), angle.cos()], 1)) + self.label(label))
        large = self.down[0](self.stem(x), condition)
        medium = self.down[1](self.halve[0](large), condition)
        x = self.up[0](self.down[2](self.halve[1](medium), condition), condition)
        x = self.up[1](ops.cat([double_size(x), medium], 1), condition)
        x = self.up[2](ops.cat([double_size(x), large], 1), condition)
        return self.head(x)
