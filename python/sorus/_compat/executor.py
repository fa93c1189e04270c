"""The one object of MindSpore's interior that timing code reaches for."""

__all__ = ["_pynative_executor"]


class _Executor:
    def sync(self) -> None:
        """Returns once the ops that were called have finished, which on the CPU they have by the time they return."""


_pynative_executor = _Executor()
