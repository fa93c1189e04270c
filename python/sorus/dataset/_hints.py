"""The settings of `config` that tune machinery which Sorus does not have. They are checked and remembered."""

from __future__ import annotations

import warnings
from typing import Any

from sorus._errors import error
from sorus.dataset._checks import flag, whole_number

_given: dict[str, Any] = {}


def _one_of(value: object, name: str, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str):
        raise error(TypeError, f"the '{name}' must be a str, but got {value!r}.")
    if value not in choices:
        raise error(ValueError, f"the '{name}' must be one of {choices}, but got {value!r}.")
    return value


def set_numa_enable(numa_enable: bool) -> None:
    """A hint. Sorus binds no thread to a NUMA node."""
    _given["numa_enable"] = flag(numa_enable, "numa_enable")


def get_numa_enable() -> bool:
    """What `set_numa_enable` was last given."""
    return bool(_given.get("numa_enable", False))


def set_enable_shared_mem(enable: bool) -> None:
    """A hint. Worker processes always send their rows through sockets."""
    _given["enable_shared_mem"] = flag(enable, "enable")


def get_enable_shared_mem() -> bool:
    """What `set_enable_shared_mem` was last given."""
    return bool(_given.get("enable_shared_mem", True))


def set_auto_num_workers(enable: bool) -> None:
    """A hint. A native stage always takes threads only if its rows are slow."""
    _given["auto_num_workers"] = flag(enable, "enable")


def get_auto_num_workers() -> bool:
    """What `set_auto_num_workers` was last given."""
    return bool(_given.get("auto_num_workers", False))


def set_auto_offload(offload: bool) -> None:
    """A hint. Transforms always run on the host."""
    _given["auto_offload"] = flag(offload, "offload")


def get_auto_offload() -> bool:
    """What `set_auto_offload` was last given."""
    return bool(_given.get("auto_offload", False))


def set_enable_watchdog(enable: bool) -> None:
    """A hint. A worker process that dies is always reported."""
    _given["enable_watchdog"] = flag(enable, "enable")


def get_enable_watchdog() -> bool:
    """What `set_enable_watchdog` was last given."""
    return bool(_given.get("enable_watchdog", True))


def set_dynamic_shape(is_dynamic: bool) -> None:
    """A hint. Rows may always differ in shape."""
    _given["dynamic_shape"] = flag(is_dynamic, "is_dynamic")


def get_dynamic_shape() -> bool:
    """What `set_dynamic_shape` was last given."""
    return bool(_given.get("dynamic_shape", False))


def set_autotune_interval(interval: int) -> None:
    """A hint. Sorus does not tune pipelines."""
    _given["autotune_interval"] = whole_number(interval, "interval", 0)


def get_autotune_interval() -> int:
    """What `set_autotune_interval` was last given."""
    return int(_given.get("autotune_interval", 0))


def set_monitor_sampling_interval(interval: int) -> None:
    """A hint. Sorus does not profile pipelines."""
    _given["monitor_sampling_interval"] = whole_number(interval, "interval", 1)


def get_monitor_sampling_interval() -> int:
    """What `set_monitor_sampling_interval` was last given."""
    return int(_given.get("monitor_sampling_interval", 1000))


def set_multiprocessing_timeout_interval(interval: int) -> None:
    """A hint. A slow worker is waited for, and a dead one is reported at once."""
    _given["multiprocessing_timeout_interval"] = whole_number(interval, "interval", 1)


def get_multiprocessing_timeout_interval() -> int:
    """What `set_multiprocessing_timeout_interval` was last given."""
    return int(_given.get("multiprocessing_timeout_interval", 300))


def set_enable_autotune(enable: bool, filepath_prefix: str | None = None) -> None:
    """A hint. Sorus does not tune pipelines, so it has no tuned settings to save under a `filepath_prefix`."""
    flag(enable, "enable")
    if filepath_prefix is not None and not isinstance(filepath_prefix, str):
        raise error(TypeError, f"the 'filepath_prefix' must be a str, but got {filepath_prefix!r}.")
    if enable and filepath_prefix == "":
        raise error(RuntimeError, "the 'filepath_prefix' cannot be the empty string.")
    if enable and filepath_prefix:
        warnings.warn(f"Sorus does not tune pipelines, and writes nothing to {filepath_prefix!r}.", stacklevel=2)
    _given["enable_autotune"] = bool(enable)


def get_enable_autotune() -> bool:
    """What `set_enable_autotune` was last given."""
    return bool(_given.get("enable_autotune", False))


def set_iterator_mode(do_copy: bool = False, parallel_convert: bool = False) -> None:
    """A hint. Rows always become Tensors without a copy."""
    _given["iterator_mode"] = {
        "do_copy": flag(do_copy, "do_copy"),
        "parallel_convert": flag(parallel_convert, "parallel_convert"),
    }


def get_iterator_mode() -> dict[str, bool]:
    """What `set_iterator_mode` was last given."""
    return dict(_given.get("iterator_mode", {"do_copy": False, "parallel_convert": False}))


def set_multiprocessing_start_method(start_method: str = "fork") -> None:
    """A hint: "fork" or "spawn". Workers are always forked, at a moment when no data thread is in your code."""
    _given["multiprocessing_start_method"] = _one_of(start_method, "start_method", ("fork", "spawn"))


def get_multiprocessing_start_method() -> str:
    """What `set_multiprocessing_start_method` was last given."""
    return str(_given.get("multiprocessing_start_method", "fork"))


def set_video_backend(backend: str) -> None:
    """A hint: "CPU" or "Ascend". Videos are always decoded on the CPU."""
    _given["video_backend"] = _one_of(backend, "backend", ("CPU", "Ascend"))


def get_video_backend() -> str:
    """What `set_video_backend` was last given."""
    return str(_given.get("video_backend", "CPU"))


def set_sending_batches(batch_num: int) -> None:
    """A hint. There is no device queue whose batches could be limited."""
    _given["sending_batches"] = whole_number(batch_num, "batch_num", 0)


__all__ = [
    "get_auto_num_workers", "get_auto_offload", "get_autotune_interval", "get_dynamic_shape", "get_enable_autotune",
    "get_enable_shared_mem", "get_enable_watchdog", "get_iterator_mode", "get_monitor_sampling_interval",
    "get_multiprocessing_start_method", "get_multiprocessing_timeout_interval", "get_numa_enable", "get_video_backend",
    "set_auto_num_workers", "set_auto_offload", "set_autotune_interval", "set_dynamic_shape", "set_enable_autotune",
    "set_enable_shared_mem", "set_enable_watchdog", "set_iterator_mode", "set_monitor_sampling_interval",
    "set_multiprocessing_start_method", "set_multiprocessing_timeout_interval", "set_numa_enable",
    "set_sending_batches", "set_video_backend",
]  # fmt: skip
