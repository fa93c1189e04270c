"""Trains a small transformer to predict the next character of a text, and lets it write.

sorus run examples/char_transformer.py --text book.txt
"""

import argparse
from pathlib import Path
from pydoc_data.topics import topics

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops
from mindspore.common.initializer import Normal

CONTEXT, WIDTH, HEADS, LAYERS, BATCH = 64, 96, 4, 2, 16


class CharTransformer(nn.Cell):
    def __init__(self, letters: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(letters, WIDTH, embedding_table=Normal(0.3))
        self.positions = nn.Embedding(CONTEXT, WIDTH, embedding_table=Normal(0.3))
        self.layers = nn.CellList(
            [
                nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0.0, "gelu", batch_first=True, norm_first=True)
                for _ in range(LAYERS)
            ]
        )
        self.head = nn.SequentialCell(nn.LayerNorm((WIDTH,)), nn.Dense(WIDTH, letters))
        self.is_later = Tensor(np.triu(np.ones((CONTEXT, CONTEXT), bool), 1))

    def construct(self, ids: Tensor) -> Tensor:
        """The logits of the character after each of `ids`, which has the shape (batch, length)."""
        length = ids.shape[1]
        x = self.letters(ids) + self.positions(ops.arange(length))
        for layer in self.layers:
            x = layer(x, self.is_later[:length, :length])
        return self.head(x)


def train(net: CharTransformer, ids: np.ndarray, steps: int) -> None:
    optimizer = nn.Adam(net.trainable_params(), nn.CosineDecayLR(5e-4, 5e-3, steps), beta2=0.99)

    def loss_of(windows: Tensor) -> Tensor:
        logits = net(windows[:, :-1])
        return ops.cross_entropy(logits.reshape(BATCH * CONTEXT, -1), windows[:, 1:].reshape(-1))

    gradient_of = ms.value_and_grad(loss_of, None, optimizer.parameters)

    @ms.jit
    def step(windows: Tensor) -> Tensor:
        loss, gradients = gradient_of(windows)
        optimizer(ops.clip_by_global_norm(gradients, 1.0))
        return loss

    net.set_train()
    for number in range(1, steps + 1):
        starts = np.random.randint(len(ids) - CONTEXT, size=(BATCH, 1))
        loss = step(Tensor(ids[starts + np.arange(CONTEXT + 1)]))
        if number % 100 == 0 or number in (1, steps):
            print(f"step {number}: loss {loss.item():.3f}", flush=True)


def write(net: CharTransformer, start: list[int], count: int, temperature: float = 0.7) -> list[int]:
    net.set_train(False)
    ids = list(start)
    for _ in range(count):
        logits = net(Tensor([ids[-CONTEXT:]]))[0, -1]
        ids.append(ops.multinomial(ops.softmax(logits / temperature), 1).item())
    return ids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--text", type=Path, help="a UTF-8 file; by default, the help that comes with Python")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--write", type=int, default=400, help="how many characters")
    args = parser.parse_args()
    text = args.text.read_text("utf-8") if args.text else " ".join(" ".join(topics.values()).split())
    if len(text) <= CONTEXT:
        parser.error(f"the text must have more than {CONTEXT} characters, but has {len(text)}")

    ms.set_seed(0)
    letters = sorted(set(text))
    id_of = {letter: number for number, letter in enumerate(letters)}
    ids = np.array([id_of[letter] for letter in text], np.int32)
    net = CharTransformer(len(letters))
    train(net, ids, args.steps)
    print("".join(letters[number] for number in write(net, ids[:8].tolist(), args.write)))


if __name__ == "__main__":
    main()
