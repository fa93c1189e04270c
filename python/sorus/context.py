"""Settings of the whole process: the mode and the device, and those for several devices."""

import warnings
from typing import Any, NamedTuple

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus._graph import scope
from sorus.parallel.modes import (
    ParallelMode,
    get_auto_parallel_context,
    reset_auto_parallel_context,
    set_auto_parallel_context,
)
from sorus.parallel.servers import get_ps_context, reset_ps_context, set_ps_context

GRAPH_MODE = 0
PYNATIVE_MODE = 1
STRICT, COMPATIBLE, LAX = 0, 1, 2

_DEVICES = ("CPU", "GPU", "Ascend")

# Hints for MindSpore's compiler or for accelerators, with their defaults. They are kept, and change nothing.
_HINTS: dict[str, Any] = {
    "aoe_config": {}, "aoe_tune_mode": "", "ascend_config": {}, "check_bprop": False, "compile_cache_path": "",
    "debug_level": 0, "deterministic": "OFF", "device_id": 0, "disable_format_transform": False,
    "enable_compile_cache": False, "enable_graph_kernel": False, "enable_reduce_precision": True, "exec_order": "",
    "gpu_config": {}, "graph_kernel_flags": "", "inter_op_parallel_num": 0, "jit_config": {}, "jit_level": "O0",
    "jit_syntax_level": LAX, "max_call_depth": 1000, "max_device_memory": "1024GB", "memory_optimize_level": "O0",
    "mempool_block_size": "1GB", "op_timeout": 900, "pynative_synchronize": False,
    "reserve_class_name_in_scope": True, "save_graphs": False, "save_graphs_path": ".",
    "variable_memory_max_size": "0",
}  # fmt: skip

_settings: dict[str, Any] = {"mode": PYNATIVE_MODE, "device_target": "CPU", **_HINTS}


def set_context(**kwargs: Any) -> None:
    """Sets `mode`, `device_target` and `runtime_num_threads`, and accepts MindSpore's hints for other hardware."""
    for key in kwargs:
        if key not in _settings and key != "runtime_num_threads":
            raise error(ValueError, f"there is no setting '{key}'. There are: {', '.join(sorted(_settings))}.")
    mode = kwargs.get("mode", _settings["mode"])
    if not isinstance(mode, int) or mode not in (GRAPH_MODE, PYNATIVE_MODE):
        raise error(ValueError, f"the 'mode' must be GRAPH_MODE (0) or PYNATIVE_MODE (1), but got {describe(mode)}.")
    if "device_target" in kwargs:
        kwargs["device_target"] = _present_device(kwargs["device_target"])
    if "runtime_num_threads" in kwargs:
        _core.set_kernel_threads(kwargs.pop("runtime_num_threads"))
    _settings.update(kwargs)
    scope.set_graph_mode(mode == GRAPH_MODE)


def get_context(attr_key: str) -> Any:
    """The value of one setting. The `device_target` is the device that runs the ops, whichever was asked for."""
    if attr_key == "runtime_num_threads":
        return _core.kernel_threads()
    if attr_key not in _settings:
        raise error(ValueError, f"there is no setting {attr_key!r}.")
    return _settings[attr_key]


def set_device(device_target: str, device_id: int | None = None) -> None:
    """Chooses the device. One that is absent gives a warning, and the best one present is used."""
    if device_id is not None and (type(device_id) is not int or device_id < 0):
        raise error(ValueError, f"the 'device_id' must be an int of 0 or more, but got {describe(device_id)}.")
    _settings.update(device_target=_present_device(device_target), device_id=device_id or 0)


class _Device(NamedTuple):
    device_target: str
    device_id: int

    def __repr__(self) -> str:
        return repr(tuple(self))


def get_current_device() -> _Device:
    """The device that runs the ops, and its number."""
    return _Device(_settings["device_target"], _settings["device_id"])


def _known_device(wanted: object) -> str:
    if wanted not in _DEVICES:
        raise error(ValueError, f"the 'device_target' must be one of {list(_DEVICES)}, but got {describe(wanted)}.")
    return str(wanted)


def _present_device(wanted: object) -> str:
    if _known_device(wanted) != "CPU":
        # Python shows a warning once for each line that causes it.
        warnings.warn(f"This program asks for the device '{wanted}'; Sorus runs it on the CPU.", stacklevel=3)
    return "CPU"


__all__ = [
    "COMPATIBLE", "GRAPH_MODE", "LAX", "PYNATIVE_MODE", "STRICT", "ParallelMode", "get_auto_parallel_context",
    "get_context", "get_current_device", "get_ps_context", "reset_auto_parallel_context", "reset_ps_context",
    "set_auto_parallel_context", "set_context", "set_device", "set_ps_context",
]  # fmt: skip
__getattr__ = missing_names(__name__)
