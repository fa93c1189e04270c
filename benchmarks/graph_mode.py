"""Measures what graph mode gains and what it costs, in interleaved rounds.

fusion     ten elementwise ops on four million float32 elements under jit, against eager PyTorch
compiling  how much longer the first steps take than in eager mode; a step is compiled when it first repeats
shapes     graph mode against eager mode, when the shapes change on every call
"""

import argparse
import json
import random
from contextlib import ExitStack
from statistics import median
from typing import Any

from field import Contestant, compete, describe_setup, new_file, positive, print_table
from race import CORE

MODES = ("sorus:graph", "sorus:eager")
FIRST_STEPS = ("first", "second", "third", "fourth")
CHANGING_SHAPES = {
    "growing": "16 forward passes of a transformer, each one token longer than the last; no shape comes twice",
    "ragged": "16 training steps of it, on 4 to 8 sequences of 8 to 64 tokens; shapes repeat by chance",
    "generation": "64 tokens decoded with a key-value cache; the same shapes come again with each text",
}


def fusion(rounds: int) -> dict[str, Any]:
    graph, _, *rivals = field = compete("elementwise", (*MODES, "torch:fused", "torch:eager"), rounds)
    print_table(field)
    speeds = {rival.name: graph.speedup_over(rival) for rival in rivals}
    plain, tuned = speeds["torch:eager"], speeds["torch:fused"]
    print(f"  jit is {plain:.2f} times as fast as eager PyTorch, and {tuned:.2f} with tcmalloc given to PyTorch")
    return {"contestants": {c.name: c.record() for c in field}, "speed": speeds}


def first_steps(name: str, workload: str) -> list[float]:
    with ExitStack() as cleanup:
        figures = Contestant(name, workload, 1, cleanup).figures
    return [figures[f"{step}_step_s"] * 1e3 for step in FIRST_STEPS]


def compiling(rounds: int) -> dict[str, Any]:
    """Every round starts new processes, because a process compiles a step only once."""
    print("milliseconds in eager mode, and how many more in graph mode")
    print(f"{'step':<18}" + "".join(f"{step:>18}" for step in FIRST_STEPS))
    results = {}
    for workload in CORE:
        runs = [{name: first_steps(name, workload) for name in random.sample(MODES, 2)} for _ in range(rounds)]
        results[workload] = {
            step: {
                "eager_ms": median(run["sorus:eager"][index] for run in runs),
                "extra_ms": median(run["sorus:graph"][index] - run["sorus:eager"][index] for run in runs),
            }
            for index, step in enumerate(FIRST_STEPS)
        }
        row = "".join(f"{step['eager_ms']:>10.1f}{step['extra_ms']:>+8.1f}" for step in results[workload].values())
        print(f"  {workload:<16}{row}", flush=True)
    return results


def shapes(rounds: int) -> dict[str, Any]:
    results = {}
    for workload, description in CHANGING_SHAPES.items():
        # One step a turn, so that in each round both modes see the same shapes.
        graph, eager = field = compete(workload, MODES, rounds, turn_seconds=0)
        print_table(field)
        speed, memory = graph.speedup_over(eager), graph.figures["peak_mb"] / eager.figures["peak_mb"]
        print(f"  {description}\n  graph mode is {speed:.2f} times as fast, in {memory:.2f} of the memory")
        results[workload] = {"contestants": {c.name: c.record() for c in field}, "speed": speed, "memory": memory}
    return results


PARTS = {"fusion": fusion, "compiling": compiling, "shapes": shapes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all")
    parser.add_argument("--rounds", type=positive, default=9)
    parser.add_argument("--json", type=new_file, metavar="FILE", help="write the figures there")
    args = parser.parse_args()
    if unknown := [part for part in args.parts if part not in PARTS]:
        parser.error(f"unknown parts {unknown}: choose from {', '.join(PARTS)}")
    results = {part: PARTS[part](args.rounds) for part in args.parts or PARTS}
    if args.json:
        setup = describe_setup(["sorus", "torch"] if "fusion" in results else ["sorus"])
        args.json.write_text(json.dumps(setup | results, indent=1) + "\n")


if __name__ == "__main__":
    main()
