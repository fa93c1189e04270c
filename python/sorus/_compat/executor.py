"""The one object of MindSpore's interior that timing code reaches for."""

from sorus import _core

__all__ = ["_pynative_executor"]


class _Executor:
    def sync(self) -> None:
        """Returns once the ops that this thread called have finished."""
        _core.flush()


_pynative_executor = _Executor()
