"""Continues a text with GPT-2. A cache of keys and values lets each step compute only the newest token.

pip install '.[examples]'
sorus run examples/gpt2.py "The old lighthouse"
"""

import argparse
import json
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops
from safetensors.numpy import load_file
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

Past = tuple[Tensor, Tensor]  # one block's keys and values, each of the shape (batch, heads, positions, head size)


class Block(nn.Cell):
    def __init__(self, width: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.norm1 = nn.LayerNorm((width,), epsilon=epsilon)
        self.qkv = nn.Dense(width, 3 * width)
        self.merge = nn.Dense(width, width)
        self.norm2 = nn.LayerNorm((width,), epsilon=epsilon)
        self.expand = nn.Dense(width, 4 * width, activation=nn.GELU())
        self.shrink = nn.Dense(4 * width, width)

    def construct(self, x: Tensor, mask: Tensor, past: Past | None) -> tuple[Tensor, Past]:
        batch, length, _ = x.shape
        q, k, v = self.qkv(self.norm1(x)).reshape(batch, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4).unbind()
        if past is not None:
            k, v = ops.cat([past[0], k], 2), ops.cat([past[1], v], 2)
        weights = ops.softmax(q @ k.swapaxes(2, 3) * q.shape[-1] ** -0.5 + mask)
        x = x + self.merge((weights @ v).swapaxes(1, 2).reshape(x.shape))
        return x + self.shrink(self.expand(self.norm2(x))), (k, v)


class GPT2(nn.Cell):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, epsilon = config["n_embd"], config["layer_norm_epsilon"]
        self.context, self.end_token = config["n_positions"], config["eos_token_id"]
        self.tokens = nn.Embedding(config["vocab_size"], width)
        self.positions = nn.Embedding(self.context, width)
        self.blocks = nn.CellList([Block(width, config["n_head"], epsilon) for _ in range(config["n_layer"])])
        self.norm = nn.LayerNorm((width,), epsilon=epsilon)
        self.mask = Tensor(np.triu(np.full((self.context, self.context), -np.inf), 1), ms.float32)

    def construct(self, ids: Tensor, cache: list[Past] | None = None) -> tuple[Tensor, list[Past]]:
        """Reads `ids` after what `cache` has seen. Gives the logits of the next token, and the longer cache."""
        start = 0 if cache is None else cache[0][0].shape[2]
        end = start + ids.shape[1]
        x = self.tokens(ids) + self.positions(ops.arange(start, end))
        longer = []
        for number, block in enumerate(self.blocks):
            x, past = block(x, self.mask[start:end, :end], None if cache is None else cache[number])
            longer.append(past)
        return ops.dense(self.norm(x[:, -1]), self.tokens.embedding_table), longer


def find(model: str, name: str) -> str:
    """The path of one of a model's files, which is downloaded unless `model` is a folder."""
    if not Path(model).is_dir():
        from huggingface_hub import hf_hub_download

        return hf_hub_download(model, name)
    if not (path := Path(model, name)).is_file():
        raise SystemExit(f"The folder {model} has no {name}.")
    return str(path)


def load(model: str) -> GPT2:
    config = json.loads(Path(find(model, "config.json")).read_text())
    if config.get("model_type") != "gpt2":
        raise SystemExit(f"{model} is not a GPT-2: its type is {config.get('model_type')!r}.")
    net = GPT2(config)
    saved = load_file(find(model, "model.safetensors"))
    saved = {name.removeprefix("transformer."): array for name, array in saved.items()}

    def fill(parameter: ms.Parameter, array: np.ndarray) -> None:
        parameter.set_data(Tensor(np.ascontiguousarray(array), ms.float32))

    fill(net.tokens.embedding_table, saved.pop("wte.weight"))
    fill(net.positions.embedding_table, saved.pop("wpe.weight"))
    layers = {"ln_f": net.norm}
    for number, block in enumerate(net.blocks):
        layers |= {
            f"h.{number}.ln_1": block.norm1,
            f"h.{number}.attn.c_attn": block.qkv,
            f"h.{number}.attn.c_proj": block.merge,
            f"h.{number}.ln_2": block.norm2,
            f"h.{number}.mlp.c_fc": block.expand,
            f"h.{number}.mlp.c_proj": block.shrink,
        }
    for name, layer in layers.items():
        weight, bias = layer.trainable_params()
        fill(weight, saved.pop(f"{name}.weight").T)  # the file's matrices are (inputs, outputs)
        fill(bias, saved.pop(f"{name}.bias"))
    return net


def choose(logits: Tensor, temperature: float, top_k: int = 40) -> int:
    """Draws one of the likeliest tokens, or at a temperature of zero takes the very likeliest."""
    if temperature == 0:
        return int(logits.argmax())
    best, tokens = ops.topk(logits, min(top_k, len(logits)))
    return int(tokens[ops.multinomial(ops.softmax(best / temperature), 1)[0]])


def generate(net: GPT2, prompt: list[int], temperature: float) -> Iterator[int]:
    """Gives one token after another, until the model's context is full."""
    unread, cache = prompt, None
    for _ in range(net.context - len(prompt)):
        logits, cache = net(Tensor([unread]), cache)
        unread = [choose(logits[0], temperature)]
        yield unread[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prompt", nargs="?", default="The old lighthouse")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name on Hugging Face, or a folder")
    parser.add_argument("--tokens", type=int, default=60, help="the most to add")
    parser.add_argument("--temperature", type=float, default=0.8, help="0 always takes the likeliest token")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.tokens < 0 or not args.temperature >= 0:
        parser.error(f"--tokens and --temperature cannot be negative, but are {args.tokens} and {args.temperature}")

    ms.set_seed(args.seed)
    net, tokenizer = load(args.model), Tokenizer.from_file(find(args.model, "tokenizer.json"))
    prompt = tokenizer.encode(args.prompt).ids or [net.end_token]
    if len(prompt) >= net.context:
        parser.error(f"the prompt has {len(prompt)} tokens, but the model takes at most {net.context - 1}")
    text = DecodeStream(prompt)  # holds back the bytes of a character that is not yet whole
    print(args.prompt, end="", flush=True)
    tokens = takewhile(lambda token: token != net.end_token, generate(net, prompt, args.temperature))
    for token in islice(tokens, args.tokens):
        print(text.step(tokenizer, token) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    main()
