"""Measures what graph mode gains and what it costs, in interleaved rounds.

fusion     ten elementwise ops on four million float32 elements under jit, against eager PyTorch
compiling  how much longer the second step, which compiles, takes than the same step in eager mode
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


def first_steps(name: str, workload: str) -> dict[str, float]:
    with ExitStack() as cleanup:
        return Contestant(name, workload, 1, cleanup).figures


def compiling(rounds: int) -> dict[str, Any]:
    """Every round starts new processes, because a process compiles a step only once."""
    print(f"{'compiling, ms':<18}{'eager 2nd':>11}{'graph 2nd':>11}{'extra':>9}{'ratio':>8}{'graph 3rd':>11}")
    results = {}
    for workload in CORE:
        samples = []
        for _ in range(rounds):
            figures = {name: first_steps(name, workload) for name in random.sample(MODES, 2)}
            graph, eager = (figures[name]["second_step_s"] * 1e3 for name in MODES)
            samples.append((eager, graph, graph - eager, graph / eager, figures["sorus:graph"]["third_step_s"] * 1e3))
        eager, graph, extra, ratio, third = map(median, zip(*samples, strict=True))
        print(f"  {workload:<16}{eager:>11.1f}{graph:>11.1f}{extra:>9.1f}{ratio:>8.2f}{third:>11.1f}", flush=True)
        results[workload] = {"eager_ms": eager, "graph_ms": graph, "extra_ms": extra, "ratio": ratio, "next_ms": third}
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
