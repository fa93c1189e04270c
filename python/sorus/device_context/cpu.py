"""Settings for the CPU."""

from sorus import context
from sorus._compat.missing import missing_names


def device_count() -> int:
    """1: all the cores are one device."""
    return 1


def is_available() -> bool:
    """Whether Sorus can run on it."""
    return True


def threads_num(num: int) -> None:
    """Sets how many threads the ops use."""
    context.set_context(runtime_num_threads=num)


__all__ = ["device_count", "is_available", "threads_num"]
__getattr__ = missing_names(__name__)
