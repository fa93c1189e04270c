"""Gives each kernel's share of this machine's measured arithmetic peak or memory bandwidth.

The limits are measured again in every round, next to the kernels, and a share is the median over rounds.
Convolutions are credited with the direct method's multiplications, so Winograd's can pass 100%.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from field import positive

import sorus as ms
from sorus import Tensor, nn, ops

WORKING_SET = 32 << 20


class Kernel(NamedTuple):
    name: str
    run: Callable[[], object]
    flops: float = 0
    bytes_moved: float = 0


def images(batch: int, channels: int, size: int) -> Tensor:
    return ops.randn(batch, size, size, channels).permute(0, 3, 1, 2)


def with_gradients(function: Callable[..., Tensor], *inputs: Tensor) -> Callable[[], object]:
    gradient = ms.grad(function, tuple(range(len(inputs))), sens_param=True)
    seed = function(*inputs) * 1
    return lambda: gradient(*inputs, seed)


def dense(rows: int, depth: int, columns: int, dtype: ms.dtype.Type = ms.float32) -> Kernel:
    inputs = ops.randn(rows, depth).astype(dtype), ops.randn(columns, depth).astype(dtype)
    name = f"dense {rows}x{depth}x{columns} {dtype}"
    return Kernel(name, with_gradients(ops.dense, *inputs), 6 * rows * depth * columns)


def conv(in_channels: int, out_channels: int, size: int, kernel: int, stride: int = 1, groups: int = 1) -> Kernel:
    x, weight = images(32, in_channels, size), ops.randn(out_channels, in_channels // groups, kernel, kernel)
    run = with_gradients(lambda x, w: ops.conv2d(x, w, stride=stride, pad_mode="same", groups=groups), x, weight)
    name = f"conv {kernel}x{kernel}/{stride} {in_channels}>{out_channels} at {size}"
    if groups > 1:
        return Kernel(f"depthwise {name}", run, bytes_moved=6 * x.nbytes)
    return Kernel(name, run, 6 * 32 * (size // stride) ** 2 * weight.size)


def kernels() -> Iterator[Kernel]:
    """Products and convolutions run all three passes, and the others the forward pass."""
    yield from (dense(1024, 1024, 1024, dtype) for dtype in (ms.float32, ms.bfloat16, ms.float16))
    yield dense(64, 784, 512)
    yield from (conv(64, 64, 32, 3), conv(256, 256, 8, 3), conv(64, 128, 32, 3, 2), conv(192, 64, 14, 1))
    yield from (conv(3, 64, 32, 3), conv(128, 128, 32, 3, groups=128))

    x, y = images(32, 128, 32), images(32, 128, 32)
    rows = ops.randn(4096, 1024)
    batch_norm, layer_norm = nn.BatchNorm2d(128).set_train(), nn.LayerNorm((1024,))
    weight = ms.Parameter(ops.randn(2048, 1024))
    adam, gradients = nn.Adam([weight]), (ops.randn(2048, 1024),)
    yield Kernel("add", lambda: x + y, bytes_moved=3 * x.nbytes)
    yield Kernel("silu", lambda: ops.silu(x), bytes_moved=2 * x.nbytes)
    yield Kernel("sum over pixels", lambda: x.sum((0, 2, 3)), bytes_moved=x.nbytes)
    yield Kernel("transpose", lambda: rows.T.copy(), bytes_moved=2 * rows.nbytes)
    yield Kernel("softmax", lambda: ops.softmax(rows, -1), bytes_moved=2 * rows.nbytes)
    yield Kernel("layer norm", lambda: layer_norm(rows), bytes_moved=2 * rows.nbytes)
    yield Kernel("batch norm", lambda: batch_norm(x), bytes_moved=3 * x.nbytes)
    yield Kernel("max pool 2x2", lambda: ops.max_pool2d(x, 2), bytes_moved=1.5 * x.nbytes)
    yield Kernel("adam", lambda: adam(gradients), bytes_moved=7 * weight.nbytes)


def seconds_of(run: Callable[[], object]) -> float:
    run()
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=positive, default=9)
    rounds = parser.parse_args().rounds
    chosen = list(kernels())
    limits, times = [], []
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "limits"), Path(__file__).with_name("limits.cpp")
        subprocess.run(
            [os.environ.get("CXX", "c++"), "-O3", "-march=native", "-pthread", source, "-o", program], check=True
        )
        for _ in range(rounds):
            output = subprocess.check_output([program, str(ms.get_context("runtime_num_threads")), str(WORKING_SET)])
            limits.append([float(word) for word in output.split()])
            times.append([seconds_of(kernel.run) for kernel in chosen])

    peaks, bandwidths = zip(*limits, strict=True)
    print(f"peak {median(peaks):.0f} GFLOP/s; bandwidth {median(bandwidths):.0f} GB/s over {WORKING_SET >> 20} MiB")
    for kernel, seconds in zip(chosen, zip(*times, strict=True), strict=True):
        rates = [(kernel.flops or kernel.bytes_moved) / elapsed / 1e9 for elapsed in seconds]
        share = median(rate / limit for rate, limit in zip(rates, peaks if kernel.flops else bandwidths, strict=True))
        unit = "GFLOP/s" if kernel.flops else "GB/s"
        print(f"{kernel.name:<40}{median(seconds) * 1e3:>8.2f} ms{median(rates):>7.0f} {unit:<8}{share:>5.0%}")


if __name__ == "__main__":
    main()
