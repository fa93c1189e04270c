"""Races Sorus's data pipelines against MindSpore's and PyTorch's DataLoader, and prints the rows a second.

Contestants take turns of one epoch, on files that this program writes. A ratio is the median over rounds of Sorus's
rate divided by the faster peer's. Then Sorus alone runs on ten times the rows, which should take no more memory.
"""

import argparse
import json
import os
import random
import signal
import struct
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import peers
from field import Resident, describe_setup, new_file, positive
from PIL import Image


class Pipeline(NamedTuple):
    rows: int
    target: float
    text: str


PIPELINES = {
    "jpeg": Pipeline(1024, 1.5, "JPEG of 500x375: Decode, RandomResizedCrop to 224, flip, normalise, transpose, batch"),
    "jpeg_crop_decode": Pipeline(1024, 1.0, "the same with RandomCropDecodeResize"),
    "mnist": Pipeline(20_000, 5.0, "MNIST: rescale, normalise, transpose, cast the label, batch"),
    "python": Pipeline(40_000, 1.2, "a Python source of 32 floats and a label: shuffle, batch"),
}
FRAMEWORKS = ("sorus", "mindspore", "torch")
FLAT_MEMORY = 1.15


def write_photos(folder: Path, rows: int) -> None:
    """Noise at several scales, which at quality 90 takes about the 2.5 bits a pixel of a photograph."""
    generator, different = np.random.default_rng(0), 32
    for number in range(rows):
        path = folder / str(number % 8) / f"{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        if number >= different:
            os.link(path.with_stem(str(number % different)), path)
            continue
        pixels = np.full((375, 500, 3), 128.0)
        for cell, strength, channels in ((64, 50, 3), (12, 16, 3), (4, 12, 1), (1, 4, 1)):
            noise = generator.normal(0, strength, (channels, 375 // cell, 500 // cell)).astype(np.float32)
            pixels += np.dstack([Image.fromarray(plane).resize((500, 375)) for plane in noise])
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)


def write_digits(folder: Path, rows: int) -> None:
    generator = np.random.default_rng(0)
    with (folder / "train-images-idx3-ubyte").open("wb") as file:
        file.write(struct.pack(">4i", 2051, rows, 28, 28))
        file.writelines(generator.bytes(28 * 28) for _ in range(rows))
    labels = generator.integers(10, size=rows, dtype=np.uint8)
    (folder / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 2049, rows) + labels.tobytes())


def start(frameworks: list[str], pipeline: str, rows: int, cleanup: ExitStack) -> list[Resident]:
    """Each has run one epoch."""
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    if pipeline != "python":
        (write_digits if pipeline == "mnist" else write_photos)(folder, rows)
    field = []
    for name in frameworks:
        python = [peers.python_of(name), *(["-m", "sorus", "run"] if name == "sorus" else [])]
        script = peers.CONTESTANTS / "data_pipelines.py"
        field.append(Resident(name, [*python, str(script), name, pipeline, str(folder), str(rows)], cleanup))
    if len(work := {(each.figures["rows"], each.figures["row_bytes"]) for each in field}) > 1:
        raise SystemExit(f"On {pipeline}, the contestants disagree on the rows and their bytes: {work}")
    return field


def race(pipeline: str, frameworks: list[str], rounds: int) -> dict[str, Any]:
    rows, target, text = PIPELINES[pipeline]
    rates: dict[str, list[float]] = {name: [] for name in frameworks}
    with ExitStack() as cleanup:
        field = start(frameworks, pipeline, rows, cleanup)
        for _ in range(rounds):
            for contestant in random.sample(field, len(field)):
                contestant.figures = contestant.ask("epoch")
                rates[contestant.name].append(contestant.figures["rate"])
    peaks = {contestant.name: contestant.figures["peak_mb"] for contestant in field}
    print(f"{pipeline}: {text}\n{'':12}{'median rows/s':>15}{'best':>12}{'peak MB':>9}")
    for name, values in rates.items():
        print(f"  {name:<10}{median(values):>15,.0f}{max(values):>12,.0f}{peaks[name]:>9.0f}")
    with ExitStack() as cleanup:
        larger = start(["sorus"], pipeline, 10 * rows, cleanup)[0].figures["peak_mb"]
    result = {"rates": rates, "peak_mb": peaks, "peak_mb_at_ten_times": larger}
    result["met"] = larger <= FLAT_MEMORY * peaks["sorus"]
    if rival := max(frameworks[1:], key=lambda name: median(rates[name]), default=None):
        ratio = median(ours / theirs for ours, theirs in zip(rates["sorus"], rates[rival], strict=True))
        result |= {"rival": rival, "ratio": ratio, "met": result["met"] and ratio >= target}
        print(f"  sorus: {ratio:.2f} times {rival}'s speed (the target is {target})")
    print(f"  sorus: {larger:.0f} MB with ten times the rows", flush=True)
    return result


def main() -> None:
    listing = "pipelines:\n" + "\n".join(f"  {name:<18}{each.text}" for name, each in PIPELINES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pipelines", nargs="*", metavar="PIPELINE", help="by default, all")
    parser.add_argument("--peers", nargs="*", choices=FRAMEWORKS[1:], default=FRAMEWORKS[1:])
    parser.add_argument("--rounds", type=positive, default=7)
    parser.add_argument("--json", type=new_file, metavar="FILE", help="write the figures there")
    parser.add_argument("--check", action="store_true", help="fail if a target of speed or memory is missed")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that frozen contestants are ended too
    if unknown := [name for name in args.pipelines if name not in PIPELINES]:
        parser.error(f"unknown pipelines {unknown}: choose from {', '.join(PIPELINES)}")
    frameworks = ["sorus", *dict.fromkeys(args.peers)]
    if "torch" in frameworks:
        peers.torch_with("pillow")
    results = {name: race(name, frameworks, args.rounds) for name in args.pipelines or PIPELINES}
    if args.json:
        args.json.write_text(json.dumps(describe_setup(frameworks) | {"pipelines": results}, indent=1) + "\n")
    sys.exit(args.check and not all(result["met"] for result in results.values()))


if __name__ == "__main__":
    main()
