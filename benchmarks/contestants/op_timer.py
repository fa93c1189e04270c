"""One framework's side of the op sweep. Each input line is a number of seconds and an op's name."""

import inspect
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from op_cases import cases, inputs
from protocol import reply

ARRAYS = inputs()
Run = Callable[[], list[Any]]  # gives the output, and any gradients


def arrays_for(case: Callable[..., Any]) -> tuple[list[np.ndarray], tuple[int, ...]]:
    arrays = [ARRAYS[name] for name in inspect.signature(case).parameters]
    return arrays, tuple(position for position, array in enumerate(arrays) if array.dtype == np.float32)


def on_sorus(name: str, with_gradients: bool) -> Run:
    import sorus as ms

    case = cases(ms.ops, None, None)[name][0]
    arrays, floats = arrays_for(case)
    tensors = [ms.Tensor(array) for array in arrays]
    if not with_gradients:
        return lambda: [case(*tensors)]
    seed = ms.ops.ones_like(case(*tensors))
    differentiated = ms.value_and_grad(case, floats, sens_param=True)

    def run() -> list[Any]:
        output, gradients = differentiated(*tensors, seed)
        return [output, *(gradients if len(floats) > 1 else [gradients])]

    return run


def on_torch(name: str) -> tuple[Run, bool]:
    import torch

    case = cases(None, torch, torch.nn.functional)[name][1]
    arrays, floats = arrays_for(case)
    tensors = [torch.tensor(array, requires_grad=position in floats) for position, array in enumerate(arrays)]
    if not case(*tensors).requires_grad:
        return lambda: [case(*tensors)], False
    seed = torch.ones_like(case(*tensors))

    def run() -> list[Any]:
        output = case(*tensors)
        return [output.detach(), *torch.autograd.grad(output, [tensors[position] for position in floats], seed)]

    return run, True


def main() -> None:
    reply()
    for line in sys.stdin:
        seconds, wanted, name = line.strip().split(" ", 2)
        run, with_gradients = on_torch(name) if sys.argv[1] == "torch" else (on_sorus(name, wanted == "1"), False)
        digest = sum(float(np.abs(result.numpy().astype(np.float64)).sum()) for result in run())
        samples: list[float] = []
        deadline = time.perf_counter() + float(seconds)
        while len(samples) < 3 or time.perf_counter() < deadline:
            start = time.perf_counter()
            run()
            samples.append(time.perf_counter() - start)
        reply(ms=statistics.median(samples) * 1e3, digest=digest, with_gradients=with_gradients)


if __name__ == "__main__":
    main()
