"""The tables in which a Cell keeps its children, parameters and buffers."""

import weakref
from collections.abc import Mapping, MutableMapping
from typing import Any, NoReturn

from sorus._errors import error


class Members(dict[str, Any]):
    """A dict whose entries are also plain attributes of its owner, so that reading one costs no Python call."""

    __slots__ = ("_owner",)

    def __init__(self, owner: object, entries: Mapping[str, Any] | None = None) -> None:
        """The owner's attributes must already agree with `entries`."""
        super().__init__(entries or {})
        # Weak, so that a dropped network frees its weights at once rather than at the next collection.
        self._owner = weakref.ref(owner)

    def _attributes(self) -> dict[str, Any]:
        owner = self._owner()
        return {} if owner is None else owner.__dict__

    def __setitem__(self, name: str, member: Any) -> None:
        super().__setitem__(name, member)
        self._attributes()[name] = member

    def __delitem__(self, name: str) -> None:
        if self.is_attribute(name):
            del self._attributes()[name]
        super().__delitem__(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def add_unlisted(self, name: str, member: Any) -> None:
        """Adds an entry that is not an attribute."""
        super().__setitem__(name, member)

    def is_attribute(self, name: str) -> bool:
        """Whether the owner's attribute `name` is an entry of this table."""
        return name in self and self._attributes().get(name, self) is self[name]

    def clear(self) -> None:
        for name in list(self):
            del self[name]

    # dict's own versions would go around __setitem__ and __delitem__.
    pop: Any = MutableMapping.pop
    update: Any = MutableMapping.update
    setdefault: Any = MutableMapping.setdefault


class SetByInit:
    """Stands on the class for an attribute that `Cell.__init__` sets, to explain its absence."""

    def __get__(self, cell: object, owner: type) -> Any:
        return self if cell is None else raise_uninitialised(cell)


def raise_uninitialised(cell: object) -> NoReturn:
    """Explains a forgotten call of the base constructor."""
    name = type(cell).__name__
    raise AttributeError(f"For '{name}', call 'super().__init__()' at the start of '{name}.__init__'.")


def check_member(name: Any, member: Any, kind: type, refuse_dots: bool = True) -> None:
    if not isinstance(name, str):
        raise error(TypeError, f"the name of a {kind.__name__} must be a str, but got {type(name).__name__}.")
    if not name or (refuse_dots and "." in name):
        raise error(KeyError, f"the name of a {kind.__name__} must not be empty or contain '.', but got '{name}'.")
    if member is not None and not isinstance(member, kind):
        raise error(TypeError, f"'{name}' must be a {kind.__name__} or None, but got {type(member).__name__}.")
