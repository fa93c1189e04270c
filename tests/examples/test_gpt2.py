"""The example reads a tiny random GPT-2 in Hugging Face's format, and must agree with NumPy, which has no cache."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import softmax
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS, WIDTH, HEADS, LAYERS, CONTEXT = 50, 32, 4, 2, 24
CONFIG = {
    "model_type": "gpt2", "vocab_size": WORDS, "n_embd": WIDTH, "n_head": HEADS, "n_layer": LAYERS,
    "n_positions": CONTEXT, "layer_norm_epsilon": 1e-5, "eos_token_id": WORDS,
}  # fmt: skip
PROMPT = [3, 1, 4, 1, 5]


def text_of(ids):
    return " ".join(f"w{number}" for number in ids)


@pytest.fixture
def weights(tmp_path):
    """Also writes the model's folder."""
    layers = {"ln_1": (1,), "ln_2": (1,), "attn.c_attn": (1, 3), "attn.c_proj": (1, 1)}
    layers |= {"mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    layers = {f"h.{number}.{name}": sizes for number in range(LAYERS) for name, sizes in layers.items()}
    generator = np.random.default_rng(0)
    made = {"wte.weight": generator.normal(size=(WORDS, WIDTH)), "wpe.weight": generator.normal(size=(CONTEXT, WIDTH))}
    for name, sizes in (layers | {"ln_f": (1,)}).items():
        made[f"{name}.weight"] = generator.normal(0, 1.0 if len(sizes) == 1 else 0.2, WIDTH * np.array(sizes))
        made[f"{name}.bias"] = generator.normal(0, 0.1, WIDTH * sizes[-1])
    saved = {f"transformer.{name}": array.astype(np.float32) for name, array in made.items()}
    save_file(saved, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    tokenizer = Tokenizer(models.WordLevel({f"w{number}": number for number in range(WORDS)}, "w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return made


def likeliest_after(ids, weights):
    def dense(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["wte.weight"][ids] + weights["wpe.weight"][: len(ids)]
    for block in (f"h.{number}" for number in range(LAYERS)):
        q, k, v = dense(norm(x, f"{block}.ln_1"), f"{block}.attn.c_attn").reshape(len(ids), 3, HEADS, -1).swapaxes(0, 1)
        scores = np.where(np.tri(len(ids)), np.einsum("ihd,jhd->hij", q, k) / np.sqrt(WIDTH / HEADS), -np.inf)
        x = x + dense(np.einsum("hij,jhd->ihd", softmax(scores, -1), v).reshape(x.shape), f"{block}.attn.c_proj")
        h = dense(norm(x, f"{block}.ln_2"), f"{block}.mlp.c_fc")
        x = x + dense(h / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3))), f"{block}.mlp.c_proj")
    return int((norm(x, "ln_f")[-1] @ weights["wte.weight"].T).argmax())


def greedy(weights):
    ids = list(PROMPT)
    while len(ids) < CONTEXT:
        ids.append(likeliest_after(ids, weights))
    assert len(set(ids[len(PROMPT) :])) > 5
    return ids


def test_greedy_text_is_right_until_the_context_is_full(example, weights):
    assert example("gpt2.py", text_of(PROMPT), "--model", ".", "--temperature", 0).strip() == text_of(greedy(weights))


def test_sampling_leaves_the_greedy_path_and_stops_at_the_count(example, weights):
    words = example("gpt2.py", text_of(PROMPT), "--model", ".", "--temperature", 5, "--tokens", 10).split()
    assert len(words) == len(PROMPT) + 10
    assert words != text_of(greedy(weights)).split()[: len(words)]


def test_a_prompt_that_is_too_long_is_refused(example, weights):
    assert "has 30 tokens" in example("gpt2.py", text_of(range(30)), "--model", ".", fails=True)
