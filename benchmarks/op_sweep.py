"""Times the most used ops against PyTorch, forward and backward, on about a million elements.

A ratio is the median over rounds of (PyTorch's time / Sorus's): above 1, Sorus is ahead. PyTorch is given tcmalloc.
"""

import argparse
import math
from contextlib import ExitStack
from statistics import geometric_mean, median

import peers
from contestants.op_cases import cases
from field import Resident, positive

TURN_SECONDS = 0.04
# Their results are random, so their sums agree only roughly.
RANDOM = ("randn", "rand", "randint", "multinomial", "dropout")


def main() -> None:
    known = list(cases(None, None, None))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ops", nargs="*", metavar="OP", help="by default, all")
    parser.add_argument("--rounds", type=positive, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.ops) - set(known):
        parser.error(f"{', '.join(unknown)} is not among {', '.join(known)}")

    ratios = {}
    with ExitStack() as cleanup:
        torch, sorus = (
            Resident(name, [peers.python_of(side), str(peers.CONTESTANTS / "op_timer.py"), side], cleanup)
            for side, name in (("torch", "torch:fused"), ("sorus", "sorus:eager"))
        )
        print(f"{'':<34}{'Sorus ms':>10}{'PyTorch ms':>12}{'ratio':>8}")
        for op in arguments.ops or known:
            times = []
            for _ in range(arguments.rounds):
                theirs = torch.ask(TURN_SECONDS, 0, op)
                ours = sorus.ask(TURN_SECONDS, int(theirs["with_gradients"]), op)
                times.append((ours["ms"], theirs["ms"], theirs["ms"] / ours["ms"]))
            if not math.isclose(ours["digest"], theirs["digest"], rel_tol=0.1 if op in RANDOM else 1e-3):
                raise SystemExit(f"The results of {op} sum to {ours['digest']}, but PyTorch's to {theirs['digest']}")
            our_ms, their_ms, ratios[op] = map(median, zip(*times, strict=True))
            print(f"{op:<34}{our_ms:>10.3f}{their_ms:>12.3f}{ratios[op]:>8.2f}", flush=True)
    slowest = ", ".join(f"{op} {ratios[op]:.2f}" for op in sorted(ratios, key=ratios.__getitem__)[:5])
    print(f"geometric mean of {len(ratios)} ratios: {geometric_mean(ratios.values()):.2f}; the lowest: {slowest}")


if __name__ == "__main__":
    main()
