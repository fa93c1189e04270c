"""A contestant's side of the race: it times its own steps on request, and replies in lines of JSON."""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable

Step = Callable[[int], float]  # runs step i to its end, and gives the loss, or some other digest of the result


def reply(**figures: float) -> None:
    print("RACE", json.dumps(figures), flush=True)


def timed(step: Step, index: int) -> tuple[float, float]:
    start = time.perf_counter()
    loss = step(index)
    return time.perf_counter() - start, loss


def serve(make_step: Callable[[str, str, int], Step]) -> None:
    """Takes WORKLOAD VARIANT BATCH_SCALE from the command line, then runs steps for the seconds on each input line."""
    workload, variant, batch_scale = sys.argv[1:]
    step = make_step(workload, variant, int(batch_scale))
    seconds, losses = zip(*(timed(step, 0) for _ in range(4)), strict=True)
    reply(
        first_step_s=seconds[0],
        second_step_s=seconds[1],
        third_step_s=seconds[2],
        fourth_step_s=seconds[3],
        first_loss=losses[0],
        fall=losses[0] - losses[2],  # two updates on one batch: a wrong gradient shows here
    )
    for line in sys.stdin:
        samples: list[float] = []
        deadline = time.perf_counter() + float(line)
        while not samples or time.perf_counter() < deadline:
            elapsed, loss = timed(step, len(samples))
            samples.append(elapsed)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        reply(ms=statistics.median(samples) * 1e3, loss=loss, peak_mb=peak_mb)
