"""The devices that are present. Streams, events and memory counts are those of `runtime`, under their older path."""

from collections.abc import Callable
from typing import TypeVar

from sorus import context, runtime
from sorus._compat.missing import missing_names
from sorus._errors import describe, error

_Result = TypeVar("_Result")


def is_available(device_target: str) -> bool:
    """Whether Sorus can run on "CPU", "GPU" or "Ascend"."""
    return context._known_device(device_target) == "CPU"


def is_initialized(device_target: str) -> bool:
    """Whether the device is ready, as one that is available always is."""
    return is_available(device_target)


def device_count(device_target: str | None = None) -> int:
    """How many devices of a kind Sorus can use. All the CPU's cores are one."""
    return int(device_target is None or is_available(device_target))


def _require_present(device_id: int, device_target: str | None) -> None:
    if type(device_id) is not int:
        raise error(TypeError, f"the 'device_id' must be an int, but got {describe(device_id)}.")
    if not 0 <= device_id < device_count(device_target):
        raise error(ValueError, f"the only device is CPU 0, but got {device_target or 'CPU'} {device_id}.")


def get_device_name(device_id: int, device_target: str | None = None) -> str:
    """The name of a device."""
    _require_present(device_id, device_target)
    return "CPU"


def get_device_capability(device_id: int, device_target: str | None = None) -> None:
    """A GPU's compute capability. The CPU has none."""
    _require_present(device_id, device_target)


def get_device_properties(device_id: int, device_target: str | None = None) -> None:
    """An accelerator's properties. The CPU has none."""
    _require_present(device_id, device_target)


def get_arch_list(device_target: str | None = None) -> None:
    """The GPU architectures that Sorus was built for: there are none."""
    device_count(device_target)


def _for_device(function: Callable[[], _Result]) -> Callable[..., _Result]:
    def on_device(device_target: str | None = None) -> _Result:
        device_count(device_target)  # an absent device's work runs on the CPU, so these are its counts too
        return function()

    on_device.__name__ = on_device.__qualname__ = function.__name__
    on_device.__doc__ = function.__doc__
    return on_device


max_memory_allocated = _for_device(runtime.max_memory_allocated)
max_memory_reserved = _for_device(runtime.max_memory_reserved)
memory_allocated = _for_device(runtime.memory_allocated)
memory_reserved = _for_device(runtime.memory_reserved)
memory_stats = _for_device(runtime.memory_stats)
memory_summary = _for_device(runtime.memory_summary)
reset_max_memory_allocated = _for_device(runtime.reset_max_memory_allocated)
reset_max_memory_reserved = _for_device(runtime.reset_max_memory_reserved)
reset_peak_memory_stats = _for_device(runtime.reset_peak_memory_stats)

_SAME = """Event Stream StreamCtx communication_stream current_stream default_stream dispatch_threads_num empty_cache
    launch_blocking set_cpu_affinity set_cur_stream set_memory synchronize"""

__all__ = [
    "device_count", "get_arch_list", "get_device_capability", "get_device_name", "get_device_properties",
    "is_available", "is_initialized", "max_memory_allocated", "max_memory_reserved", "memory_allocated",
    "memory_reserved", "memory_stats", "memory_summary", "reset_max_memory_allocated", "reset_max_memory_reserved",
    "reset_peak_memory_stats",
]  # fmt: skip
__all__ += _SAME.split()
__getattr__ = missing_names(__name__, {"sorus.runtime": _SAME})
