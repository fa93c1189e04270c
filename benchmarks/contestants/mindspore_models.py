"""The networks, as a MindSpore user would write them. Those that train take a batch and give its loss."""

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops
from workloads import INVERTED_RESIDUALS

KeysAndValues = tuple[Tensor, Tensor] | None


def conv(cin: int, cout: int, kernel: int, stride: int = 1, pad: int = 0, bias: bool = True) -> nn.Cell:
    return nn.Conv2d(cin, cout, kernel, stride, pad_mode="pad", padding=pad, has_bias=bias)


class Classifier(nn.Cell):
    def __init__(self, *layers: nn.Cell) -> None:
        super().__init__()
        self.net = nn.SequentialCell(*layers)
        self.loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")

    def construct(self, x: Tensor, labels: Tensor) -> Tensor:
        logits = self.net(x)
        return self.loss(logits.reshape(-1, logits.shape[-1]), labels.reshape(-1))


def mlp() -> nn.Cell:
    return Classifier(nn.Dense(784, 512), nn.ReLU(), nn.Dense(512, 512), nn.ReLU(), nn.Dense(512, 10))


def lenet() -> nn.Cell:
    return Classifier(
        conv(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2, 2),
        conv(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2, 2), nn.Flatten(),
        nn.Dense(400, 120), nn.ReLU(), nn.Dense(120, 84), nn.ReLU(), nn.Dense(84, 10),
    )  # fmt: skip


class TimeBlock(nn.Cell):
    def __init__(self, cin: int, cout: int) -> None:
        super().__init__()
        self.first = nn.SequentialCell(nn.GroupNorm(8, cin), nn.SiLU(), conv(cin, cout, 3, pad=1))
        self.time = nn.Dense(128, cout)
        self.second = nn.SequentialCell(nn.GroupNorm(8, cout), nn.SiLU(), conv(cout, cout, 3, pad=1))
        self.skip = conv(cin, cout, 1) if cin != cout else nn.Identity()

    def construct(self, x: Tensor, emb: Tensor) -> Tensor:
        return self.second(self.first(x) + self.time(emb)[:, :, None, None]) + self.skip(x)


def upsample(x: Tensor) -> Tensor:
    return ops.interpolate(x, size=(2 * x.shape[2], 2 * x.shape[3]), mode="nearest")


