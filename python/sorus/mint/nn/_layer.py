"""The base of the layers that call one function of `functional`."""

from typing import TYPE_CHECKING, Any, ClassVar

from sorus.nn.cell import Cell


class Layer(Cell):
    """Keeps its settings as attributes, which `construct` reads anew on each call."""

    _printed: ClassVar[tuple[str, ...]] = ()

    def _keep(self, **settings: Any) -> None:
        Cell.__init__(self)
        for name, value in settings.items():
            setattr(self, name, value)

    def extend_repr(self) -> str:
        return ", ".join(f"{name}={getattr(self, name)}" for name in self._printed)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
