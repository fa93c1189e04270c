"""Races examples/gpt2.py against the transformers library on PyTorch, and prints the tokens a second.

The example's logits, computed step by step with its cache, must first match those of one pass of the library's. Then
the two take turns at continuing one prompt greedily, in float32, and must give the same tokens. A turn's time includes
reading the prompt. The ratio is the median over rounds. This needs the `examples` extra.
"""

import argparse
import json
import random
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import peers
from field import Resident, describe_setup, new_file, positive
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

TEXT = "The keeper climbed the old lighthouse every evening, lit the lamp, and wrote down each ship that passed. "
TOLERANCE = 1e-3
TUNING = {"sorus": "sorus", "transformers": "torch:eager", "transformers+tcmalloc": "torch:fused"}


def folder_of(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model).absolute()
    files = [hf_hub_download(model, name) for name in ("config.json", "tokenizer.json", "model.safetensors")]
    return Path(files[0]).parent


def race(folder: Path, prompt_tokens: int, new_tokens: int, rounds: int, figure: str) -> dict[str, Any]:
    rates: dict[str, list[float]] = {name: [] for name in TUNING}
    length = prompt_tokens + new_tokens
    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(TEXT * length).ids[:length]
    with ExitStack() as cleanup:
        scratch, field = Path(cleanup.enter_context(tempfile.TemporaryDirectory())), {}
        for name, tuning in TUNING.items():
            python = [sys.executable, "-m", "sorus", "run"] if name == "sorus" else [peers.torch_with("transformers")]
            words = (peers.CONTESTANTS / "gpt2_generation.py", name, folder, scratch / name, prompt_tokens, *ids)
            field[name] = Resident(tuning, [*python, *map(str, words)], cleanup)
        difference = float(np.abs(np.load(scratch / "sorus.npy") - np.load(scratch / "transformers.npy")).max())
        print(f"The logits differ by at most {difference:.1e} (the limit is {TOLERANCE})", flush=True)
        if not difference <= TOLERANCE:
            raise SystemExit("The logits do not match.")
        for _ in range(rounds):
            for name in random.sample(list(field), len(field)):
                field[name].figures = field[name].ask("generate")
                rates[name].append(field[name].figures[figure])
            if len({contestant.figures["digest"] for contestant in field.values()}) > 1:
                raise SystemExit("The contestants generate different tokens.")
    peaks = {name: contestant.figures["peak_mb"] for name, contestant in field.items()}
    print(f"{'':24}{'median tokens/s':>16}{'best':>8}{'peak MB':>9}")
    for name, values in rates.items():
        print(f"  {name:<22}{median(values):>16.1f}{max(values):>8.1f}{peaks[name]:>9.0f}")
    rival = max(list(rates)[1:], key=lambda name: median(rates[name]))
    ratio = median(ours / theirs for ours, theirs in zip(rates["sorus"], rates[rival], strict=True))
    print(f"  sorus: {ratio:.2f} times the speed of {rival} (the target is 1)")
    return {"logit_difference": difference, "rates": rates, "peak_mb": peaks, "rival": rival, "ratio": ratio}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name on Hugging Face, or a folder")
    parser.add_argument("--prompt-tokens", type=positive, default=16)
    parser.add_argument("--new-tokens", type=positive, default=64)
    parser.add_argument("--rounds", type=positive, default=7)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1")
    parser.add_argument("--json", type=new_file, metavar="FILE", help="write the figures there")
    parser.add_argument("--check", action="store_true", help="fail if Sorus is the slower")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that frozen contestants are ended too
    figure = "cpu_rate" if args.cpu_time else "rate"
    result = race(folder_of(args.model), args.prompt_tokens, args.new_tokens, args.rounds, figure)
    if args.json:
        setup = describe_setup(["sorus", "torch"])
        setup["versions"] |= peers.versions(peers.python_of("torch"), "transformers")
        args.json.write_text(json.dumps(setup | result, indent=1) + "\n")
    sys.exit(args.check and result["ratio"] < 1)


if __name__ == "__main__":
    main()
