"""One side of the GPT-2 race: FRAMEWORK FOLDER LOGITS_FILE PROMPT_TOKENS IDS. It generates once for each input line."""

import resource
import sys
import time
import zlib
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
from protocol import reply

Generate = Callable[[list[int], int], list[int]]  # greedily
Logits = Callable[[list[int], list[int]], np.ndarray]  # after the prompt, and then after each further token


def sorus_side(folder: str) -> tuple[Generate, Logits]:
    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))
    import gpt2
    from mindspore import Tensor

    net = gpt2.load(folder)

    def logits(prompt: list[int], further: list[int]) -> np.ndarray:
        rows, cache = [], None
        for ids in (prompt, *([token] for token in further)):
            row, cache = net(Tensor([ids]), cache)
            rows.append(row[0].asnumpy())
        return np.stack(rows)

    return lambda prompt, count: list(islice(gpt2.generate(net, prompt, 0), count)), logits


def transformers_side(folder: str) -> tuple[Generate, Logits]:
    import torch
    from transformers import AutoModelForCausalLM

    net = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()

    @torch.inference_mode()
    def generate(prompt: list[int], count: int) -> list[int]:
        ids = net.generate(torch.tensor([prompt]), max_new_tokens=count, do_sample=False, eos_token_id=None)
        return ids[0, len(prompt) :].tolist()

    @torch.inference_mode()
    def logits(prompt: list[int], further: list[int]) -> np.ndarray:
        return net(torch.tensor([prompt + further])).logits[0, len(prompt) - 1 :].numpy()

    return generate, logits


def take_turn(generate: Generate, prompt: list[int], count: int) -> None:
    start, start_cpu = time.perf_counter(), time.process_time()
    tokens = generate(prompt, count)
    reply(
        rate=len(tokens) / (time.perf_counter() - start),
        cpu_rate=len(tokens) / (time.process_time() - start_cpu),
        digest=zlib.crc32(str(tokens).encode()),
        peak_mb=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    )


if __name__ == "__main__":
    framework, folder, logits_file, *numbers = sys.argv[1:]
    generate, logits = (sorus_side if framework == "sorus" else transformers_side)(folder)
    length, *ids = map(int, numbers)
    prompt, further = ids[:length], ids[length:]
    np.save(logits_file, logits(prompt, further[:-1]))
    take_turn(generate, prompt, len(further))
    for _ in sys.stdin:
        take_turn(generate, prompt, len(further))
