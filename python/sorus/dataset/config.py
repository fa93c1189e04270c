"""Settings that iterators read when they are created."""

from __future__ import annotations

import os
import random
from dataclasses import dataclass

import numpy as np

from sorus._compat.missing import missing_names
from sorus.common import seed as global_seed
from sorus.dataset._checks import flag, whole_number

_DEFAULT_SEED = 5489


@dataclass
class _Settings:
    seed: int | None = None
    global_seed_changes: int = 0
    prefetch_size: int = 16
    workers: int | None = None
    numa: bool = False
    shared_memory: bool = True


_settings = _Settings()


def _chosen_seed() -> int | None:
    """The seed from the later of `set_seed` and `mindspore.set_seed`, or None if neither was called."""
    return _settings.seed if _settings.global_seed_changes == global_seed.seed_changes() else global_seed.get_seed()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def set_seed(seed: int) -> None:
    """Makes every new iterator repeat one order, and seeds NumPy's and Python's global generators."""
    _settings.seed = whole_number(seed, "seed", 0, 2**32 - 1)
    _settings.global_seed_changes = global_seed.seed_changes()
    np.random.seed(_settings.seed)
    random.seed(_settings.seed)


def get_seed() -> int:
    """The datasets' seed. Until one is set this is 5489, and iterators seed themselves at random."""
    seed = _chosen_seed()
    return _DEFAULT_SEED if seed is None else seed


def set_prefetch_size(size: int) -> None:
    """Sets the slots in each queue of a pipeline. A slot holds one large row, or up to 64 small ones."""
    _settings.prefetch_size = whole_number(size, "size", 1)


def get_prefetch_size() -> int:
    """The slots in each queue of a pipeline."""
    return _settings.prefetch_size


def set_num_parallel_workers(num: int) -> None:
    """Sets the workers of each stage that is not given `num_parallel_workers`."""
    _settings.workers = whole_number(num, "num", 1)


def get_num_parallel_workers() -> int:
    """The default workers of a stage: at first the number of cores, up to 8."""
    return _settings.workers or min(_cores(), 8)


def set_numa_enable(numa_enable: bool) -> None:
    """Records a hint about hardware. Sorus binds no thread to a NUMA node."""
    _settings.numa = flag(numa_enable, "numa_enable")


def get_numa_enable() -> bool:
    """What `set_numa_enable` was last given."""
    return _settings.numa


def set_enable_shared_mem(enable: bool) -> None:
    """Records a hint about hardware. Worker processes always send their rows through sockets."""
    _settings.shared_memory = flag(enable, "enable")


def get_enable_shared_mem() -> bool:
    """What `set_enable_shared_mem` was last given."""
    return _settings.shared_memory


__all__ = [
    "get_enable_shared_mem", "get_num_parallel_workers", "get_numa_enable", "get_prefetch_size", "get_seed",
    "set_enable_shared_mem", "set_num_parallel_workers", "set_numa_enable", "set_prefetch_size", "set_seed",
]  # fmt: skip
__getattr__ = missing_names(__name__)
