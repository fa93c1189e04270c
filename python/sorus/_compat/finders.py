"""Import finders for the submodules of `mindspore`, for legacy paths, and for the modules that Sorus lacks."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from sorus._compat import catalogue
from sorus._compat.legacy_paths import LEGACY_PATHS, NAMESAKES
from sorus._compat.startup._sorus_alias import AliasLoader, alias_spec

_LEGACY_PARENTS = {path.rpartition(".")[0] for path in LEGACY_PATHS}


def _is_aliased(name: str) -> bool:
    """Whether `name` is a submodule of a `mindspore` that is Sorus: the real one may be imported beside it."""
    return name.startswith("mindspore.") and sys.modules.get("mindspore") is sys.modules["sorus"]


def _find_own(name: str) -> ModuleSpec | None:
    parent_name = name.rpartition(".")[0]
    parent = sys.modules.get(parent_name) or import_module(parent_name)
    _serve_legacy_row(parent)
    return find_spec(name) if "__path__" in vars(parent) else None


def import_submodule(module_name: str, name: str) -> ModuleType | None:
    path = f"{module_name}.{name}"
    return import_module(path) if _find_own(path) else None


def legacy_sources(module_name: str) -> list[ModuleType]:
    return [import_module(source) for source in LEGACY_PATHS.get(module_name, ())]


def _serve_legacy_row(module: ModuleType) -> None:
    from sorus._compat.missing import missing_names

    if module.__name__ in _LEGACY_PARENTS:
        vars(module).setdefault("__path__", [])  # one file here may be a package in MindSpore
    if module.__name__ in LEGACY_PATHS and "__getattr__" not in vars(module):
        vars(module)["__getattr__"] = missing_names(module.__name__)


class _SubmoduleLoader(AliasLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _serve_legacy_row(module)


class SubmoduleAliases:
    """Comes first, or the files of Sorus would be run a second time under MindSpore's name."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        own = _find_own(catalogue.sorus_path(name)) if _is_aliased(name) else None
        return alias_spec(name, own, _SubmoduleLoader) if own else None


class _Namesake(ModuleType):
    """A path that holds an object of its own name. Importing it hides that object in the parent, so it acts as both."""

    def _object(self) -> Any:
        return vars(self)["__getattr__"](self.__name__.rpartition(".")[2])

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._object()(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._object(), name) if name == "register" else vars(self)["__getattr__"](name)


class AbsentFiles:
    """Comes last, and so sees the paths that have no file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in LEGACY_PATHS:
            return ModuleSpec(name, self, is_package=name in _LEGACY_PARENTS)  # type: ignore[arg-type]
        if (name.startswith("sorus.") or _is_aliased(name)) and _is_import() and catalogue.has_module(name):
            raise ModuleNotFoundError(catalogue.lacking(catalogue.mindspore_path(name)), name=name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        names = sorted({name for source in legacy_sources(module.__name__) for name in source.__all__})
        vars(module).update(__all__=names, __dir__=lambda: names)
        _serve_legacy_row(module)
        if module.__name__ in NAMESAKES:
            module.__class__ = _Namesake


def _is_import() -> bool:
    """Tells an import from a probe by `importlib.util.find_spec`, which must get None and no error."""
    caller = sys._getframe(2).f_back  # above this function, the finder, and the loop over all finders
    return caller is not None and caller.f_code.co_name == "_find_and_load_unlocked"


def install() -> None:
    sys.meta_path.insert(0, SubmoduleAliases())
    sys.meta_path.append(AbsentFiles())