class UNet(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.SequentialCell(nn.Dense(32, 128), nn.SiLU(), nn.Dense(128, 128), nn.SiLU())
        self.stem = conv(1, 32, 3, pad=1)
        self.down = nn.CellList([TimeBlock(*c) for c in ((32, 32), (32, 64), (64, 128))])
        self.pool = nn.CellList([conv(c, c, 3, 2, 1) for c in (32, 64)])
        self.up = nn.CellList([TimeBlock(*c) for c in ((128, 128), (192, 64), (96, 32))])
        self.head = nn.SequentialCell(nn.GroupNorm(8, 32), nn.SiLU(), conv(32, 1, 3, pad=1))
        self.frequencies = Tensor(np.exp(np.arange(16) * (-9.21034 / 16)), ms.float32)
        self.loss = nn.MSELoss()

    def construct(self, x: Tensor, t: Tensor, noise: Tensor) -> Tensor:
        angle = t.float()[:, None] * self.frequencies
        emb = self.embed(ops.cat([angle.sin(), angle.cos()], 1))
        h28 = self.down[0](self.stem(x), emb)
        h14 = self.down[1](self.pool[0](h28), emb)
        h = self.up[0](self.down[2](self.pool[1](h14), emb), emb)
        h = self.up[1](ops.cat([upsample(h), h14], 1), emb)
        h = self.up[2](ops.cat([upsample(h), h28], 1), emb)
        return self.loss(self.head(h), noise)


def conv_bn(cin: int, cout: int, kernel: int, stride: int, groups: int = 1) -> nn.Cell:
    layer = nn.Conv2d(cin, cout, kernel, stride, pad_mode="pad", padding=kernel // 2, group=groups)
    return nn.SequentialCell(layer, nn.BatchNorm2d(cout))


class BasicBlock(nn.Cell):
    def __init__(self, cin: int, cout: int) -> None:
        super().__init__()
        self.body = nn.SequentialCell(conv_bn(cin, cout, 3, cout // cin), nn.ReLU(), conv_bn(cout, cout, 3, 1))
        self.skip = conv_bn(cin, cout, 1, 2) if cin != cout else nn.Identity()

    def construct(self, x: Tensor) -> Tensor:
        return ops.relu(self.body(x) + self.skip(x))


class GlobalAverage(nn.Cell):
    def construct(self, x: Tensor) -> Tensor:
        return ops.mean(x, (2, 3))


def resnet18() -> nn.Cell:
    widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
    blocks = map(BasicBlock, widths, widths[1:])
    return Classifier(conv_bn(3, 64, 3, 1), nn.ReLU(), *blocks, GlobalAverage(), nn.Dense(512, 10))


class Embedding(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.token, self.position = nn.Embedding(1024, 256), nn.Embedding(128, 256)

    def construct(self, tokens: Tensor) -> Tensor:
        return self.token(tokens) + self.position.embedding_table


def layer_norm(width: int = 256) -> nn.Cell:
    return nn.LayerNorm((width,), epsilon=1e-5)


class DecoderLayer(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.SequentialCell(layer_norm(), nn.Dense(256, 768))
        self.out = nn.Dense(256, 256)
        self.ffn = nn.SequentialCell(layer_norm(), nn.Dense(256, 1024), nn.GELU(False), nn.Dense(1024, 256))
        self.mask = Tensor(np.triu(np.full((128, 128), -1e9, np.float32), 1))

    def construct(self, x: Tensor) -> Tensor:
        batch, length, width = x.shape
        q, k, v = ops.unstack(self.qkv(x).reshape(batch, length, 3, 4, 64).transpose(2, 0, 3, 1, 4))
        attention = ops.softmax(ops.matmul(q, k.swapaxes(2, 3)) * 0.125 + self.mask, -1)
        x = x + self.out(ops.matmul(attention, v).swapaxes(1, 2).reshape(batch, length, width))
        return x + self.ffn(x)


def gpt() -> nn.Cell:
    return Classifier(Embedding(), *(DecoderLayer() for _ in range(4)), layer_norm(), nn.Dense(256, 1024))


class Lstm(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.cell, self.loss = nn.LSTM(128, 256), nn.MSELoss()

    def construct(self, x: Tensor, target: Tensor) -> Tensor:
        return self.loss(self.cell(x)[0], target)


class InvertedResidual(nn.Cell):
    def __init__(self, cin: int, cout: int, stride: int, expansion: int) -> None:
        super().__init__()
        wide = cin * expansion
        expand = [conv_bn(cin, wide, 1, 1), nn.ReLU6()] if expansion > 1 else []
        depthwise = conv_bn(wide, wide, 3, stride, groups=wide)
        self.body = nn.SequentialCell(*expand, depthwise, nn.ReLU6(), conv_bn(wide, cout, 1, 1))
        self.residual = stride == 1 and cin == cout

    def construct(self, x: Tensor) -> Tensor:
        return x + self.body(x) if self.residual else self.body(x)


def mobilenet() -> nn.Cell:
    return Classifier(
        conv_bn(3, 32, 3, 2), nn.ReLU6(), *(InvertedResidual(*block) for block in INVERTED_RESIDUALS),
        conv_bn(160, 640, 1, 1), nn.ReLU6(), GlobalAverage(), nn.Dense(640, 10),
    )  # fmt: skip


class Patches(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.class_token = ms.Parameter(ops.zeros((1, 1, 192)), "class_token")
        self.position = ms.Parameter(ops.zeros((1, 65, 192)), "position")
        self.project = conv(3, 192, 4, 4)

    def construct(self, x: Tensor) -> Tensor:
        patches = self.project(x).flatten(start_dim=2).swapaxes(1, 2)
        return ops.cat([self.class_token.broadcast_to((x.shape[0], 1, 192)), patches], 1) + self.position


class EncoderLayer(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.attention = layer_norm(192), nn.MultiheadAttention(192, 3, batch_first=True)
        self.ffn = nn.SequentialCell(layer_norm(192), nn.Dense(192, 768), nn.GELU(False), nn.Dense(768, 192))

    def construct(self, x: Tensor) -> Tensor:
        normed = self.norm(x)
        x = x + self.attention(normed, normed, normed, need_weights=False)[0]
        return x + self.ffn(x)


class FirstToken(nn.Cell):
    def construct(self, x: Tensor) -> Tensor:
        return x[:, 0]


def vit() -> nn.Cell:
    return Classifier(Patches(), *(EncoderLayer() for _ in range(4)), FirstToken(), layer_norm(192), nn.Dense(192, 10))


class Dcgan(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.generator = nn.SequentialCell(
            nn.Conv2dTranspose(100, 256, 4, 1, "valid"), nn.BatchNorm2d(256), nn.ReLU(),
            nn.Conv2dTranspose(256, 128, 4, 2, "pad", 1), nn.BatchNorm2d(128), nn.ReLU(),
            nn.Conv2dTranspose(128, 64, 4, 2, "pad", 1), nn.BatchNorm2d(64), nn.ReLU(),
            nn.Conv2dTranspose(64, 3, 4, 2, "pad", 1), nn.Tanh(),
        )  # fmt: skip
        self.discriminator = nn.SequentialCell(
            conv(3, 64, 4, 2, 1, bias=False), nn.LeakyReLU(0.2),
            conv(64, 128, 4, 2, 1, bias=False), nn.BatchNorm2d(128), nn.LeakyReLU(0.2),
            conv(128, 256, 4, 2, 1, bias=False), nn.BatchNorm2d(256), nn.LeakyReLU(0.2),
            conv(256, 1, 4, bias=False),
        )  # fmt: skip
        self.loss = nn.BCEWithLogitsLoss()

    def judge(self, images: Tensor, label: float) -> Tensor:
        logits = self.discriminator(images)
        return self.loss(logits, ops.ones_like(logits) * label)

    def generator_loss(self, noise: Tensor) -> tuple[Tensor, Tensor]:
        fake = self.generator(noise)
        return self.judge(fake, 1.0), fake

    def discriminator_loss(self, real: Tensor, fake: Tensor) -> Tensor:
        return self.judge(real, 1.0) + self.judge(fake, 0.0)


class CachedDecoderLayer(DecoderLayer):
    def construct(self, x: Tensor, past: KeysAndValues) -> tuple[Tensor, KeysAndValues]:
        q, k, v = ops.unstack(self.qkv(x).reshape(-1, 3, 4, 1, 64), 1)
        if past is not None:
            k, v = ops.cat([past[0], k], 2), ops.cat([past[1], v], 2)
        attention = ops.softmax(ops.matmul(q, k.swapaxes(2, 3)) * 0.125, -1)
        x = x + self.out(ops.matmul(attention, v).reshape(x.shape))
        return x + self.ffn(x), (k, v)


class Decoder(nn.Cell):
    """Takes one token of each sequence. Gives the likeliest next token, its logit, and the longer cache."""

    def __init__(self) -> None:
        super().__init__()
        self.token, self.position = nn.Embedding(1024, 256), nn.Embedding(128, 256)
        self.layers = nn.CellList([CachedDecoderLayer() for _ in range(4)])
        self.head = nn.SequentialCell(layer_norm(), nn.Dense(256, 1024))

    def construct(
        self, token: Tensor, position: Tensor, cache: list[KeysAndValues]
    ) -> tuple[Tensor, Tensor, list[KeysAndValues]]:
        x, longer = self.token(token) + self.position(position), []
        for layer, past in zip(self.layers, cache, strict=True):
            x, present = layer(x, past)
            longer.append(present)
        logit, token = ops.max(self.head(x), -1)
        return token, logit, longer


MODELS = {
    "mlp": mlp, "lenet": lenet, "unet": UNet, "resnet18": resnet18, "gpt": gpt, "lstm": Lstm,
    "mobilenet": mobilenet, "vit": vit, "dcgan": Dcgan, "sampling": UNet, "generation": Decoder,
}  # fmt: skip
